import re
from pathlib import Path

import pytest

from agent_core.events import ApprovalAsked, ToolFinished
from agent_core.tools import walking
from agent_core.tools.toolkit import FILE_TOOLS
from tests.support.turns import call, calls, say


@pytest.fixture
def work(home):
    tree = {
        "work/plan.txt": "Ship in May.\nThe budget is 900.",
        "work/2024/report.txt": "The budget was 700.",
        "work/2025/report.txt": "The budget was 800.",
        "work/.env": "budget_token=hidden",
        ".ssh/budget_key": "budget hidden",
    }
    for name, content in tree.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content)
    return home / "work"


def test_each_tool_that_takes_a_path_says_that_the_tilde_expands():
    for tool in FILE_TOOLS:
        if {"path", "root", "pattern"} & set(tool.arguments_schema().get("required", ())):
            assert "~" in tool.description, tool.tool_name


async def test_paging_reaches_every_line_exactly_once(desk, home):
    desk.use(context_window=8000)
    (home / "log.txt").write_text("".join(f"entry-{n}-end\n" for n in range(700)))
    found, offset = [], "0"
    while offset:
        desk.new_chat()
        page = (
            await desk.tool(call("read_file", path="~/log.txt", offset=offset), read=[home])
        ).output
        assert len(page) < 6000
        found += re.findall(r"entry-(\d+)-end", page)
        offset = "".join(re.findall(r"offset=(\d+)", page))
    assert found == [str(n) for n in range(700)]


async def test_reading_starts_at_a_place(desk, work):
    page = await desk.tool(call("read_file", path="plan.txt", place="line=2"), read=[work])
    assert "budget is 900" in page.output
    assert "May" not in page.output


@pytest.mark.parametrize(
    ("turn", "found"),
    [
        (call("ls", path="~/work"), ["2024/", "2025/", "plan.txt"]),
        (call("grep", pattern="BUDGET", path="~"), ["900", "700", "800"]),
        (call("grep", pattern="was (", path="~"), ["No match"]),
        (call("glob_files", pattern="~/work/*/report.*"), ["2024/report.txt", "2025/report.txt"]),
        (call("glob_files", pattern="**/*.TXT"), ["plan.txt", "2025/report.txt"]),
        (call("find_files", name="REPO", root="~"), ["~/work/2024/report.txt"]),
        (call("find_files", name="*", root="~"), ["~/work/plan.txt"]),
    ],
)
async def test_searches_find_what_is_there_and_nothing_that_is_closed(
    desk, home, work, turn, found
):
    output = (await desk.tool(turn, read=[home])).output
    assert all(text in output for text in found), output
    assert not any(closed in output for closed in ("hidden", ".env", ".ssh", "profile/config"))


@pytest.mark.parametrize(
    "path", ["~/.ssh/budget_key", "work/.env", "~/profile/config/settings.json"]
)
async def test_a_closed_file_is_refused_without_asking(desk, home, work, path):
    desk.replies = ["always"]
    result = await desk.tool(call("read_file", path=path), read=[home])
    assert "is closed" in result.output
    assert desk.events(ApprovalAsked) == []


async def test_a_search_from_the_root_is_refused_with_advice(desk, home):
    root = Path(home.anchor).as_posix()
    for turn in (
        call("find_files", name="x", root=root),
        call("grep", pattern="x", path=root),
        call("glob_files", pattern=f"{root}**/x"),
    ):
        assert "broaden the name" in (await desk.tool(turn)).output


@pytest.mark.parametrize(
    ("path", "suggestion"), [("~/work/plans.txt", "~/work/plan.txt"), ("wrok/plan.txt", "~/work")]
)
async def test_a_missing_path_suggests_near_matches(desk, home, work, path, suggestion):
    result = await desk.tool(call("read_file", path=path), read=[home])
    assert f"Did you mean: {suggestion}" in result.output


async def test_suggestions_leak_no_names_from_outside_the_grants(desk, work):
    for path in ("~/work/plans.txt", "work/plans.txt"):
        assert "plan.txt" not in (await desk.tool(call("read_file", path=path))).output


async def test_an_attachment_grants_itself_and_not_its_neighbours(desk, work):
    attached = [work / "2024/report.txt"]
    assert "700" in (await desk.tool(call("read_file", path="report.txt"), files=attached)).output
    refused = await desk.tool(call("read_file", path="report.txt/../../plan.txt"))
    assert "nobody is there to ask" in refused.output


async def test_attachments_of_the_same_name_are_told_apart(desk, provider, work):
    attached = [work / "2024/report.txt", work / "2025/report.txt"]
    result = await desk.tool(call("read_file", path="report.txt"), files=attached)
    assert "~/work/2024/report.txt, ~/work/2025/report.txt" in result.output


@pytest.mark.parametrize(
    ("choice", "asked"), [("once", [1, 1, 1]), ("chat", [1, 0, 1]), ("always", [1, 0, 0])]
)
async def test_an_approval_lasts_once_for_the_chat_or_always(desk, work, choice, asked):
    desk.replies = [choice] * 3
    for visit, expected in enumerate(asked):
        if visit == 2:
            desk.new_chat()
        before = len(desk.events(ApprovalAsked))
        assert (await desk.tool(call("read_file", path="~/work/plan.txt"))).status == "ok"
        assert len(desk.events(ApprovalAsked)) - before == expected


async def test_one_approval_serves_calls_that_wait_on_the_same_folder(desk, provider, work):
    (work / "other.txt").write_text("More.")
    desk.replies = ["chat"]
    reads = (call("read_file", path=f"~/work/{name}.txt") for name in ("plan", "other"))
    provider.script(calls(*reads), say("Done."))
    await desk.ask()
    assert [end.status for end in desk.events(ToolFinished)] == ["ok", "ok"]


async def test_output_is_bounded_and_says_so(desk, home):
    (home / "many").mkdir()
    for number in range(400):
        (home / f"many/{number}.txt").touch()
    assert "of 400 entries" in (await desk.tool(call("ls", path="~/many"), read=[home])).output


async def test_a_pattern_that_never_finishes_is_stopped(desk, home, monkeypatch):
    monkeypatch.setattr(walking, "SEARCH_SECONDS", 1.5)
    monkeypatch.setattr(walking, "GRACE_SECONDS", 0.5)
    (home / "a.txt").write_text("a" * 60 + "!")
    result = await desk.tool(call("grep", pattern="(a+)+$", path="~/a.txt"), read=[home])
    assert "took too long" in result.output
