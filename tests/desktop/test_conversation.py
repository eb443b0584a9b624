import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from agent_core.config.settings import SettingsFile
from agent_core.events import RunStarted
from desktop.chat.markdown import formula_address
from desktop.chat.maths import Formulas
from tests.support.chats import converse
from tests.support.turns import call, say

LONG = say("word " * 2000, pace=0.02)


def answers(app):
    return [turn.answer.toPlainText() for turn in app.chat.transcript.turns]


def type_and_enter(app, text):
    app.composer.editor.setPlainText(text)
    app.qtbot.keyClick(app.composer.editor, Qt.Key.Key_Return)


def test_editing_the_second_of_three_turns_keeps_both_branches(app, launch, provider):
    provider.script(*map(say, ("A.", "B.", "C.", "Other.")))
    for question in ("One", "Two", "Three"):
        app.ask(question)
    second = app.chat.transcript.turns[1]
    app.click("Edit the question", second)
    second.question.editor.setPlainText("Deux")
    app.click("Ask again")
    app.wait(lambda: answers(app) == ["A.", "Other."] and not app.session.running)
    assert "Three" not in provider.seen()[-1].text
    app.see("2 / 2")
    cost = app.chat.header.cost.text()
    assert cost.startswith("480 tokens")
    app.click("Earlier version")
    app.wait(lambda: answers(app) == ["A.", "B.", "C."])

    app = launch()
    app.open_chat("One")
    app.wait(lambda: answers(app) == ["A.", "B.", "C."])
    assert app.chat.header.cost.text() == cost
    app.click("Later version")
    app.wait(lambda: answers(app) == ["A.", "Other."])


def test_a_retry_uses_the_chosen_tier_and_the_same_files(app, profile, provider, home):
    SettingsFile(profile).set_tier("extra_strong", provider.spec(model="openai/gpt-4.1"))
    app.bridge.refresh_settings()
    (home / "plan.txt").write_text("Ship in May.")
    app.drop(home / "plan.txt")
    provider.script(say("Soon."), say("May."))
    app.ask("When?")
    app.click("Retry")
    app.menu("Retry with Best")
    app.wait(lambda: answers(app) == ["May."])
    retried = provider.seen()[1]
    assert (retried.model, "Ship in May." in retried.text) == ("gpt-4.1", True)
    assert "Soon." not in retried.text


def test_escape_leaves_an_edit_and_changes_nothing(app):
    app.core(lambda runtime: converse(runtime, "One"))
    app.open_chat("One")
    app.menu("Chat", "Edit the last question")
    app.qtbot.keyClicks(app.turn.question.editor, " more")
    app.qtbot.keyClick(app.turn.question.editor, Qt.Key.Key_Escape)
    assert "more" not in app.text(app.turn)


def test_typing_during_a_run_steers_its_next_step(app, provider, home):
    (home / "plan.txt").write_text("Ship in May.")
    provider.script(call("read_file", path="~/plan.txt"), say("Mai."))
    app.send("Read my plan.")
    app.see("Read ~/plan.txt")
    type_and_enter(app, "In German, please.")
    app.see("Waiting for the next step")
    app.click("Allow once")
    assert "In German, please." in app.text(app.finish())
    assert "In German, please." in provider.seen()[1].text
    assert (len(app.chat.transcript.turns), app.session.waiting) == (1, [])


def test_what_is_typed_during_the_last_step_is_asked_next(app, provider):
    provider.script(say("word " * 100, pace=0.02), then=say("Also done."))
    app.send("Write.")
    app.see("word word")
    type_and_enter(app, "And this.")
    type_and_enter(app, "And that.")
    app.see("Also done.")
    app.wait(lambda: not app.session.running and not app.session.waiting)
    for words in ("And this.", "And that."):
        assert app.text(app.chat.transcript).count(words) == 1
        assert words in provider.seen()[-1].text


@pytest.mark.parametrize("ending", ["stop", "quit"])
def test_what_a_run_never_took_up_returns_to_the_message_box(app, launch, provider, ending):
    provider.script(LONG)
    app.send("Write.")
    app.see("word word")
    type_and_enter(app, "Shorter.")
    app.settle()
    if ending == "stop":
        app.click("Stop")
    else:
        app = launch()
        app.open_chat("Write.")
    app.wait(lambda: app.composer.editor.toPlainText() == "Shorter.")
    assert sum(isinstance(event, RunStarted) for event in app.session.events) == 1


def test_coming_back_to_a_streaming_chat_shows_all_of_it(app, provider):
    text = " ".join(f"w{letter}" for letter in "abcdefghij" * 30)
    provider.script(say(text, pace=0.03))
    app.send("Write.")
    app.see("wa wb")
    app.chat.start_new()
    app.open_chat("Write.")
    app.wait(lambda: app.turn.answer.markdown)
    assert app.session.running
    assert text.startswith(app.turn.answer.markdown)


def test_each_chat_has_a_draft_that_survives_a_restart(app, launch, home):
    (home / "plan.txt").write_text("Ship in May.")
    app.core(lambda runtime: converse(runtime, "Old"))
    app.composer.editor.setPlainText("For a new chat")
    app.open_chat("Old")
    assert app.composer.editor.toPlainText() == ""
    app.composer.editor.setPlainText("For the old one")
    app.drop(home / "plan.txt")

    app = launch()
    app.see("For a new chat", app.composer)
    app.open_chat("Old")
    app.see("plan.txt", app.composer)
    assert app.composer.editor.toPlainText() == "For the old one"


@pytest.mark.parametrize("leaving", ["quit", "switch"])
def test_what_is_typed_before_the_draft_has_loaded_joins_it(app, launch, home, leaving):
    (home / "plan.txt").write_text("Ship in May.")
    app.settle()
    app.composer.editor.setPlainText("Earlier")
    # No event is handled from here on, so the stored draft can't arrive.
    app.session.start_new(incognito=True)
    app.session.start_new()
    app.composer.editor.setPlainText("Later")
    app.window.drafts.flush()
    app.composer.attach([home / "plan.txt"])
    if leaving == "quit":
        app = launch()
    else:
        app.session.start_new(incognito=True)
        app.session.start_new()
    app.settle()
    assert app.composer.editor.toPlainText() == "Earlier\nLater"
    assert list(app.composer.chips) == [str(home / "plan.txt")]


def test_no_draft_is_kept_of_what_was_sent_or_was_incognito(app, launch, provider):
    app.composer.editor.setPlainText("Hello")
    app.window.drafts.flush()
    provider.script(say("Hi."))
    app.ask("Hello")
    app.chat.start_new(incognito=True)
    app.composer.editor.setPlainText("A secret")
    app = launch()
    assert app.core(lambda runtime: runtime._services.database.query("SELECT * FROM drafts")) == []


def test_maths_is_typeset_and_copied_as_tex_while_prices_stay_prices(app):
    text = r"From $59 and $100 we get $\frac{a}{b}$ in all."
    app.core(lambda runtime: converse(runtime, "Sum", text))
    formulas = Formulas.of(app.bridge)
    with app.qtbot.waitSignal(formulas.typeset, timeout=60_000):
        app.open_chat("Sum")
    picture = formulas.picture(formula_address(r"\frac{a}{b}", False), 1)
    assert picture.height() > picture.width()
    assert app.turn.answer.toPlainText() == "From $59 and $100 we get \ufffc in all."
    app.turn.answer.selectAll()
    assert app.turn.answer.createMimeDataFromSelection().text() == text
    app.menu("Chat", "Copy the last answer")
    assert QGuiApplication.clipboard().text() == text
    app.click("Copy the question")
    assert QGuiApplication.clipboard().text() == "Sum"
