import json

import pytest

from agent_core.config.models import Tiers
from agent_core.errors import DeskhandError
from agent_core.events import ModelStarted, ToolStarted
from agent_core.results import total_usage
from agent_core.tracing.files import read_trace, write_trace
from agent_core.tracing.forks import fork_at
from agent_core.tracing.spans import SpanTree
from tests.support.desk import deskhand
from tests.support.turns import call, fail, say


def tree_of(desk):
    return SpanTree(desk.runtime.history(desk.chat))


def spans_of(tree, kind):
    return [span for span in tree.spans.values() if isinstance(span.start, kind)]


async def test_calls_nest_and_add_up_by_tier(desk, provider, home):
    (home / "a.txt").write_text("one")
    desk.tiers = Tiers(strong=provider.spec(), cheap=provider.spec())
    desk.replies = ["once"]
    provider.script(fail("rate_limit", 0.05), call("read_file", path="~/a.txt"), say("One."))
    await desk.ask("What is in that file?")

    tree = tree_of(desk)
    [run], [tool] = tree.runs, spans_of(tree, ToolStarted)
    assert [(s.attempt, s.failed) for s in spans_of(tree, ModelStarted)[:3]] == [
        (1, True),
        (2, False),
        (1, False),
    ]
    assert (tool.children[0].end.choice, tool.children[0].depth) == ("once", 2)
    assert (tree.waits.calls, tree.tools.calls, tree.by_tier["strong"].calls) == (2, 1, 4)
    usage = total_usage(desk.events())
    assert sum(tally.input_tokens for tally in tree.by_tier.values()) == usage.input_tokens
    assert tree.by_tier["cheap"].input_tokens > 0
    assert run.spent.cost_usd == pytest.approx(usage.cost_usd)


async def test_a_fork_keeps_earlier_results_and_the_question(desk, provider, home):
    provider.script(
        call("write_file", path="~/out/a.txt", content="first"),
        call("write_file", path="~/out/b.txt", content="second"),
        say("Wrote both."),
    )
    (home / "out").mkdir()
    await desk.ask("Write the notes.", write=[home / "out"])
    tree = tree_of(desk)
    fork = fork_at(spans_of(tree, ToolStarted)[1], tree)
    assert (fork.text, fork.tools_kept, fork.leaves_changes) == ("", 1, True)
    (home / "out/a.txt").write_text("edited since")

    provider.script(call("ls", path="~/out"), say("Wrote one."))
    await desk.ask(fork.corrected("Only one file."), after=fork.after, write=[home / "out"])
    sent = provider.seen()[-2].text
    assert ("a.txt" in sent, "b.txt" in sent, sent.count("Only one file.")) == (True, False, 1)
    assert (home / "out/a.txt").read_text() == "edited since"
    assert "Write the notes.\nOnly one file." in provider.seen("review")[-1].text

    whole = fork_at(tree.runs[0], tree)
    assert (whole.after, whole.corrected("Briefly.")) == (None, "Write the notes.\n\nBriefly.")


@pytest.fixture
async def exported(desk, provider, home):
    provider.script(call("ls", path="~"), say("Line\u2028separator, é."))
    await desk.ask(read=[home])
    write_trace(home / "t.jsonl", desk.events(), desk.runtime.keys.redact)
    return home / "t.jsonl"


async def test_an_exported_trace_opens_however_it_was_saved(desk, exported):
    text = exported.read_text(encoding="utf-8")
    assert deskhand("trace", desk.chat).stdout == text
    reordered = [json.dumps(json.loads(line), sort_keys=True) for line in text.split("\n")[:-1]]
    for content in (
        text.encode(),
        text.replace("\n", "\r\n\r\n").encode("utf-16"),
        "\n".join(reversed(reordered)).encode("utf-8-sig"),
    ):
        exported.write_bytes(content)
        assert read_trace(exported).events == desk.events()

    exported.write_text('{"type":"of_tomorrow","seq":99}\n' + text[:-20], encoding="utf-8")
    trace = read_trace(exported)
    assert trace.events == desk.events()[:-1]
    assert ["cut short" in trace.notices[0], "1 event" in trace.notices[1]] == [True, True]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: "", "no events"),
        (lambda text: f"region,units\n{text}", "line 1 is no event"),
        (lambda text: '{"type": "user", "text": "another program"}', "line 1 is no event"),
        (lambda text: text.replace('"tier":"strong"', '"tier":7'), "tier"),
        (lambda text: text.replace('"chat":"', '"chat":"x', 1), "several chats"),
        (lambda text: text.replace('"base":null', '"base":9999'), "damaged"),
    ],
)
async def test_what_is_no_trace_is_refused_with_the_cause(exported, change, cause):
    exported.write_text(change(exported.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(DeskhandError, match=f"t.jsonl can't be opened as a trace: .*{cause}"):
        read_trace(exported)
