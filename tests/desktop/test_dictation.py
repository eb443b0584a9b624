"""Qt finds its sound server once, so each of these runs the window in a process of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from agent_core.config.settings import SettingsFile
from tests.support.samples import speech

pytestmark = pytest.mark.skipif(not shutil.which("pulseaudio"), reason="needs pulseaudio")

SCRIPT = """
import subprocess, sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from desktop.app import open_window
from desktop.instance import Launch

def watch():
    if playing and playing[0].poll() is not None and dictation.state == "listening":
        dictation.toggle()
    elif dictation.state == "listening" and not playing:
        playing.append(subprocess.Popen(["paplay", "-d", "room", sys.argv[1]]))
    elif dictation.state == "off":
        chat = window.chat
        print(chat.problem.text.text() if chat.problem else chat.composer.editor.toPlainText())
        application.exit()

application = QApplication([])
window, playing = open_window(application, Launch([])), []
dictation = window.chat.composer.dictation
dictation.toggle()
timer = QTimer(interval=500, timeout=watch)
timer.start()
application.exec()
window.bridge.close()
"""
MICROPHONE = (
    "module-null-sink sink_name=room",
    "module-remap-source master=room.monitor source_name=microphone",
)


def dictate(*modules, saying=""):
    with tempfile.TemporaryDirectory() as folder:  # short, as a socket's path must be
        socket = Path(folder, "sound")
        own = {"XDG_RUNTIME_DIR": folder, "PIPEWIRE_RUNTIME_DIR": folder}
        own |= {"PULSE_SERVER": f"unix:{socket}", "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
        modules = (*modules, f"module-native-protocol-unix socket={socket} auth-anonymous=1")
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={m}" for m in modules)]
        with subprocess.Popen(command, env=os.environ | own) as server:
            try:
                while not socket.exists() and server.poll() is None:
                    time.sleep(0.05)
                window = [sys.executable, "-c", SCRIPT, saying]
                return subprocess.check_output(window, env=os.environ | own, text=True, timeout=170)
            finally:
                server.kill()


def test_speech_at_the_microphone_lands_in_the_message_box(profile, home, model_cache):
    SettingsFile(profile).update(lambda _: {"speech_model": "tiny"})
    said = speech(home / "words.wav", "Good morning, and welcome to the meeting.")
    heard = dictate(*MICROPHONE, saying=str(said))
    if "would not hand out" in heard or "The download of" in heard:
        pytest.skip(heard)
    assert "meeting" in heard.lower()


def test_a_missing_microphone_is_explained(profile):
    assert dictate().startswith("No microphone was found")
