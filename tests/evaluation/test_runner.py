import asyncio
import json
from types import SimpleNamespace

import pytest

from agent_core import DeskhandError, run_experiment


def sums(count):
    return [
        {"task_id": f"t{n}", "Question": f"{n}+{n}", "Final answer": 2 * n} for n in range(count)
    ]


class Adder:
    def __init__(self, cost=None):
        self.cost, self.asked, self.at_once, self.most = cost, [], {}, {}

    async def __call__(self, model, question):
        self.asked.append((model, question.task_id))
        self.at_once[model] = self.at_once.get(model, 0) + 1
        self.most[model] = max(self.most.get(model, 0), self.at_once[model])
        await asyncio.sleep(0.002)
        self.at_once[model] -= 1
        return {"final_answer": sum(map(int, question.split("+"))), "cost_usd": self.cost}


async def test_any_solver_is_scored_and_an_error_is_one_row():
    async def solve(model, question):
        if question == "1+1":
            raise ValueError("no")
        if question == "3+3":
            await asyncio.Event().wait()
        return SimpleNamespace(
            final_answer="0", is_solvable=question == "0+0", unsolvable_reason=""
        )

    rows = (await run_experiment(sums(4), ["m"], solve, seconds=0.2))["m"]
    assert [(row["correct"], row["is_solvable"], row["error"]) for row in rows] == [
        (True, True, None),
        (False, None, "Unexpected ValueError: no"),
        (False, False, None),
        (False, None, "The time limit of 0.2 s was reached."),
    ]


async def test_each_provider_has_its_own_limit():
    adder = Adder()
    await run_experiment(sums(40), ["gpt-5", "claude-haiku-4-5", "local/small"], adder)
    assert adder.most == {"gpt-5": 30, "claude-haiku-4-5": 10, "local/small": 1}


async def test_spent_quota_leaves_that_providers_tasks_to_do(home):
    adder = Adder()

    async def short_of_credit(model, question):
        if model == "gpt-5" and question != "0+0":
            raise DeskhandError("Top it up.", "no_quota")
        return await adder(model, question)

    models = ["gpt-5", "anthropic/claude"]
    rows = await run_experiment(sums(5), models, short_of_credit, out=home, parallel=1)
    assert [len(rows[model]) for model in models] == [1, 5]
    rows = await run_experiment(sums(5), models, later := Adder(), out=home)
    assert sorted(later.asked) == [("gpt-5", f"t{n}") for n in range(1, 5)]
    assert all(row["correct"] for own in rows.values() for row in own)


async def test_the_money_cap_holds_over_tasks_that_run_side_by_side():
    rows = await run_experiment(sums(40), ["gpt-5"], adder := Adder(cost=0.125), max_cost=1)
    assert len(rows["gpt-5"]) == 8
    assert adder.most["gpt-5"] > 1


async def test_a_run_that_was_cut_off_keeps_what_finished(home):
    await run_experiment(sums(3), ["m"], Adder(), out=home, parallel=1)
    results = home / "results.jsonl"
    results.write_bytes(results.read_bytes()[:-30])
    await run_experiment(sums(4), ["m"], later := Adder(), out=home, parallel=1)
    assert later.asked == [("m", "t2"), ("m", "t3")]
    ids = [json.loads(line)["task_id"] for line in results.read_text().splitlines()]
    assert ids == ["t0", "t1", "t2", "t3"]


async def test_a_corrected_answer_is_scored_again_and_a_changed_file_is_noticed(home):
    (home / "a.txt").write_text("1")
    problems = [{**sums(1)[0], "Final answer": 5, "file_name": str(home / "a.txt")}]
    await run_experiment(problems, ["m"], adder := Adder(), out=home)
    problems[0]["Final answer"] = 0
    assert (await run_experiment(problems, ["m"], adder, out=home))["m"][0]["correct"]
    assert len(adder.asked) == 1
    (home / "a.txt").write_text("2")
    with pytest.raises(DeskhandError, match=r"settings have changed.*: attachments\."):
        await run_experiment(problems, ["m"], adder, out=home)


async def test_one_folder_takes_one_evaluation_at_a_time(home):
    async def meddler(model, question):
        await run_experiment(sums(1), ["m"], Adder(), out=home)

    rows = await run_experiment(sums(1), ["m"], meddler, out=home)
    assert "Another evaluation" in rows["m"][0]["error"]
