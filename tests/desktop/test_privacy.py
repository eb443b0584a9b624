"""Passwords, text that was queued by mistake, and what a chat leaves behind."""

import signal
import subprocess
import sys

import pytest
from PySide6.QtCore import QMimeData, Qt
from PySide6.QtWidgets import QApplication, QLineEdit

from agent_core.config.settings import SettingsFile
from tests.support.samples import pdf_of
from tests.support.trees import contents, files_holding, plant
from tests.support.turns import call, say

INCOGNITO_WINDOW = """
from PySide6.QtWidgets import QApplication
from agent_core.config.profile import Profile
from desktop import app
from desktop.instance import Instance, Launch

def open_and_ask(*given, open_window=app.open_window):
    window = open_window(*given)
    window.chat.start_new(incognito=True)
    window.chat.session.send("Hushword")
    return window

app.open_window = open_and_ask
app.run_window(QApplication([]), Instance(Profile.current()), Launch([]))
"""


@pytest.fixture(autouse=True)
def unreviewed(profile):
    SettingsFile(profile).update(lambda _: {"agent": {"execution": {"review": False}}})


def type_blindly(app, text):
    """Into whatever has the focus."""
    app.qtbot.keyClicks(QApplication.focusWidget(), text)
    app.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)


def test_a_password_goes_to_its_card_and_then_the_message_box_has_the_focus(app, provider, home):
    app.drop(pdf_of(home / "pay.pdf", "Salary 51,000", encrypt="sesame"))
    provider.script(then=say("Read."))
    app.send("What is the salary?")
    app.see("Password for pay.pdf")
    assert isinstance(QApplication.focusWidget(), QLineEdit)
    type_blindly(app, "barley")
    app.see("password is wrong")
    type_blindly(app, "sesame")
    app.finish()

    [request] = provider.seen()
    assert "51,000" in request.text
    assert files_holding("sesame", home / "profile") == []
    assert QApplication.focusWidget() is app.composer.editor


def test_queued_text_can_be_removed_and_then_goes_nowhere(app, provider, home):
    (home / "plan.txt").write_text("Ship in May.")
    provider.script(call("read_file", path="~/plan.txt"), say("Mai."))
    app.send("Read my plan.")
    app.see("Read ~/plan.txt")
    app.composer.setFocus()
    for text in ("In German, please.", "sesame"):
        type_blindly(app, text)
    app.click("Remove this message")
    assert app.session.waiting == ["In German, please."]
    app.click("Allow once")
    app.finish()
    app.window.drafts.flush()
    app.settle()

    assert "In German, please." in provider.seen()[1].text
    assert "sesame" not in provider.seen()[1].text + app.text()
    assert files_holding("sesame", home / "profile") == []


def delete_a_file(app, provider, home):
    app.drop(plant(home / "docs", {"a.txt": "alpha"}))
    provider.script(call("delete_file", path="a.txt"), say("Gone."))
    app.send("Tidy up.")
    app.click("Allow once")
    app.finish()


def test_deleting_a_chat_says_that_its_files_are_in_the_trash(app, provider, home, trash):
    delete_a_file(app, provider, home)
    app.window.chat_actions.delete(app.session.chat_id)
    app.see("Deleted “Tidy up.”")
    app.window.toasts.shown[-1].end()
    app.see("are in the system's trash")
    assert list(contents(trash).values()) == ["alpha"]


def test_an_incognito_chat_says_so_before_quitting(app, launch, provider, home, trash):
    app.click("New incognito chat")
    delete_a_file(app, provider, home)
    app.see("goes to the system's trash")
    launch()
    assert list(contents(trash).values()) == ["alpha"]


@pytest.mark.skipif(sys.platform == "win32", reason="has no such signal")
def test_a_terminated_window_quits_properly(qtbot, profile, provider, home):
    SettingsFile(profile).set_tier("strong", provider.spec())
    provider.script(say("word " * 2000, pace=0.05))
    with subprocess.Popen([sys.executable, "-c", INCOGNITO_WINDOW]) as window:
        try:
            qtbot.waitUntil(lambda: bool(provider.requests), timeout=60_000)
        finally:
            window.terminate()
        assert window.wait(30) == -signal.SIGTERM
    assert files_holding("Hushword", home / "profile") == []


def test_a_key_in_a_long_paste_is_not_kept(app, home):
    app.core(lambda runtime: runtime.keys.hold("openai", "sk-0123456789"))
    data = QMimeData()
    data.setText("A line of the log.\n" * 2000 + "sk-0123456789")
    app.composer.editor.insertFromMimeData(data)
    app.see("pasted-", app.composer)
    assert files_holding("sk-0123456789", home / "profile") == []
