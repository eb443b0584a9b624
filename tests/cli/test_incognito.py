"""An incognito chat leaves no text of its own behind, and takes none of the user's files along."""

import logging
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from tests.support.desk import COMMAND
from tests.support.trees import contents, files_holding, plant
from tests.support.turns import call, calls, say

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and a private trash")


def test_what_it_replaced_or_deleted_is_in_the_trash_and_no_undo_is_offered(
    run, provider, model, home, trash, monkeypatch
):
    monkeypatch.setattr(logging.root, "handlers", [])  # so a warning goes to standard error
    docs = plant(home / "docs", {"a.txt": "alpha", "b.txt": "beta"})
    changes = call("write_file", path="a.txt", content="new"), call("delete_file", path="b.txt")
    provider.script(calls(*changes), say("Done."))
    _, _, err = run("ask", "Tidy.", "--incognito", "--no-review", "--allow-write", docs, *model)

    [folder] = trash.iterdir()
    assert contents(folder) == {"docs/a.txt": "alpha", "docs/b.txt": "beta"}
    assert f"in the system's trash, in “{folder.name}”" in err
    assert "deskhand undo" not in err


@pytest.mark.parametrize("command", [("ask", "And now?"), ("chat",)])
def test_a_kept_chat_cannot_be_continued_incognito(run, provider, model, command):
    code, _, err = run(*command, "--chat", "0123456789ab", "--incognito", *model)
    assert (code, provider.requests) == (2, [])
    assert "--incognito: not allowed with argument --chat" in err


@pytest.mark.parametrize(
    ("command", "name"), [("ask", "SIGHUP"), ("chat", "SIGTERM"), ("ask", "SIGKILL")]
)
def test_its_text_does_not_outlast_a_signal(run, provider, model, home, command, name):
    provider.script(say("word " * 2000, pace=0.05))
    (home / "memo.txt").write_text("Hushfile")
    words = [command, *(["Hushword"] if command == "ask" else []), "--file", home / "memo.txt"]

    def is_under_way():
        if command == "ask":
            return provider.requests
        # Its question is stored seconds before litellm has started.
        log = home / "profile/data/deskhand.sqlite-wal"
        with suppress(FileNotFoundError):
            return b"Hushword" in log.read_bytes()

    with subprocess.Popen([*COMMAND, *words, "--incognito", *model], stdin=subprocess.PIPE) as it:
        it.stdin.write(b"Hushword\n")
        it.stdin.flush()
        while not is_under_way() and it.poll() is None:
            time.sleep(0.05)
        it.send_signal(signal.Signals[name])
        assert it.wait(30) == -signal.Signals[name]
    if name == "SIGKILL":
        assert files_holding("Hush", home / "profile")
        run("search", "anything")
    assert files_holding("Hush", home / "profile") == []
