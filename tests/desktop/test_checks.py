import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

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


def test_the_checks_show_under_the_answer_also_after_a_restart(app, launch, turn):
    app = launch()
    app.open_chat("Terms?")
    app.see("lease.txt › line 2")
    for words in ("Not in this source", "<b>no pets</b>", "result: 17,400", "read in full"):
        app.see(words)
    text = app.turn.answer.toPlainText()
    assert "17,400 no source" in " ".join(text.split())
    assert "#line=9" not in text


def test_a_mark_or_a_row_opens_its_citation(app, turn):
    opened = []
    app.chat.citation_clicked.connect(opened.append)
    cursor = turn.answer.document().find("euros,")
    place = turn.answer.cursorRect(cursor).center()
    place.setX(place.x() + 2)
    app.qtbot.mouseClick(turn.answer.viewport(), Qt.MouseButton.LeftButton, pos=place)
    app.qtbot.mouseClick(turn.checks.rows[2], Qt.MouseButton.LeftButton)
    assert [(one.place, one.inferred) for one in opened] == [("line=2", False), ("line=3", True)]


def test_a_copied_answer_takes_its_checked_citations_along(app, turn):
    app.click("Copy", turn)
    copied = QGuiApplication.clipboard().text()
    assert '[^1]: lease.txt#line=2 "rent is 1,450 euros" (quote found in the source)' in copied
    assert "17,400[^?]" in copied
