import sys

import openpyxl
import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QDrag
from PySide6.QtWidgets import QFileDialog, QPlainTextEdit

from agent_core.config.settings import SettingsFile
from desktop.chat.cards import ApprovalCard
from desktop.theme import theme
from tests.support.trees import plant, snapshot
from tests.support.turns import call, calls, say


@pytest.fixture(autouse=True)
def unreviewed(profile):
    SettingsFile(profile).update(lambda _: {"agent": {"execution": {"review": False}}})


def test_a_plot_shows_and_a_file_can_be_opened_saved_and_dragged(app, provider, home, monkeypatch):
    opened, dragged = [], []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: not opened.append(url))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(home / "kept.csv"), ""))
    monkeypatch.setattr(
        QDrag, "exec", lambda drag, action: dragged.append((drag.mimeData().urls(), action))
    )
    code = "for name in ('a.csv', 'b.bat', 'c.png'): open('output/' + name, 'w').write('1')"
    code += "\nplt.plot([1, 3])"
    provider.script(call("run_python", code=code), say("Here."))
    table, program, broken, plot = app.ask("Plot it.").files.cards.values()

    app.wait(plot.picture.isVisible)
    assert not broken.picture.isVisible()
    app.click("Open", table)
    app.click("Show folder", program)
    assert [url.toLocalFile() for url in opened] == [
        p.as_posix() for p in (table.path, table.path.parent)
    ]
    app.click("Save as…", table)
    app.see("Saved as", table)
    assert (home / "kept.csv").read_text() == "1"
    app.qtbot.mousePress(table, Qt.MouseButton.LeftButton, pos=QPoint(4, 4))
    app.qtbot.mouseMove(table, QPoint(80, 4))
    app.qtbot.mouseRelease(table, Qt.MouseButton.LeftButton)
    assert dragged == [([opened[0]], Qt.DropAction.CopyAction)]

    table.path.unlink()
    app.click("Open", table)
    app.see("Moved or deleted", table)


def test_changes_are_approved_by_their_diff_and_undone_after_a_restart(app, launch, provider, home):
    docs = plant(home / "docs", {"a.txt": "old\n", **{f"{n}.jpg": "x" for n in range(8)}})
    before, photos = snapshot(docs), [f"{n}.jpg" for n in range(8)]
    app.drop(docs)
    edit = call("edit_file", path="a.txt", old="old", new="<b>new</b>")
    provider.script(calls(edit, call("move_file", source=photos, destination="p")), say("Tidied."))
    app.send("Tidy up.")
    app.see("── Line 1\n-old\n+<b>new</b>")
    assert "@@" not in app.text()
    text = app.window.findChild(ApprovalCard).findChild(QPlainTextEdit).document()
    app.wait(lambda: text.find("-old").block().layout().formats())
    [coloured] = text.find("-old").block().layout().formats()
    assert coloured.format.foreground().color() == theme().color("danger")
    app.click("Allow once")
    app.finish()

    app = launch()
    app.open_chat("Tidy")
    app.see("9 changes to files")
    app.click("Show all")
    app.see("Moved 7.jpg → p/7.jpg")
    app.click("Undo")
    app.see("Edited a.txt (undone)")
    assert snapshot(docs) == before

    app = launch()
    app.open_chat("Tidy")
    app.see("Undone")
    assert not app.buttons("Undo")


def test_undo_says_which_edit_it_kept(app, provider):
    provider.script(call("write_file", path="note.txt", content="ours"), say("Saved."))
    [card] = app.ask("Save a note.").files.cards.values()
    card.path.write_text("theirs")
    app.click("Undo")
    app.see("has been edited since")
    assert card.path.read_text() == "theirs"


def test_a_claim_to_have_saved_a_file_makes_no_card(app, provider):
    provider.script(say("I saved report.docx."))
    assert not app.ask("Save a report.").files.isVisible()


def test_the_settings_say_that_a_plain_process_is_not_isolation(app, profile):
    page = app.settings("python")
    page.backend.setCurrentIndex(page.backend.findData("process"))
    page.backend.activated.emit(page.backend.currentIndex())
    app.see("This is not isolation", page)
    assert SettingsFile(profile).load().sandbox.backend == "process"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_dropped_file_whose_name_is_not_utf8_is_read(app, provider, home):
    file = home / "caf\udce9 100%.txt"
    file.write_text("The budget was 700.")
    dropped, composer = QMimeData(), app.composer
    dropped.setUrls([QUrl.fromEncoded(file.as_uri().encode())])
    composer.attach_from(dropped)
    app.see("caf%E9 100%.txt", composer)
    app.see("1 line", composer)
    provider.script(say("700."))
    app.ask("How much?")
    assert "was 700" in provider.seen()[0].text


def test_a_workbooks_card_warns_opens_in_the_panel_and_lists_what_it_replaced(app, provider, home):
    book = openpyxl.Workbook()
    book.active.append([5])
    book.save(home / "a.xlsx")
    app.drop(home / "a.xlsx")
    code = "b = open_workbook('a.xlsx'); b.active['A1'] = formula('=1/0'); b.save('output/a.xlsx')"
    replace = call("replace_file", path="a.xlsx", source="scratch/a.xlsx")
    provider.script(call("run_python", code=code), replace, say("Done."))
    app.send("Break it.")
    app.click("Allow once")
    files = app.finish().files
    [card] = files.cards.values()
    app.see("New errors: Sheet!A1 #DIV/0!", card)
    app.see("Sheet!A1: [-5-] → {+=1/0 = #DIV/0!+}", files.changes)
    app.click("View", card)
    app.wait(lambda: app.window.sources.source and app.window.sources.source.opened)
    assert app.window.sources.source.opened.document.facts.sheets == ["Sheet"]
