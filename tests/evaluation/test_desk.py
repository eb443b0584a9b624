from collections import Counter
from functools import partial

import pandas
import pytest

from agent_core.evaluation.desk.suite import draw_suite
from agent_core.evaluation.tasks import load_problems

read_excel = partial(pandas.read_excel, engine="openpyxl")


def drawn(folder, seed):
    left_out = draw_suite(folder / "tasks.jsonl", seed)
    return {one.task_id: one for one in load_problems(folder / "tasks.jsonl")}, left_out


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    return drawn(tmp_path_factory.mktemp("desk"), 5)


def contents(task):
    roots = [*task.files, *filter(None, [task.home])]
    paths = sorted(path for root in roots for path in (root, *root.rglob("*")))
    return [path.read_bytes() for path in paths if path.is_file()]


def test_it_has_three_levels_and_a_seed_settles_the_instance(suite, tmp_path):
    tasks, left_out = suite
    assert len(tasks) + len(left_out) >= 40
    assert min(Counter(one.level for one in list(tasks.values())[:21]).values()) >= 6
    same, other = drawn(tmp_path / "same", 5)[0], drawn(tmp_path / "other", 6)[0]
    assert all(
        (one.question, one.answer) == (same[n].question, same[n].answer) for n, one in tasks.items()
    )
    for name, one in tasks.items():
        assert contents(one) == contents(same[name]), name
    assert sum(one.answer != other[name].answer for name, one in tasks.items()) > 30


def test_true_answers_follow_from_the_files(suite):
    tasks = suite[0]
    orders, prices = tasks["priced-orders"].files
    joined = pandas.read_csv(orders).merge(read_excel(prices))
    assert (joined["Quantity"] * joined["Unit price"]).sum() == int(tasks["priced-orders"].answer)

    report = read_excel(tasks["subtotals"].files[0], header=3)
    assert report["Amount"].sum() == 2 * int(tasks["subtotals"].answer)

    bank, ledger = tasks["reconciliation"].files
    paid = pandas.read_csv(bank, sep=";", encoding="cp1252")["Referenz"]
    assert {*read_excel(ledger)["Reference"]} - {*paid} == {tasks["reconciliation"].answer}


async def test_the_readers_find_the_answer_of_each_look_up(suite, runtime):
    for task in suite[0].values():
        needs_more = task.task_id in ("recorded-message", "archived-note", "missing-item")
        if task.level == "1" and not needs_more:
            document = await runtime._services.library.open(task.files[0])
            assert any(task.answer in block.text.replace(",", "") for _, block in document.blocks())
