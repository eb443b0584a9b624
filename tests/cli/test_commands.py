import json
import os
import subprocess
import sys

import pytest
from reportlab.pdfgen.canvas import Canvas

from tests.support.desk import COMMAND, deskhand
from tests.support.turns import call, fail, say


@pytest.fixture
def lease(home):
    pdf = Canvas(str(home / "lease.pdf"))
    for text in ("A lease between two parties.", "The monthly rent is 1,450 euros."):
        pdf.drawString(72, 720, text)
        pdf.showPage()
    pdf.save()
    return home / "lease.pdf"


def test_ask_prints_the_result_object_and_the_chat_can_be_traced_and_continued(
    run, provider, model, lease
):
    provider.script(call("grep", pattern="rent", path="lease.pdf"), say("It is 1,450 euros."))
    code, out, err = run("ask", "The rent?", "--file", lease, *model, "--json")
    result = json.loads(out)
    assert (code, result["status"], result["answer"]) == (0, "completed", "It is 1,450 euros.")
    assert {"chat", "error", "citations", "files_changed"} <= result.keys()
    assert result["usage"]["cost_usd"] > 0
    assert "Searched lease.pdf" in err

    events = [json.loads(line) for line in run("trace", result["chat"])[1].splitlines()]
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert "".join(e["text"] for e in events if e["type"] == "text_delta") == result["answer"]

    provider.script(call("read_file", path="lease.pdf"), say("Two."))
    assert run("ask", "Parties?", "--chat", result["chat"], *model)[:2] == (0, "Two.\n")


@pytest.mark.parametrize(
    ("turn", "status", "code"),
    [
        (fail("quota"), "failed", 1),
        (call("ls", path="~"), "partial", 3),
        (call("ask_user", question="Which?"), "needs_input", 4),
    ],
)
def test_exit_codes(run, provider, model, turn, status, code):
    provider.script(then=turn)
    done = run("ask", "Go.", *model, "--max-steps", 1, "--json")
    assert (done[0], json.loads(done[1])["status"]) == (code, status)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["ask"], "required"),
        (["ask", " "], "no question"),
        (["ask", "Go.", "--file", "nowhere.pdf"], "nowhere.pdf does not exist"),
        (["ask", "Go.", "--max-steps", "0"], "out of range"),
        (["ask", "Go.", "--max-cost", "nan"], "out of range"),
        (["ask", "Go.", "--agent", "nobody"], "no agent named nobody"),
        (["ask", "Go.", "--chat", "../x"], "no chat"),
        (["ask", "Go.", "--model", "m", "--api-base", "localhost"], "http://"),
        (["trace", "nothing"], "no chat"),
    ],
)
def test_a_wrong_call_exits_with_2(run, words, cause):
    code, out, err = run(*words)
    assert (code, out) == (2, "")
    assert cause in err


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        ([], "--model"),
        (["--model", "anthropic/claude-sonnet-5-5"], "deskhand keys set anthropic"),
        (["--model", "nobody-knows"], "Name the provider"),
        (["--model", "local/huge"], "local/small"),
        (["--model", "local/~/none.gguf"], "no model file"),
        (["--model", "gpt-5", "--local-only"], "is a hosted model"),
    ],
)
def test_a_model_that_is_not_to_be_had_names_the_remedy(run, words, remedy):
    code, out, _ = run("ask", "Go.", *words, "--json")
    assert code == 1
    assert remedy in json.loads(out)["error"]


def test_damaged_settings_still_give_a_result_object(run, model, profile):
    (profile.config / "settings.json").write_text("{")
    code, out, _ = run("ask", "Go.", *model, "--json")
    assert (code, json.loads(out)["status"]) == (1, "failed")
    assert "settings.json" in json.loads(out)["error"]


def test_models_use_tests_a_model_and_saves_it(run, provider):
    provider.script(call("ping"), say("Hello."))
    assert run("models", "use", "house-model", "--api-base", provider.url)[0] == 0
    assert "strong         house-model" in run("models")[1]
    assert run("ask", "Hi")[:2] == (0, "Hello.\n")


def test_chat_holds_a_conversation_and_takes_a_clarification(
    run, provider, model, lease, monkeypatch
):
    typed = iter([f"/attach {lease}", "The rent?", "Monthly", "/quit"])
    monkeypatch.setattr("builtins.input", lambda: next(typed))
    provider.script(call("ask_user", question="Monthly or yearly?"), say("1,450 euros."))
    assert run("chat", *model)[:2] == (0, "Monthly or yearly?\n1,450 euros.\n")
    assert all(text in provider.seen()[1].text for text in ("The rent?", "Monthly", "two parties"))


def test_read_prints_places_and_needs_no_model(lease):
    done = deskhand("read", lease)
    assert done.returncode == 0
    assert "[page=2] The monthly rent is 1,450 euros." in done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_is_asked_and_only_a_named_env_file_is_read(provider, model, lease, home):
    (home / ".env").write_text("OPENAI_API_KEY=sk-lying-around\nANTHROPIC_API_KEY=sk-around")
    (home / "keys.txt").write_text('export OPENAI_API_KEY="sk-from-the-file"')
    provider.script(call("read_file", path="~/lease.pdf"), say("Read."))
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"o\n")
    command = [*COMMAND, "ask", "Go.", *model, "--env-file", "keys.txt"]
    answer = subprocess.check_output(command, stdin=terminal, stderr=terminal, cwd=home, text=True)
    assert answer == "Read.\n"
    assert b"Allow [o]nce" in os.read(keyboard, 65536)
    assert "two parties" in provider.seen()[1].text
    assert {seen.key for seen in provider.requests} == {"sk-from-the-file"}
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize(
    ("typed", "choice"), [("abort", "deny"), ("cancel", "deny"), ("C", "chat"), ("yes ", "once")]
)
def test_only_an_offered_word_approves(run, provider, model, monkeypatch, typed, choice):
    monkeypatch.setattr("agent_core.cli.ask.can_ask", lambda: True)
    monkeypatch.setattr("builtins.input", lambda: typed)
    provider.script(call("ls", path="~"), say("Done."))
    chat = json.loads(run("ask", "Go.", *model, "--no-review", "--json")[1])["chat"]
    events = map(json.loads, run("trace", chat)[1].splitlines())
    assert [one["choice"] for one in events if one["type"] == "approval_answered"] == [choice]


def test_the_command_line_loads_neither_qt_nor_litellm():
    probe = (
        "import sys, desktop.main, agent_core.cli.ask, agent_core.runtime\n"
        "print([m for m in ('PySide6', 'litellm', 'numpy', 'httpx') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "[]\n"
