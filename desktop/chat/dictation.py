"""Speaking a question. The words go into the message box, to be read over before sending."""

import base64
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QIODevice, QMicrophonePermission, QObject, Qt, Signal
from PySide6.QtWidgets import QApplication

from agent_core.errors import DeskhandError
from desktop.bridge import Bridge

if TYPE_CHECKING:
    from concurrent.futures import Future

    from PySide6.QtMultimedia import QAudioSource

    from agent_core.runtime import Runtime

LONGEST_SECONDS = 300
WANTED_RATE = 16_000
_SAMPLE_TYPES = {"UInt8": "uint8", "Int16": "int16", "Int32": "int32", "Float": "float32"}


class Dictation(QObject):
    heard = Signal(str)
    changed = Signal()

    def __init__(self, bridge: Bridge, parent: QObject) -> None:
        super().__init__(parent)
        self._bridge = bridge
        self.state: Literal["off", "listening", "transcribing"] = "off"
        self.status = ""
        self._source: QAudioSource | None = None
        self._sound = bytearray()
        self._job: Future[None] | None = None

    def toggle(self) -> None:
        {"off": self._start, "listening": self._finish, "transcribing": self.cancel}[self.state]()

    def cancel(self) -> None:
        if self._source:
            source, self._source = self._source, None
            source.stop()
            source.deleteLater()
        if self._job:
            self._job.cancel()
        self._job, self._sound = None, bytearray()
        self._enter("off")

    def _start(self) -> None:
        try:
            from PySide6.QtMultimedia import QAudioFormat, QAudioSource, QMediaDevices
        except ImportError as error:
            text = self.tr("Dictation needs the system's sound libraries. Install this one: {0}")
            return self._fail(text.format(error))
        device = QMediaDevices.defaultAudioInput()
        if device.isNull():
            return self._fail(
                self.tr(
                    "No microphone was found. Connect one, or choose one in the system's sound "
                    "settings. You can also drop in a recording."
                )
            )
        if not self._permitted():
            return None
        wanted = QAudioFormat()
        wanted.setSampleRate(WANTED_RATE)
        wanted.setChannelCount(1)
        wanted.setSampleFormat(QAudioFormat.SampleFormat.Int16)
        usable = wanted if device.isFormatSupported(wanted) else device.preferredFormat()
        self._source = QAudioSource(device, usable, self)
        if (stream := self._source.start()) is None:
            return self._fail(self._cannot_open)
        stream.readyRead.connect(lambda: self._take(stream))
        return self._enter("listening", self.tr("Listening…"))

    @property
    def _cannot_open(self) -> str:
        return self.tr(
            "The microphone can't be opened. Allow Deskhand to use it in the system's privacy "
            "settings, and check that no other program holds it."
        )

    def _permitted(self) -> bool:
        """macOS asks the user, once."""
        application, permission = QApplication.instance(), QMicrophonePermission()
        assert application
        status = application.checkPermission(permission)
        if status == Qt.PermissionStatus.Undetermined:
            application.requestPermission(permission, self, lambda _: self._start())
        elif status == Qt.PermissionStatus.Denied:
            self._fail(self._cannot_open)
        return status == Qt.PermissionStatus.Granted

    def _take(self, stream: QIODevice) -> None:
        if self._source is None:
            return
        self._sound += stream.readAll().data()
        seconds = len(self._sound) // self._source.format().bytesForDuration(10**6)
        if seconds >= LONGEST_SECONDS:
            self._finish()
        else:
            self._enter("listening", self.tr("Listening… {0}:{1:02}").format(*divmod(seconds, 60)))

    def _finish(self) -> None:
        assert self._source
        sound, form = self._sound, self._source.format()
        layout: dict[str, int | str] = {
            "rate": form.sampleRate(),
            "channels": form.channelCount(),
            "type": _SAMPLE_TYPES[form.sampleFormat().name],
        }
        self.cancel()
        self._enter("transcribing", self.tr("Transcribing…"))
        progress = self._bridge.relay(self, self._progressed)

        async def transcribe(runtime: "Runtime") -> str:
            return await runtime.dictate(base64.b64encode(sound).decode(), layout, progress)

        self._job = self._bridge.call(transcribe, self, self._done, lambda e: self._fail(str(e)))

    def _progressed(self, label: str, fraction: float | None = None) -> None:
        if self.state == "transcribing":
            self._enter("transcribing", f"{label}…")

    def _done(self, text: str) -> None:
        if self.state != "transcribing":
            return
        self.cancel()
        if text:
            self.heard.emit(text)
        else:
            self._fail(self.tr("No speech was heard. Check that the microphone is not muted."))

    def _fail(self, text: str) -> None:
        self.cancel()
        self._bridge.failed.emit(DeskhandError(text, "notice"))

    def _enter(self, state: Literal["off", "listening", "transcribing"], status: str = "") -> None:
        if (state, status) != (self.state, self.status):
            self.state, self.status = state, status
            self.changed.emit()
