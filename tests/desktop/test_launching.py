import asyncio
import os
import subprocess
import sys
import time

import pytest
from PySide6.QtCore import Qt

from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from agent_core.events import RunFinished
from agent_core.runtime import Runtime
from desktop.instance import Instance, Launch
from tests.support.chats import converse
from tests.support.turns import say

# The whole app, with a fault in a slot and then Quit in the middle of an answer.
SCRIPT = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from agent_core.config.profile import Profile
from desktop.app import run_window
from desktop.instance import Instance, Launch
from desktop.window import MainWindow

def watch():
    [window] = [one for one in application.topLevelWidgets() if isinstance(one, MainWindow)]
    chat = window.chat
    if chat.problem and not chat.session.running:
        print(chat.problem.text.text())
        chat.session.send("Write.")
    elif chat.transcript.turns and chat.transcript.turns[-1].answer.markdown:
        window.quit()

application = QApplication([])
QTimer.singleShot(0, lambda: 1 / 0)
timer = QTimer(interval=50, timeout=watch)
timer.start()
raise SystemExit(run_window(application, Instance(Profile.current()), Launch([])))
"""


def launch_again(app, *words, cwd=None):
    second = subprocess.Popen([sys.executable, "-m", "desktop", *words], cwd=cwd)
    try:
        app.wait(lambda: second.poll() is not None)
    finally:
        second.kill()
    assert second.returncode == 0


@pytest.fixture
def first(app, profile):
    instance = Instance(profile)
    assert not instance.hand_over(Launch([]))
    instance.launched.connect(app.window.take)
    yield app
    instance.close()


def test_launching_again_hands_its_files_to_a_new_chat_in_the_open_window(first, home):
    first.core(lambda runtime: converse(runtime, "Old"))
    first.open_chat("Old")
    (home / "Käufe 1.txt").write_text("Ship in May.")
    launch_again(first, "Käufe 1.txt", cwd=home)
    assert (list(first.composer.chips), first.session.chat_id) == (
        [str(home / "Käufe 1.txt")],
        None,
    )


def test_a_quick_question_is_answered_in_a_small_window_and_goes_on_in_the_main_one(
    first, provider
):
    launch_again(first, "--quick")
    quick = first.window.quick
    assert quick.height() < 200
    first.settle()
    provider.script(say("Paris."))
    quick.chat.composer.editor.setPlainText("Capital of France?")
    first.qtbot.keyClick(quick.chat.composer.editor, Qt.Key.Key_Return)
    first.see("Paris.", quick)
    quick.chat.composer.editor.setPlainText("And of")
    first.click("Open in Deskhand", quick)
    first.see("Paris.", first.chat)
    first.see("And of", first.composer)
    assert quick.isHidden()


def test_a_window_that_was_killed_does_not_keep_the_next_from_opening(qapp, profile):
    killed = subprocess.Popen([sys.executable, "-m", "desktop"])
    deadline = time.monotonic() + 60
    while not (profile.cache / "window.lock").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    time.sleep(0.2)
    killed.kill()
    killed.wait()
    instance = Instance(profile)
    assert not instance.hand_over(Launch([]))
    assert (profile.cache / "window.lock").read_text().split()[0] == str(os.getpid())
    instance.close()


async def test_a_fault_is_logged_and_shown_and_quitting_in_mid_run_is_clean(profile, provider):
    SettingsFile(profile).set_tier("strong", provider.spec())
    provider.script(say("word " * 4000, pace=0.02))
    command = [sys.executable, "-c", SCRIPT]
    ended = await asyncio.to_thread(
        subprocess.run, command, capture_output=True, text=True, timeout=120
    )
    assert (ended.returncode, "Traceback" in ended.stderr) == (0, False)
    assert "Unexpected ZeroDivisionError" in ended.stdout
    assert "ZeroDivisionError" in (Profile.current().cache / "deskhand.log").read_text()
    async with Runtime(profile) as runtime:
        closing = runtime.history(runtime.chats.recent()[0].id)[-1]
    assert isinstance(closing, RunFinished)
    assert (closing.status, closing.answer[:9]) == ("cancelled", "word word")


def test_with_no_tray_settings_say_so_and_closing_quits(app, profile):
    SettingsFile(profile).update(lambda _: {"keep_in_tray": True})
    page = app.settings("general")
    app.see("This desktop has no tray", page)
    with app.qtbot.waitSignal(app.window.finished):
        app.window.close()


@pytest.mark.skipif(sys.platform != "linux", reason="notify-send is Linux's")
@pytest.mark.qt_log_ignore("systemTrayWindowChanged", extend=True)
def test_an_answer_in_a_hidden_window_is_notified(app, provider, home, monkeypatch):
    (sender := home / "notify-send").write_text(f'#!/bin/sh\necho "$@" >> {home}/told\n')
    sender.chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")
    app.window.add_tray()
    provider.script(say("Done.", delay=0.3))
    app.send("<b>Sum</b>")
    app.window.hide()
    app.wait(lambda: (home / "told").exists() and (home / "told").read_text())
    assert (home / "told").read_text().endswith("-- Answered &lt;b&gt;Sum&lt;/b&gt;\n")
