import json

import pytest
from PySide6.QtCore import Qt

from agent_core.config.settings import SettingsFile
from agent_core.events import RunStarted, ToolStarted
from desktop.trace.wording import title
from tests.support.collector import FakeCollector
from tests.support.turns import call, say, verdict

SEARCH = "Searched notes.txt for “gate”"


@pytest.fixture
def trace(app, provider, home):
    """A run with a tool and a review, followed live."""
    (home / "notes.txt").write_text("The gate code is quokka.")
    app.window.show_trace()
    app.drop(home / "notes.txt")
    provider.script(
        call("grep", pattern="gate", path="notes.txt"), say("Well, it is quokka.", tokens=(321, 45))
    )
    provider.script(verdict("tighten", "It is quokka."), purpose="review")
    app.ask("Which code?")
    app.core(lambda runtime: runtime.settle())
    app.wait(lambda: len(app.window.trace.timeline.spans) == len(app.window.trace.tree.spans))
    return app.window.trace


def names(trace):
    return [title(span)[0] for span in trace.timeline.spans]


def choose(trace, name, which=0):
    trace.timeline.choose([s for s in trace.timeline.spans if title(s)[0] == name][which])
    return trace.details


def test_each_call_shows_exactly_what_went_in_and_came_out(app, trace, provider):
    assert names(trace)[:5] == ["Which code?", "Attached", "Standard", SEARCH, "Standard"]
    details = choose(trace, "Standard", 1)
    assert "321 in (0 cached), 45 out" in details.facts.text()
    assert "You are Deskhand" in details.input.toPlainText()
    assert "Well, it is quokka." in details.output.toPlainText()
    app.click("JSON")
    shown, wire = json.loads(details.input.toPlainText()), provider.seen()[1].body
    assert shown["tools"] == wire["tools"]
    assert [m["content"] or "" for m in shown["messages"]] == [
        m.get("content") or "" for m in wire["messages"]
    ]
    app.click("JSON")
    choose(trace, "Tightened")
    assert [details.tabs.tabText(n) for n in (0, 1)] == ["Before", "After"]
    assert details.output.toPlainText() == "It is quokka."
    app.click("Totals")
    app.see("Cached", trace.totals)
    app.see("Tools", trace.totals)


def test_filter_search_and_folding(app, trace):
    trace.kinds.setCurrentText("Tools")
    assert names(trace) == ["Which code?", SEARCH]
    trace.search.setText("QUOKKA")
    app.wait(lambda: trace.details.output.extraSelections())
    assert trace.details.output.extraSelections()[0].cursor.selectedText() == "quokka"
    trace.search.setText("wombat")
    app.see("No step matches.")
    trace.select(trace.tree.runs[0].id)
    app.qtbot.keyClick(trace.timeline, Qt.Key.Key_Left)
    assert names(trace) == ["Which code?"]
    app.qtbot.keyClick(trace.timeline, Qt.Key.Key_Right)
    assert SEARCH in names(trace)


def test_a_fork_takes_another_tier_and_runs_no_earlier_tool(app, trace, provider, profile):
    SettingsFile(profile).set_tier("extra_strong", provider.spec(model="openai/best"))
    app.bridge.refresh_settings()
    app.settle()
    choose(trace, "Tightened")
    app.click("Fork from here")
    app.see("are not run again")
    trace.fork_form.tier.setCurrentIndex(trace.fork_form.tier.findData("extra_strong"))
    trace.fork_form.correction.setPlainText("In capitals.")
    provider.script(say("QUOKKA."))
    app.click("Run from here")
    app.see("QUOKKA.", app.chat)
    app.finish()

    sent = provider.seen()[-1]
    assert (sent.model, "In capitals." in sent.text, "Well, it" in sent.text) == (
        "best",
        True,
        False,
    )
    assert "It is quokka." not in app.text(app.chat)
    everything = app.core(lambda runtime: runtime.chats.events(app.session.chat_id))
    assert [sum(isinstance(e, k) for e in everything) for k in (RunStarted, ToolStarted)] == [2, 1]
    app.wait(lambda: "Best" in names(trace))
    assert "Tightened" not in names(trace)

    app.click("Earlier version")
    app.see("It is quokka.", app.chat)
    app.click("Later version")
    app.see("QUOKKA.", app.chat)


def test_an_exported_trace_opens_in_the_viewer(app, trace, home):
    live = names(trace)
    trace.export(home / "out.jsonl")
    app.see("Saved out.jsonl")
    app.chat.start_new()
    assert names(trace) == []
    trace.open_file(home / "notes.txt")
    app.see("notes.txt can't be opened as a trace")
    trace.open_file(home / "out.jsonl")
    app.wait(lambda: names(trace) == live)
    assert "Which code?" in choose(trace, "Standard", 1).input.toPlainText()
    assert not app.buttons("Fork from here")
    app.click("Back to this chat's trace")
    assert names(trace) == []


def test_a_collector_is_set_and_tested_in_the_settings(app, profile):
    page = app.settings("tracing")
    page.endpoint.setText("no address")
    app.click("Test the collector", page)
    app.see("Not saved", page)
    with FakeCollector() as collector:
        page.endpoint.setText(collector.url)
        app.click("Test the collector", page)
        app.see("The collector answered.", page)
    assert SettingsFile(profile).load().telemetry.endpoint == collector.url
