import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QTableView

from agent_core.assets import asset
from desktop.file_dialogs import choose_where
from desktop.theme import theme
from desktop.widgets import Glyph
from tests.support.turns import call, say


def test_a_request_is_one_key_from_the_message_box_and_enter_allows_it(app, provider, home, qtbot):
    provider.script(call("write_file", path=str(home / "a.txt"), content="one"), say("Done."))
    app.send("Write it.")
    app.wait(lambda: app.buttons("Allow once"))
    app.composer.setFocus()
    qtbot.keyClick(app.composer.editor, Qt.Key.Key_Backtab, Qt.KeyboardModifier.ShiftModifier)
    assert [app.window.focusWidget()] == app.buttons("Allow once")
    qtbot.keyClick(app.window.focusWidget(), Qt.Key.Key_Return)
    app.finish()
    assert (home / "a.txt").read_text() == "one"


def test_enter_opens_a_citation_whose_sheet_grows_with_the_text(app, provider, qtbot):
    provider.script(then=say('It was 58,500.[^1]\n\n[^1]: regional-sales.csv#line=9 "390 | 58500"'))
    app.drop(asset("samples/regional-sales.csv"))
    app.ask("What did the West make in Q2?")
    qtbot.keyClick(app.findings()[0], Qt.Key.Key_Return)
    app.wait(lambda: app.window.sources.findChild(QTableView))
    sheet = app.window.sources.findChild(QTableView)
    height, width = sheet.rowHeight(1), sheet.columnWidth(3)
    theme().choose("light", 200)
    assert sheet.rowHeight(1) == 2 * height
    assert sheet.columnWidth(3) > 1.5 * width


def test_icons_grow_with_the_text(app):
    def widths():
        buttons = (app.composer.send_button, app.composer.local_only)
        glyph = app.chat.welcome.findChild(Glyph)
        return [*(one.iconSize().width() for one in buttons), glyph.width()]

    usual = widths()
    theme().choose("light", 200)
    assert widths() == [2 * width for width in usual]


def test_a_toast_covers_nothing(app):
    toast = app.window.toasts.say("Saved.")
    app.settle()
    top = toast.mapTo(app.chat, toast.rect().topLeft()).y()
    assert top > app.chat.pages.geometry().bottom()


def test_the_file_dialog_starts_where_it_ended_before_a_restart(launch, home, monkeypatch):
    (folder := home / "a, b").mkdir()
    (folder / "note.txt").write_text("Hello.")
    starts = []

    def dialog(parent, title, start):
        starts.append(start)
        return [str(folder / "note.txt")], ""

    monkeypatch.setattr(QFileDialog, "getOpenFileNames", dialog)
    for _ in range(2):
        launch().menu("File", "Attach files")
    assert starts == [str(home), str(folder)]


def test_the_dialog_for_saving_starts_where_the_last_file_was_saved(profile, home, monkeypatch):
    (folder := home / "reports").mkdir()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(folder / "a.csv"), ""))
    choose_where(None, "", "a.csv")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: (given[2], ""))
    assert choose_where(None, "", "b.csv") == folder / "b.csv"


@pytest.mark.parametrize(
    ("typed", "saved"),
    [("a.XLSX", "a.XLSX"), ("Sales 29.12", "Sales 29.12.csv"), ("taken", "taken (2).csv")],
)
def test_a_name_gets_the_chosen_suffix_and_replaces_nothing_unasked(
    profile, home, monkeypatch, typed, saved
):
    (home / "taken.csv").write_text("Mine.")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(home / typed), "C (*.csv)"))
    assert choose_where(None, "", "Result", "X (*.xlsx);;C (*.csv)") == home / saved
