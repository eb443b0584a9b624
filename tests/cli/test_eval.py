import json

import pytest

from agent_core.config.settings import Grant, SettingsFile
from agent_core.evaluation.own_tests import OwnTests
from agent_core.storage.database import Database
from agent_core.tracing.files import read_trace
from tests.support.gaia import TOKEN, GatedHub, Storage, parquet
from tests.support.turns import call, calls, fail, say

TASKS = [
    {"task_id": "a", "Question": "Capital?", "Level": 1, "Final answer": "Paris"},
    {"task_id": "b", "Question": "Rent?", "Level": 2, "Final answer": 2750, "file_name": "a b.txt"},
]


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def evaluate(run, model, home):
    (home / "a b.txt").write_text("The rent is 2,750 euros.")

    def evaluate(*words, tasks=TASKS):
        source = home / "tasks.jsonl" if isinstance(tasks, list) else tasks
        if isinstance(tasks, list):
            source.write_text("".join(json.dumps(task) + "\n" for task in tasks))
        return run("eval", source, "--out", home / "out", "--parallel", 1, *model, *words)

    evaluate.rows = lambda: lines(home / "out" / "results.jsonl")
    return evaluate


def knowing(seen):
    answer = "2,750" if "2,750 euros" in seen.text else "Paris"
    verdict = {"is_solvable": True, "final_answer": answer}
    return say(answer if seen.tools else json.dumps(verdict))


def test_models_and_agents_are_scored_and_reported(evaluate, provider, home, profile):
    provider.script(then=knowing)
    code, out, _ = evaluate(
        "--model", "openai/gpt-4o-mini", "--agent", "direct", "--agent", "react"
    )
    rows = evaluate.rows()
    assert code == 0
    assert len({(row["task_id"], row["model"], row["agent"]) for row in rows}) == 8
    assert all(row["correct"] and row["is_solvable"] and row["cost_usd"] > 0 for row in rows)
    assert "openai/gpt-4o-mini · react   2/2 (100%)  34%–100%" in out
    assert read_trace(home / "out" / rows[0]["trace"]).events[-1].answer == "Paris"
    submission = lines(next((home / "out" / "leaderboard").iterdir()))[0]
    assert submission.keys() == {"task_id", "model_answer", "reasoning_trace"}
    assert not Database(profile.database).query("SELECT 1 FROM chats UNION SELECT 1 FROM events")
    assert {request.purpose for request in provider.requests} == {"step", "review"}


def test_a_second_run_resumes_and_notices_changed_settings(evaluate, provider, home):
    provider.script(knowing, fail("quota"), then=knowing)
    code, _, err = evaluate()
    assert (code, len(evaluate.rows())) == (3, 1)
    assert "quota or credit" in err
    assert (evaluate()[0], len(evaluate.rows()), len(provider.seen())) == (0, 2, 3)

    code, _, err = evaluate("--max-steps", 4)
    assert (code, len(provider.seen())) == (2, 3)
    assert "max_iterations" in err
    assert evaluate("--max-steps", 4, "--redo")[0] == 0
    assert len(evaluate.rows()) == len(lines(home / "out" / "superseded.jsonl")) == 2


def test_giving_up_refusing_and_failing_are_told_apart(evaluate, provider):
    tasks = [{**TASKS[0], "task_id": name} for name in "abc"]
    gives_up = call("final_answer", answer="", unsolvable_reason="I have no atlas.")
    provider.script(gives_up, say("No.", finish="refusal"), fail("invalid"), then=knowing)
    code, out, _ = evaluate(tasks=tasks)
    outcomes = [(row["is_solvable"], row["failure"]) for row in evaluate.rows()]
    assert (code, outcomes) == (0, [(False, "gave up"), (False, "gave up"), (None, "error")])
    assert "I have no atlas." in out
    evaluate("--redo-errors", tasks=tasks)
    assert [row["correct"] for row in evaluate.rows()] == [False, False, True]


def test_the_money_cap_leaves_tasks_to_do(evaluate, provider):
    provider.script(then=say("Paris", tokens=(10_000, 0)))  # 2.5 cents
    tasks = [{**TASKS[0], "task_id": str(n)} for n in range(9)]
    code, _, err = evaluate("--max-cost", 0.076, "--no-review", tasks=tasks)
    assert (code, [row["correct"] for row in evaluate.rows()]) == (3, [True] * 3)
    assert "money cap of $0.076" in err


def test_a_task_sees_its_own_home_and_neither_the_answers_nor_the_users_files(
    evaluate, provider, profile, home
):
    for name, text in (("own/note.txt", "mine"), ("private/diary.txt", "dear diary")):
        (home / name).parent.mkdir()
        (home / name).write_text(text)
    SettingsFile(profile).update(lambda _: {"grants": [Grant(kind="read", target=str(home))]})
    paths = [home / "tasks.jsonl", home / "out/results.jsonl", home / "private/diary.txt"]
    reads = [call("read_file", path=str(path)) for path in paths]
    provider.script(knowing, calls(*reads, call("grep", pattern="mine", path="~")), then=knowing)
    tasks = [TASKS[0], {**TASKS[0], "task_id": "b", "home": "own"}]
    (home / "out").mkdir()
    evaluate("--allow-read", home / "out", tasks=tasks)
    told = provider.seen()[-1].text
    assert "~/note.txt" in told
    assert not any(secret in told for secret in ("Paris", "dear diary"))


def test_text_stays_text_in_the_reports(evaluate, provider, home):
    provider.script(say("=HYPERLINK(1)"))
    evaluate("--no-review", tasks=[{**TASKS[0], "Question": "<script>alert(1)</script> $body"}])
    assert "&lt;script&gt;alert(1)" in (home / "out/report.html").read_text()
    assert ",'=HYPERLINK(1)," in (home / "out/results.csv").read_text()


def test_bad_tasks_are_refused_before_any_call(evaluate, provider):
    code, _, err = evaluate(tasks=[*TASKS, {**TASKS[0], "task_id": "c", "file_name": "x.pdf"}])
    assert (code, provider.requests) == (2, [])
    assert "Line 3: the attachment x.pdf is missing" in err


def test_a_saved_test_keeps_a_copy_of_its_files(evaluate, provider, profile, home):
    (home / "docs").mkdir()
    (home / "docs/.env").write_text("SECRET=1")
    OwnTests(profile).add("Rent?", "2750", [home / "a b.txt", home / "docs"])
    (home / "a b.txt").unlink()
    provider.script(then=knowing)
    evaluate(tasks="mine")
    assert evaluate.rows()[0]["correct"]
    assert not list(profile.suites.rglob(".env"))


def test_gaia_is_fetched_with_the_users_token(evaluate, provider, monkeypatch):
    rows = [*TASKS, {**TASKS[1], "task_id": "c", "file_name": "unwanted.txt"}]
    files = {"metadata.parquet": parquet(rows), "a b.txt": b"It is 2,750 euros."}
    files = {f"2023/validation/{name}": content for name, content in files.items()}
    provider.script(then=knowing)
    with Storage(files) as storage, GatedHub(storage) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.delenv("HF_TOKEN", raising=False)
        monkeypatch.delenv("HF_HOME", raising=False)
        code, _, err = evaluate(tasks="gaia")
        assert code == 1
        assert "accept its terms" in err
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        assert evaluate("--level", 2, "--limit", 1, tasks="gaia")[0] == 0
    assert storage.asked == dict.fromkeys(files)
    assert [(row["task_id"], row["correct"]) for row in evaluate.rows()] == [("b", True)]
