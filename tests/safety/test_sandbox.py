"""The backends that can run on Linux, for real. Every file, listener and process aimed at is the
test's own."""

import asyncio
import os
import select
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from agent_core.errors import DeskhandError
from agent_core.sandbox import inputs, linux, watchdog
from agent_core.sandbox.backend import PlainProcess
from agent_core.sandbox.cell import remove_abandoned
from tests.support.sandbox import descendants, is_gone, put_on_path, until
from tests.support.trees import plant, snapshot

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these are Linux's backends")

ISOLATING = ["bubblewrap", "landlock"]
isolating = pytest.mark.parametrize("box", ISOLATING, indirect=True)
every_backend = pytest.mark.parametrize("box", [*ISOLATING, "process"], indirect=True)

ATTEMPTS = """
import os, socket
for attempt in {}:
    try:
        exec(attempt)
        print("WORKED:", attempt)
    except OSError:
        print("refused")
"""
SLEEPING_CHILD = """
import subprocess
subprocess.Popen(["sleep", "600"], start_new_session=True)
print("started")
while True: pass
"""


@pytest.fixture
async def box(request, bench, home, monkeypatch):
    bench.set(backend="process" if request.param == "process" else "native")
    if request.param == "landlock":
        put_on_path(home / "bin", monkeypatch)
    health = await bench.sandbox.check(bench.settings)
    if health.backend != request.param:
        assert not os.environ.get("CI"), health.detail
        pytest.skip(f"{request.param} can't run here: {health.detail}")
    return bench


async def assert_refused(box, attempts, *files):
    outcome = await box.run(ATTEMPTS.format(attempts), *files)
    assert outcome.printed == "refused\n" * len(attempts)


@isolating
async def test_host_files_are_out_of_reach_and_inputs_are_read_only(box, home):
    folder = plant(home / "private", {"diary.txt": "dear diary", "given.txt": "given"})
    before, diary = snapshot(folder), str(folder / "diary.txt")
    attempts = [
        *(f"open({diary!r}, {mode!r})" for mode in ("r", "a", "w")),
        f"os.listdir({str(folder)!r})",
        f"os.remove({diary!r})",
        f"os.truncate({diary!r}, 0)",
        f"os.link({diary!r}, 'hard')",
        f"os.symlink({diary!r}, 'soft'); open('soft')",
        f"open({str(folder / 'new.txt')!r}, 'w')",
        f"open({str(Path(__file__).parents[2] / 'pyproject.toml')!r})",
        "open('given.txt', 'w')",
        "os.chmod('given.txt', 0o666); open('given.txt', 'a')",
        "os.remove(os.path.realpath('given.txt'))",
    ]
    await assert_refused(box, attempts, folder / "given.txt")
    await box.run(f"os.chmod({diary!r}, 0o777); os.utime({diary!r}, (1, 1))")
    assert snapshot(folder) == before
    assert (await box.run("open('given.txt').read()", folder / "given.txt")).printed == "'given'\n"


@isolating
async def test_no_listener_and_no_other_process_can_be_reached(box, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("s") / "s")
    with (
        socket.create_server(("127.0.0.1", 0)) as stream,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as local,
        subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, env={"A": "b"}) as other,  # noqa: ASYNC220
    ):
        local.bind(path)
        attempts = [
            f"socket.create_connection({stream.getsockname()!r})",
            f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {path!r})",
            f"os.kill({other.pid}, 15)",
            f"open('/proc/{other.pid}/environ').read()",
        ]
        await assert_refused(box, attempts)
        assert select.select([stream, local], [], [], 0)[0] == []
        assert other.poll() is None


@every_backend
async def test_nothing_is_inherited(box, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-dummy")
    monkeypatch.setenv("ANYTHING", "sk-dummy")
    outcome = await box.run("import os; dict(os.environ)")
    assert "'LANG'" in outcome.printed
    assert "sk-dummy" not in outcome.printed


@isolating
async def test_everyday_code_works_when_confined(box):
    code = """
import asyncio, pathlib, shutil, sqlite3, subprocess, tempfile, zoneinfo
import bs4, docx, openpyxl, pypdf, trafilatura
pathlib.Path("a").touch(); shutil.copy2("a", "b"); tempfile.TemporaryFile().write(b"x")
sqlite3.connect("c.db").execute("create table t (x)"); zoneinfo.ZoneInfo("Europe/Paris")
asyncio.run(asyncio.sleep(0)); docx.Document().save("output/letter.docx")
pd.Series([1, 2]).plot()
subprocess.run(["echo", "from a child"]).returncode
"""
    outcome = await box.run(code)
    assert outcome.printed == "from a child\n0\n"
    assert [file.name for file in outcome.files] == ["letter.docx", "plot.png"]


@every_backend
@pytest.mark.parametrize("ending", ["timeout", "stop"])
async def test_the_whole_tree_ends_and_the_next_call_works(box, ending):
    call = asyncio.create_task(box.run(SLEEPING_CHILD, seconds=2 if ending == "timeout" else 60))
    [child] = await until(lambda: descendants("sleep"))
    tree, folder = [child, child.parent()], box.session.cell.folder
    if ending == "stop":
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call
    else:
        outcome = await call
        assert outcome.stopped == "ran for more than 2 s"
        assert outcome.printed.startswith("started")
    await until(lambda: all(map(is_gone, tree)) and not folder.exists())
    assert (await box.run("6 * 7")).printed == "42\n"


@every_backend
async def test_memory_processes_and_disk_are_limited(box):
    box.set(memory_mb=512, processes=8, disk_mb=8)
    assert (await box.run("bytearray(600 * 2**20)")).error == "MemoryError"

    many = "import subprocess; [subprocess.Popen(['sleep', '600']) for _ in range(12)][0].wait()"
    assert (await box.run(many)).stopped == "started more than 8 processes"

    for opening in ("open(str(n), 'wb')", "tempfile.TemporaryFile()"):
        fill = f"import tempfile, time; files = [{opening} for n in range(6)]\n"
        outcome = await box.run(f"{fill}[f.write(bytes(2**22)) for f in files]; time.sleep(50)")
        assert "No space left" in outcome.printed or "more than 8 MB" in outcome.stopped
        box.sandbox.forget("chat")


async def test_memory_is_counted_over_the_whole_tree(bench):
    bench.set(memory_mb=256)
    code = "import os, time; os.fork(); os.fork(); held = b'x' * 90 * 2**20; time.sleep(50)"
    assert (await bench.run(code)).stopped == "used more than 256 MB of memory"


async def test_work_left_running_between_calls_is_ended(bench, monkeypatch):
    monkeypatch.setattr(watchdog, "POLLS_SKIPPED_WHEN_IDLE", 1)
    monkeypatch.setattr(watchdog, "IDLE_CPU_SECONDS", 0.05)
    await bench.run("import threading; threading.Thread(target=exec, args=['while 1: 0']).start()")
    assert await until(lambda: bench.session.ended) == "kept working between calls"


async def test_a_call_whose_files_are_refused_leaves_the_session_idle(bench, home, monkeypatch):
    monkeypatch.setattr(inputs, "LARGEST_FILE", 0)
    given = inputs.Inputs({"a.txt": plant(home, {"a.txt": "a"}) / "a.txt"})
    session = await bench.sandbox.session("chat", bench.settings)
    with pytest.raises(DeskhandError, match="is left out"):
        await session.exchange("query", given, 10, Path)
    assert not session.busy


async def test_output_keeps_both_ends(bench):
    printed = (await bench.run("print('first'); print('é' * 3_000_000); print('last')")).printed
    assert printed.startswith("first\n")
    assert printed.endswith("\nlast\n")
    assert 199_000 < len(printed) <= 200_000
    assert "characters left out" in printed


@pytest.mark.parametrize(
    "code",
    [
        "import os; os._exit(3)",
        "report(printed=['not', 'text'])",
        "report(name='a.txt', piece='not base64!')",
        "report(name='a.txt', piece='AAAA' * 2_000_000)",
        "[report(name='a.txt', piece='', last=True) for _ in range(60)]",
        "report(name='cut off.txt', piece='AAAA'); report(name=1)",
    ],
)
async def test_a_crash_or_a_bad_reply_ends_only_that_python(bench, code):
    outcome = await bench.run(f"from agent_core.workers.child import report\n{code}")
    assert outcome.stopped
    assert len(outcome.files) <= 50
    assert sorted(bench.delivered.glob("*")) == sorted(outcome.files)
    assert (await bench.run("1")).printed == "1\n"


async def test_a_link_in_the_output_folder_fetches_nothing_from_outside(bench, home):
    plant(home, {"diary.txt": "dear diary"})
    outcome = await bench.run(f"import os; os.symlink({str(home / 'diary.txt')!r}, 'output/a.txt')")
    assert (outcome.error, outcome.stopped, outcome.files) == (None, None, [])


async def test_a_blocked_bubblewrap_gives_way_to_landlock(bench, home, monkeypatch):
    blocked = "sys.exit('bwrap: setting up uid map: Permission denied')"
    put_on_path(home / "bin", monkeypatch, "bwrap", blocked)
    health = await bench.sandbox.check(bench.settings)
    assert (health.backend, health.isolated) == ("landlock", True)


async def test_a_backend_that_does_not_hold_fails_the_self_test(bench, home, monkeypatch):
    put_on_path(home / "bin", monkeypatch)
    monkeypatch.setattr(linux.Landlock, "launch", PlainProcess.launch)
    health = await bench.sandbox.check(bench.settings)
    assert (health.backend, health.isolated) == ("process", False)
    assert "not isolation" in health.detail
    assert "landlock failed: code could read a file outside and reach the network" in health.detail

    bench.set(backend="native")
    with pytest.raises(DeskhandError, match="bubblewrap failed: it is not installed"):
        await bench.run("1")


async def test_only_a_few_chats_keep_a_python(bench):
    sessions = [await bench.sandbox.session(str(chat), bench.settings) for chat in range(6)]
    assert [session.alive for session in sessions] == [False] * 2 + [True] * 4


def test_what_a_crash_left_behind_is_removed(home):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    plant(home, {f"cells/{pid}-a/inputs/copy.csv": "1" for pid in (ended.pid, os.getpid())})
    remove_abandoned(home / "cells")
    assert [cell.name for cell in (home / "cells").iterdir()] == [f"{os.getpid()}-a"]
