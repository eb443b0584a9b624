"""Sub-agents. `test_children.py` has what holds for any child run."""

from agent_core.checks.evidence import Evidence
from agent_core.storage.run_log import RunLog
from tests.support.turns import call, calls, say

CITED = 'The rent is 1,450 euros.[^1]\n\n[^1]: lease.txt "The rent is 1,450 euros"'


async def test_its_sources_are_the_parents_evidence_and_its_words_are_not(desk, provider, home):
    (home / "lease.txt").write_text("The rent is 1,450 euros.")
    said = f"The deposit is 9,876 euros. {CITED}"
    provider.script(
        call("delegate", task="Read the lease."),
        call("read_file", path="~/lease.txt"),
        say(said),
        say(said),
    )
    result = await desk.ask(read=[home], review=False)
    report = provider.seen()[-1].last
    assert 'lease.txt#line=1 "The rent is 1,450 euros"' in report
    assert "9,876 in" in report
    assert [(one.figure, one.is_doubted) for one in result.claims] == [
        ("9,876", True),
        ("1,450", False),
    ]
    assert (result.claims[1].verdict, result.citations[0].verified) == ("supported", True)
    assert "read in full" in result.coverage[0]


async def test_several_run_at_once_one_level_deep_with_the_parents_tools(desk, provider):
    def child(seen):
        is_first = seen.body["messages"][-1]["role"] == "user"
        return call("delegate", task="Deeper.").but(delay=0.5) if is_first else say("Done.")

    desk.define("narrow", tools=["read_file", "delegate"])
    provider.script(calls(call("delegate", task="A"), call("delegate", task="B")), then=child)
    await desk.ask(agent="narrow", review=False)
    assert provider.most_at_once == 2
    assert sorted(provider.seen()[1].tools) == ["final_answer", "read_file"]
    assert sum("not available" in seen.last for seen in provider.seen()) == 2


async def test_a_figure_that_it_wrote_to_a_file_is_no_evidence(desk, provider):
    provider.script(
        call("delegate", task="Make a note."),
        call("write_file", path="note.txt", content="The rent is 1,450 euros."),
        say("Noted."),
        call("read_file", path="scratch/note.txt"),
        say("The rent is 1,450 euros."),
    )
    result = await desk.ask(review=False)
    assert "1,450" in provider.seen()[-1].last
    assert [one.verdict for one in result.claims] == ["unsupported"]


async def test_its_query_supports_the_parents_figure(desk, provider, home):
    (home / "sales.csv").write_text("region,sales\nWest,1300\nEast,421\n")
    provider.script(
        call("delegate", task="Add up 9,876."),
        call("query_tables", sql="SELECT sum(sales) AS sales FROM sales"),
        then=say("Sales are 1,721."),
    )
    [claim] = (await desk.ask("Sum it.", files=[home / "sales.csv"], review=False)).claims
    assert (claim.verdict, claim.source) == ("supported", "query_tables")
    events = RunLog(desk.runtime.chats, desk.chat).with_sub_agents()
    assert Evidence(events, lambda *_: None).question == "Sum it."
