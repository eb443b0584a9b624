import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QMenu

from agent_core.config.settings import SettingsFile
from tests.support.turns import say

ANSWER = """The rent is 1,450 euros,[^1] pets are banned,[^2] and the deposit is 2,900.
That makes 17,400 a year.

[^1]: lease.txt#line=9 "rent is 1,450 euros"
[^2]: lease.txt#line=3 "<b>no pets</b>"
"""


@pytest.fixture
def turn(profile, app, provider, home):
    SettingsFile(profile).update(lambda _: {"agent": {"execution": {"review": False}}})
    (home / "lease.txt").write_text("Lease\nThe rent is 1,450 euros.\nThe deposit is 2,900.\n")
    app.drop(home / "lease.txt")
    provider.script(say(ANSWER))
    return app.ask("Terms?")


def test_doubts_show_under_the_answer_also_after_a_restart(app, launch, turn):
    app = launch()
    app.open_chat("Terms?")
    app.see("4 claims: 2 supported, 2 doubted · lease.txt: read in full")
    app.see("This quote is not in the source. “<b>no pets</b>”")
    assert [row.claim.verdict for row in app.turn.checks.rows] == ["unsupported"] * 2
    assert [row.claim.figure for row in app.findings()] == ["", "17,400", "1,450", "2,900"]
    app.see("lease.txt › line 2")
    text = app.turn.answer.toPlainText()
    assert "17,400[4!] a year" in text
    assert "#line=9" not in text


def test_a_mark_or_a_row_opens_its_source(app, turn):
    opened = []
    app.chat.citation_clicked.connect(opened.append)
    place = turn.answer.cursorRect(turn.answer.document().find("1,450")).center()
    place.setX(place.x() + 3)
    app.qtbot.mouseClick(turn.answer.viewport(), Qt.MouseButton.LeftButton, pos=place)
    app.qtbot.keyClick(app.findings()[-1], Qt.Key.Key_Return)
    assert [(one.place, one.inferred) for one in opened] == [("line=2", False), ("line=3", True)]


def test_a_copied_answer_takes_its_findings_along(app, turn):
    app.click("Copy", turn)
    copied = QGuiApplication.clipboard().text()
    assert '[^1]: lease.txt#line=2 "rent is 1,450 euros" (supported)' in copied
    assert "17,400[^4]" in copied
    assert "[^4]: unsupported" in copied


def test_a_draft_is_checked_with_no_model_and_saved_with_comments(launch, home, monkeypatch):
    (home / "memo.md").write_text("Freight was 1,373 in 2024. Fuel was 900 in 2024.\n")
    (home / "costs.csv").write_text("Item,2024,2023\nFreight,1577,1373\nFuel,900,850\n")
    app = launch()
    app.drop(home / "memo.md", home / "costs.csv")
    app.click("Check against sources")
    app.composer.findChildren(QMenu)[-1].actions()[0].trigger()
    app.see("1,373 is Freight in 2023. In 2024 it is 1,577.")
    assert "Fuel was 900[2]" in app.finish().answer.toPlainText()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: (given[2], ""))
    app.click("Save a copy with comments…")
    app.see("Saved as")
    assert "contradicted" in (home / "memo (checked).md").read_text(encoding="utf-8")
