import pytest
from PIL import ExifTags, Image
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QGuiApplication, QImage, QInputMethodEvent
from PySide6.QtWidgets import QApplication

from agent_core.commands import RunOptions, Send
from agent_core.config.settings import SettingsFile
from agent_core.events import RunFinished
from desktop.chat.pictures import decoded
from desktop.chat.transcript import FIRST_PAGE
from tests.support.turns import call, fail, say


@pytest.fixture
def sales(home):
    sales = home / "Q3 sales & Käufe #1.csv"
    sales.write_text("Region,Revenue\nWest,58500\nEast,47700\n", encoding="utf-8")
    return sales


def test_a_dropped_file_is_answered_from_and_the_steps_are_in_the_trace(app, provider, sales):
    assert app.drop(sales) == Qt.DropAction.CopyAction
    app.see("2 rows", app.composer)
    provider.script(call("grep", pattern="west", path=sales.name), say("It was **58,500**."))
    turn = app.ask("What did the West earn?")

    assert turn.answer.toPlainText() == "It was 58,500[1]."
    assert "58500" in provider.seen()[0].text
    assert not app.composer.chips
    assert "tokens · $" in app.chat.header.cost.text()
    turn.steps.toggle.click()
    app.click(f"Searched {sales.name} for “west”")
    assert "pattern: west" in app.window.trace.details.input.toPlainText()
    assert "58500" in app.window.trace.details.output.toPlainText()


def test_a_chat_and_its_attachment_survive_a_restart(app, launch, provider, sales):
    app.drop(sales)
    provider.script(say("Two regions."))
    app.ask("How many regions?")

    app = launch()
    app.open_chat("How many")
    app.see("Two regions.")
    app.see(sales.name)
    provider.script(call("read_file", path=sales.name), say("47,700."))
    assert app.ask("And the East?").steps.steps[0].state == "done"


def test_each_attachment_shows_its_own_state(app, home, sales):
    (home / "broken.pdf").write_bytes(b"%PDF-1.7 and then nothing")
    (home / "reports").mkdir()
    app.drop(sales, home / "broken.pdf", home / "reports", sales)
    for state in ("2 rows", "can't be read", "Folder"):
        app.see(state, app.composer)
    app.click("Remove broken.pdf")
    assert list(app.composer.chips) == [str(sales), str(home / "reports")]


def test_pasted_files_pictures_and_long_texts_become_attachments(app, provider, sales):
    def paste(fill):
        data = QMimeData()
        fill(data)
        before = len(app.composer.chips)
        app.composer.editor.insertFromMimeData(data)
        app.wait(lambda: len(app.composer.chips) > before)

    picture = QImage(8, 8, QImage.Format.Format_RGB32)
    picture.fill(Qt.GlobalColor.white)
    paste(lambda data: data.setUrls([QUrl.fromLocalFile(sales)]))
    paste(lambda data: data.setText("A long line of minutes.\n" * 2000))
    paste(lambda data: data.setImageData(picture))
    assert [path[-4:] for path in app.composer.chips] == [".csv", ".txt", ".png"]
    assert app.composer.editor.toPlainText() == ""
    app.click(f"Remove {list(app.composer.chips.values())[-1].accessibleName()}")
    provider.script(say("Minutes."))
    app.ask("What is it?")
    assert "A long line of minutes." in provider.seen()[0].text


@pytest.mark.parametrize(
    ("choice", "step", "remembered"),
    [
        ("Allow once", "Read plan.txt", False),
        ("Always", "Read plan.txt", True),
        ("Deny", "Not allowed to read plan.txt", False),
    ],
)
def test_an_approval_is_a_card(app, provider, profile, home, choice, step, remembered):
    (home / "notes").mkdir()
    (home / "notes/plan.txt").write_text("Ship in May.")
    provider.script(call("read_file", path="~/notes/plan.txt"), say("Done."))
    app.send("Read my plan.")
    app.see("Read ~/notes/plan.txt")
    app.see("Waiting for you, to read plan.txt")
    assert QApplication.activeModalWidget() is None
    app.click(choice)
    assert app.finish().steps.summary.text().startswith(step)
    assert not app.buttons("Deny")
    assert bool(SettingsFile(profile).load().grants) == remembered


def test_stop_keeps_the_text_so_far_and_offers_to_continue(app, provider):
    provider.script(say("word " * 2000, pace=0.02), say("The rest."))
    app.send("Write a lot.")
    app.see("word word word")
    app.click("Stop")
    assert 0 < len(app.finish().answer.toPlainText()) < 9000
    app.click("Continue")
    app.see("The rest.")
    assert "word word word" in provider.seen()[1].text


def test_quitting_in_mid_stream_saves_the_partial_answer(app, launch, provider):
    provider.script(say("word " * 2000, pace=0.02))
    app.send("Write a lot.")
    app.see("word word word")
    app = launch()
    app.open_chat("Write a lot")
    app.see("word word word")
    assert [e.status for e in app.session.events if isinstance(e, RunFinished)] == ["cancelled"]


def test_a_retried_stream_is_not_doubled_and_the_wait_is_shown(app, provider):
    text = "One two three four five six seven eight."
    provider.script(say(text, breaks="cut"), fail("rate_limit", retry_after=1), say(text, pace=0.1))
    app.send("Count.")
    app.see("is limiting requests. Trying again in")
    app.wait(lambda: "five" in app.turn.answer.toPlainText())
    assert text.startswith(app.turn.answer.toPlainText())
    assert app.finish().answer.toPlainText() == text


def test_an_error_offers_its_remedies(app, provider):
    provider.script(fail("bad_key"), say("Hello."))
    app.ask("Hi.")
    app.see("did not accept the key")
    app.see("Enter a valid one in Settings, then try again.")
    assert "deskhand keys" not in app.text()
    app.click("Open settings")
    assert app.window.settings_dialog.pages["keys"].isVisible()
    app.click("Try again")
    app.see("Hello.")


def test_a_clarification_survives_a_restart(app, launch, provider):
    provider.script(call("ask_user", question="Which year?"), say("In 2024 it was 5."))
    app.ask("What was the total?")
    app = launch()
    app.open_chat("What was")
    app.see("Which year?")
    app.see("Reply below")
    app.ask("2024")
    assert "What was the total?" in provider.seen()[1].text
    app.see("In 2024 it was 5.")


def test_another_chat_can_be_used_while_one_streams(app, provider):
    provider.script(say("slow " * 40, pace=0.05), say("Quick."))
    app.send("First question")
    app.see("slow slow")
    app.click("New chat")
    assert app.ask("Second question").answer.toPlainText() == "Quick."
    app.open_chat("First question")
    assert app.finish().answer.toPlainText().split() == ["slow"] * 40


def test_a_long_chat_is_paged_in(app, provider):
    async def fill(runtime):
        chat = runtime.new_chat().id
        for number in range(FIRST_PAGE + 2):
            options = RunOptions()
            await runtime.send(Send(chat=chat, text=f"Question {number}.", options=options))

    provider.script(then=say("Answer."))
    app.core(fill)
    app.open_chat("Question 0")
    assert "Question 1." not in app.text(app.chat.transcript)
    app.click("Show earlier messages")
    app.see("Question 1.", app.chat.transcript)
    assert not app.buttons("Show earlier messages")


def test_enter_that_confirms_an_input_method_does_not_send(app, provider):
    editor = app.composer.editor
    editor.setPlainText("明日の")
    QApplication.sendEvent(editor, QInputMethodEvent("てんき", []))
    app.qtbot.keyClick(editor, Qt.Key.Key_Return)
    assert not app.session.running
    commit = QInputMethodEvent()
    commit.setCommitString("天気")
    QApplication.sendEvent(editor, commit)
    provider.script(say("晴れ"))
    app.qtbot.keyClick(editor, Qt.Key.Key_Return)
    app.see("晴れ")


def test_markup_from_the_user_and_the_model_stays_text(app, provider):
    provider.script(say("<h1>big</h1> costs $59 and $100"))
    app.ask("<img src=x> & <b>bold</b>")
    app.see("<img src=x> & <b>bold</b>", app.turn)
    assert app.turn.answer.toPlainText() == "<h1>big</h1> costs $59 and $100"
    app.click("Copy")
    assert QGuiApplication.clipboard().text() == "<h1>big</h1> costs $59 and $100"


def test_an_incognito_chat_is_not_listed_and_is_gone_after_quitting(app, launch, provider):
    app.click("New incognito chat")
    provider.script(say("Hush."))
    app.ask("A private matter.")
    app.settle()
    assert app.window.sidebar.list.count() == 0
    chat = app.session.chat_id
    assert launch().core(lambda runtime: runtime.chats.events(chat)) == []


def test_keep_on_this_computer_refuses_a_hosted_model(app, provider, profile):
    SettingsFile(profile).set_tier("strong", provider.spec(local=False))
    app.click("Keep on this computer")
    app.ask("Hi.")
    app.see("is a hosted model")
    assert provider.requests == []


def test_a_check_that_is_refused_during_a_run_leaves_stop_on_offer(app, provider, sales):
    provider.script(say("Late.", delay=20))
    app.send("Think.")
    app.drop(sales)
    app.composer.check(str(sales))
    app.wait(lambda: app.chat.problem and app.composer.chips)
    assert app.buttons("Stop")


def test_a_photo_is_turned_as_its_camera_noted(qapp, home):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (40, 30)).save(home / "upright.jpg", exif=exif)
    assert decoded(home / "upright.jpg").size().toTuple() == (30, 40)
