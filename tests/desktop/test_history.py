import json
import zipfile

import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from agent_core.config.settings import SettingsFile
from desktop.chat.transcript import MOST_TURNS
from desktop.history.sidebar import PAGE
from tests.support.chats import converse
from tests.support.turns import call, say


def long_chat(runtime):
    chat = converse(runtime, "Offices", "None yet.")
    for n in range(60):
        converse(
            runtime, f"Question {n}", "The **Zürich** café 😀, ZURICH." if n == 5 else "No.", chat
        )
    return chat


def marked(app):
    """The highlighted words that are in view."""
    app.qtbot.wait(20)
    return [
        mark.cursor.selectedText()
        for turn in app.chat.transcript.turns
        for view in turn.texts
        for mark in view.extraSelections()
        if view.viewport().visibleRegion().intersects(view.cursorRect(mark.cursor))
    ]


@pytest.fixture
def choose(monkeypatch):
    """Answers the next file dialog."""

    def choose(path):
        for dialog in ("getSaveFileName", "getOpenFileName"):
            monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(path), ""))
        return path

    return choose


def test_a_search_jumps_to_the_message_even_far_back(app):
    app.core(long_chat)
    app.core(lambda runtime: converse(runtime, "東京の売上は？"))
    sidebar = app.window.sidebar
    sidebar.search.setText("売上")
    app.wait(lambda: app.listed() == ["東京の売上は？"])
    sidebar.search.setText("zurich CAFE")
    app.wait(lambda: app.listed() == ["Offices"])
    app.qtbot.keyClick(sidebar.search, Qt.Key.Key_Return)
    app.wait(lambda: marked(app) == ["Zürich", "ZURICH"])

    for _ in range(4):
        app.click("Show later messages")
    assert len(app.chat.transcript.turns) == MOST_TURNS
    app.click("Go to the end")
    app.see("Question 59")
    sidebar.search.setText("nowhere")
    app.see("No chat has those words")


def test_a_search_result_on_another_branch_brings_that_branch_into_view(app):
    chat = app.core(lambda runtime: converse(runtime, "First", "An aardvark."))
    app.core(lambda runtime: converse(runtime, "Second", "A zebra.", chat, after=None))
    app.window.sidebar.search.setText("aardvark")
    app.wait(lambda: app.listed() == ["First"])
    app.qtbot.keyClick(app.window.sidebar.search, Qt.Key.Key_Return)
    app.see("An aardvark.", app.chat)
    app.see("1 / 2")


def test_find_goes_through_turns_that_are_not_drawn(app):
    app.core(long_chat)
    app.open_chat("Offices")
    app.menu("Edit", "Find…")
    find = app.chat.find_bar
    app.qtbot.keyClicks(find.words, "question 5")
    app.see("11 of 11")
    app.click("Next match")
    app.see("1 of 11")
    app.wait(lambda: marked(app) == ["Question 5"])
    app.qtbot.keyClicks(find.words, "x")
    app.see("No match")
    app.qtbot.keyClick(find.words, Qt.Key.Key_Escape)
    assert find.isHidden()


def test_renaming_and_pinning_last(app, launch):
    for title in ("Older", "Newer"):
        app.core(lambda runtime, title=title: converse(runtime, title))
    app.open_chat("Older")
    app.click("Rename, pin, export or delete")
    app.menu("Rename")
    editor = app.window.sidebar.list.findChild(QLineEdit)
    app.core(lambda runtime: converse(runtime, "Arrives meanwhile"))
    app.settle()
    editor.setText("<b>Rent</b> & fees")
    app.qtbot.keyClick(editor, Qt.Key.Key_Return)
    app.see("<b>Rent</b> & fees", app.chat.header)
    app.menu("Chat", "Pin")
    assert launch().listed() == [
        "Pinned",
        "<b>Rent</b> & fees",
        "Today",
        "Arrives meanwhile",
        "Newer",
    ]


def test_a_deleted_chat_can_be_taken_back_and_then_goes_with_its_content(
    app, provider, profile, home
):
    (home / "notes.txt").write_text("Ship in May.")
    app.drop(home / "notes.txt")
    provider.script(say("May."))
    app.ask("When?")
    app.menu("Chat", "Delete")
    assert (app.listed(), app.session.chat_id) == ([], None)
    app.click("Undo")
    app.see("May.")
    assert list(profile.data.glob("documents/*"))

    app.menu("Chat", "Delete")
    app.window.toasts.shown[-1].timer.start(1)
    app.wait(lambda: not list(profile.data.glob("documents/*")))
    assert app.core(lambda runtime: runtime.search("May")) == []


def test_deleting_a_running_chat_stops_it(app, provider):
    provider.script(say("word " * 2000, pace=0.02))
    app.send("Write.")
    app.menu("Chat", "Delete")
    app.wait(lambda: not app.window.activity.running)
    assert (app.listed(), app.chat.problem) == ([], None)


def test_the_list_grows_as_it_is_scrolled_and_works_by_keyboard(app, launch):
    app.core(lambda runtime: [converse(runtime, f"Chat {n}") for n in range(PAGE + 5)])
    app = launch()
    chats = app.window.sidebar.list
    assert "Chat 0" not in app.listed()
    chats.scrollToBottom()
    app.wait(lambda: "Chat 0" in app.listed())
    app.qtbot.keyClick(app.window.sidebar.search, Qt.Key.Key_Down)
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        app.qtbot.keyClick(chats, key)
    app.wait(lambda: app.session.title == f"Chat {PAGE + 3}")
    app.menu("Chat", "Next chat")
    assert app.session.title == f"Chat {PAGE + 2}"


def test_chats_run_side_by_side_and_say_when_they_need_the_user(app, provider, home):
    (home / "plan.txt").write_text("Ship in May.")
    provider.script(call("read_file", path="~/plan.txt").but(delay=0.5), say("Quick."), say("May."))
    app.send("Read my plan")
    app.wait(provider.seen)
    app.chat.start_new()
    app.ask("Something else")
    app.wait(lambda: app.window.activity.asking)
    assert [
        row.mark.meaning for row in app.window.sidebar.list.rows if row.title == "Read my plan"
    ] == ["Needs your answer"]
    app.see("Needs your answer: Read my plan")
    app.click("Open")
    app.click("Allow once")
    assert app.finish().answer.toPlainText() == "May."
    assert not app.window.activity.asking


def test_a_chat_is_exported_with_its_citations(app, provider, profile, home, choose):
    SettingsFile(profile).update(lambda _: {"agent": {"execution": {"review": False}}})
    (home / "lease.txt").write_text("The rent is 1,450 euros.\n")
    app.drop(home / "lease.txt")
    provider.script(say('It is 1,450.[^1] So $x^2$.\n\n[^1]: lease.txt#line=1 "rent is 1,450"'))
    app.ask("Rent?")
    choose(home / "rent")
    suffixes = {"Markdown": "md", "Web page": "html", "PDF": "pdf", "JSON": "json"}
    for kind, suffix in suffixes.items():
        app.menu("File", "Export", kind)
        app.see(f"Exported rent.{suffix}")
        file = home / f"rent.{suffix}"
        text = PdfReader(file).pages[0].extract_text() if kind == "PDF" else file.read_text("utf-8")
        for words in ("Rent?", "lease.txt#line=1", "supported", "read in full"):
            assert "".join(words.split()) in "".join(text.split()), kind


def test_a_backup_comes_back_and_damaged_files_change_nothing(app, home, choose):
    app.core(lambda runtime: converse(runtime, "Keep me"))
    backup = choose(home / "backup.zip")
    app.menu("File", "Back up")
    app.see("Backed up to backup.zip")
    app.open_chat("Keep me")
    app.menu("Chat", "Delete")
    app.window.toasts.shown[-1].end()

    choose(home / "cut.zip").write_bytes(backup.read_bytes()[:-200])
    app.menu("File", "Restore")
    app.see("Nothing was changed")
    assert app.listed() == []
    choose(backup)
    app.menu("File", "Restore")
    app.see("Chats added: 1.")
    assert app.listed() == ["Today", "Keep me"]
    assert QApplication.activeModalWidget() is None


def test_an_export_from_claude_is_imported_from_settings(app, home, choose):
    when = "2024-03-05T10:00:00Z"
    messages = [
        {"uuid": "1", "sender": "human", "text": "Hello?", "created_at": when},
        {"uuid": "2", "sender": "assistant", "text": "Hi from before.", "created_at": when},
    ]
    chat = {"uuid": "a", "name": "Old", "created_at": when, "updated_at": when}
    with zipfile.ZipFile(choose(home / "claude.zip"), "w") as archive:
        archive.writestr("conversations.json", json.dumps([{**chat, "chat_messages": messages}]))
    page = app.settings("history")
    app.click("Import…", page)
    app.see("Chats added: 1.", page)
    assert app.listed()[0].endswith("2024")
    app.open_chat("Old")
    app.see("Hi from before.")


def test_spending_is_listed_and_the_cap_stops_a_run(app, provider):
    provider.script(say("Dear.", tokens=(1_000_000, 0)))
    app.ask("Costly")
    page = app.settings("spending")
    app.see("$2.50 spent today", page)
    for tab, name in ((1, "gpt-4o"), (2, "Costly")):
        page.grouping.setCurrentIndex(tab)
        app.see(name, page)
    page.cap.setValue(2)
    page.cap.editingFinished.emit()
    app.see("$2.50 of $2.00", page)
    app.window.settings_dialog.close()
    app.ask("More")
    app.see("daily cap of $2")
    assert app.buttons("Open settings", app.turn)
    assert len(provider.seen()) == 1
