"""A recording that plays from the cited second, over its transcript."""

from bisect import bisect_right
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QFrame, QSlider

from agent_core.documents.blocks import clock
from agent_core.documents.places import number_in
from desktop.bridge import Bridge
from desktop.chat.pictures import Picture
from desktop.sources.text import TextSource
from desktop.widgets import Status, column, frame, icon_button, label, named, relabel, row

if TYPE_CHECKING:
    from PySide6.QtMultimedia import QMediaPlayer

    from agent_core.viewing.viewer import OpenedSource


class RecordingSource(QFrame):
    def __init__(self, opened: "OpenedSource", bridge: Bridge) -> None:
        super().__init__()
        self.player: QMediaPlayer | None = None
        self._start: float | None = opened.position("t") or 0
        self._plays_at_once = opened.position("t") is not None
        self.picture, self.status = Picture(), Status()
        self.transcript = TextSource(opened, bridge)
        self.toggle = icon_button("play", self.tr("Play"), self._toggle)
        self.slider = named(QSlider(Qt.Orientation.Horizontal), self.tr("Position"))
        self.slider.setSingleStep(5000)
        self.slider.setPageStep(15_000)
        self.time = label(role="small")
        self._controls = frame(
            row(self.toggle, self.slider, self.time, margins=(4, 4, 12, 4)), "card"
        )
        self._controls.setEnabled(False)
        layout = column(self.picture, self._controls, self.status, self.transcript)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self.slider.actionTriggered.connect(lambda: self._seek(self.slider.sliderPosition() / 1000))
        self.transcript.view.place_clicked.connect(lambda place: self._seek(_second_of(place)))
        self.transcript.view.margin.setCursor(Qt.CursorShape.PointingHandCursor)
        bridge.call(lambda runtime: runtime.viewer.original(opened), self, self._load, self._failed)

    def hideEvent(self, event: QHideEvent) -> None:
        """Sound must not go on where its controls can't be seen."""
        if self.player and not event.spontaneous():
            self._plays_at_once = False
            self.player.pause()

    def _load(self, path: Path) -> None:
        try:  # it needs sound libraries that a system may lack
            from PySide6.QtMultimedia import QAudioOutput, QMediaPlayer, QVideoSink
        except ImportError as error:
            self._failed(error)
            return
        self.player = player = QMediaPlayer(self)
        player.setAudioOutput(QAudioOutput(player))
        player.setVideoSink(frames := QVideoSink(player))
        frames.videoFrameChanged.connect(self._show_frame)
        player.mediaStatusChanged.connect(self._begin)
        player.playingChanged.connect(self._show_state)
        player.positionChanged.connect(self._show_position)
        player.errorOccurred.connect(lambda _, text: self._failed(text))
        player.setSource(QUrl.fromLocalFile(path))

    def _begin(self) -> None:
        player = self.player
        if (
            not player
            or self._start is None
            or player.mediaStatus() != player.MediaStatus.LoadedMedia
        ):
            return
        start, self._start = self._start, None
        self.slider.setMaximum(player.duration())
        self._controls.setEnabled(True)
        if player.hasAudio() and player.audioOutput().device().isNull():
            self.status.say(self.tr("No speaker or headphones were found."))
        self._seek(start)
        self._show_position(player.position())
        if self._plays_at_once and self.isVisible():
            player.play()
        else:
            player.pause()  # which draws the frame

    def _toggle(self) -> None:
        if self.player:
            (self.player.pause if self.player.isPlaying() else self.player.play)()

    def _seek(self, second: float) -> None:
        if self.player:
            self.player.setPosition(min(round(second * 1000), self.player.duration()))

    def _show_state(self, playing: bool) -> None:
        look = ("pause", self.tr("Pause")) if playing else ("play", self.tr("Play"))
        relabel(self.toggle, *look)

    def _show_position(self, milliseconds: int) -> None:
        if not self.slider.isSliderDown():
            self.slider.setValue(milliseconds)
        self.time.setText(f"{clock(milliseconds // 1000)} / {clock(self.slider.maximum() // 1000)}")
        view, second = self.transcript.view, milliseconds / 1000
        if spoken := bisect_right(view.passage.blocks, second, key=lambda b: _second_of(b.place)):
            view.point_at(spoken - 1)

    def _show_frame(self, video_frame: Any) -> None:
        if video_frame.isValid():
            self.picture.show_image(video_frame.toImage())
            self.picture.update()

    def _failed(self, cause: object) -> None:
        self._controls.hide()
        self.status.say(
            self.tr("It can't be played: {0}.").format(str(cause).rstrip(".")), "danger"
        )


def _second_of(place: str) -> float:
    return number_in(place, "t") or 0
