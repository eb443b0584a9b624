"""Where the user types and attaches."""

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, QMimeData, QSize, Qt, Signal
from PySide6.QtGui import QActionGroup, QImage, QInputMethodEvent, QKeyEvent
from PySide6.QtWidgets import QFileDialog, QFrame, QMenu, QPlainTextEdit, QScrollArea, QToolButton

from agent_core.commands import RunOptions
from agent_core.config.models import TIERS, Tier
from agent_core.config.settings import Settings
from desktop.chat.agent_picker import AgentPicker
from desktop.chat.chips import Chip
from desktop.flow_layout import FlowLayout
from desktop.session import Session
from desktop.theme import icon
from desktop.widgets import (
    STRETCH,
    button,
    column,
    discard,
    frame,
    icon_button,
    literal,
    row,
    set_tip,
)

if TYPE_CHECKING:
    from concurrent.futures import Future

MOST_LINES_SHOWN = 10
LONGEST_PASTE = 20_000
TALLEST_TRAY = 120


def holds_attachments(data: QMimeData) -> bool:
    return any(url.isLocalFile() for url in data.urls()) or (data.hasImage() and not data.hasText())


class Editor(QPlainTextEdit):
    """Enter sends, Shift+Enter makes a new line, and files are pasted as attachments."""

    submitted = Signal()

    def __init__(self, take_paste: Callable[[QMimeData], bool]) -> None:
        super().__init__()
        self._take_paste = take_paste
        self._composing = False
        self.setAcceptDrops(False)  # the window takes drops, wherever they land
        self.setTabChangesFocus(True)
        self.setPlaceholderText(self.tr("Ask, or drop files"))
        self.setAccessibleName(self.tr("Message"))
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self._composing = bool(event.preeditString())
        super().inputMethodEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not enter:
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        elif not self._composing:  # that Enter belongs to the input method
            self.submitted.emit()

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return holds_attachments(source) or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if not self._take_paste(source):
            super().insertFromMimeData(source)

    def _fit(self) -> None:
        lines = min(max(int(self.document().size().height()), 1), MOST_LINES_SHOWN)
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 14)


class Composer(QFrame):
    model_needed = Signal()
    settings_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._bridge = session.bridge
        self._has_model = True
        self._tier: Tier = "strong"
        self._readings: dict[str, Future[None]] = {}
        self.chips: dict[str, Chip] = {}
        self.editor = Editor(self.attach_from)
        self.editor.submitted.connect(self._send)
        self.editor.textChanged.connect(self._refresh)
        self._chip_layout = FlowLayout()
        self._tray = QScrollArea(widgetResizable=True)
        self._tray.setWidget(frame(self._chip_layout))

        attach = icon_button("attach", self.tr("Attach"))
        attach.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        attach.setMenu(QMenu(attach))
        attach.menu().addAction(icon("file"), self.tr("Files…"), self.pick_files)
        attach.menu().addAction(icon("folder"), self.tr("Folder…"), self.pick_folder)
        self.local_only = button(self.tr("Keep on this computer"), role="quiet", icon_name="lock")
        self.local_only.setCheckable(True)
        self.local_only.clicked.connect(session.set_local_only)
        set_tip(
            self.local_only, self.tr("Use only local models in this chat, and nothing on the web.")
        )
        self.tier_picker = button("", role="quiet")
        self.tier_picker.setAccessibleName(self.tr("Model"))
        self.tier_picker.setMenu(QMenu(self))
        self.send_button = icon_button("send", self.tr("Send"), self._send_or_stop)
        self.send_button.setProperty("role", "primary")
        self.send_button.setFixedSize(QSize(32, 32))

        self.controls = row(
            attach, self.local_only, STRETCH, self.tier_picker, self.send_button, spacing=4
        )
        self.agent_picker = AgentPicker(session)
        self.controls.insertWidget(self.controls.indexOf(self.tier_picker), self.agent_picker)
        self.setLayout(
            column(self._tray, self.editor, self.controls, spacing=4, margins=(12, 12, 12, 8))
        )
        self.setProperty("role", "composer")
        self.setFocusProxy(self.editor)
        session.changed.connect(self._refresh)
        self._bridge.settings_changed.connect(self._show_tiers)
        self._refresh()

    @property
    def options(self) -> RunOptions:
        return RunOptions(tier=self._tier, agent=self.agent_picker.agent)

    def pick_files(self) -> None:
        self.attach(map(Path, QFileDialog.getOpenFileNames(self, self.tr("Attach files"))[0]))

    def pick_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, self.tr("Attach a folder")):
            self.attach([Path(folder)])

    def attach(self, paths: Iterable[Path]) -> None:
        for path in map(os.path.abspath, paths):
            if path not in self.chips:
                self._add_chip(path)
        self._refresh()
        self.editor.setFocus()

    def attach_from(self, data: QMimeData) -> bool:
        """Take files, a picture or a very long text. Says whether there was any."""
        if files := [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]:
            self.attach(files)
        elif holds_attachments(data):
            self._attach_pasted("png", QImage(data.imageData()))
        elif len(data.text()) > LONGEST_PASTE:
            self._attach_pasted("txt", data.text())
        else:
            return False
        return True

    def _attach_pasted(self, suffix: str, content: QImage | str) -> None:
        def as_bytes() -> bytes:
            if isinstance(content, str):
                return content.encode(errors="replace")
            buffer = QBuffer()
            content.save(buffer, "PNG")  # type: ignore[call-overload]
            return bytes(buffer.data().data())

        name = f"pasted-{time.strftime('%Y%m%d-%H%M%S')}.{suffix}"
        self._bridge.call(
            lambda runtime: runtime.keep_pasted(name, as_bytes),
            self,
            lambda path: self.attach([path]),
        )

    def _add_chip(self, path: str) -> None:
        chip = self.chips[path] = Chip(path, removable=True)
        chip.removed.connect(lambda: self._remove_chip(path, stop_reading=True))
        self._chip_layout.addWidget(chip)
        chip.show()
        chip.encoding_chosen.connect(lambda encoding: self._read(chip, encoding))
        self._read(chip)

    def _read(self, chip: Chip, encoding: str | None = None) -> None:
        path, progress = Path(chip.path), self._bridge.relay(chip, chip.show_state)
        self._readings[chip.path] = self._bridge.call(
            lambda runtime: runtime.preview(path, progress, encoding),
            chip,
            lambda facts: chip.show_result(facts.summary, facts.notices, facts.encoding),
            lambda error: (
                chip.show_locked()
                if error.details.get("reason") == "password"
                else chip.show_failure(str(error))
            ),
        )

    def _remove_chip(self, path: str, *, stop_reading: bool) -> None:
        discard(self.chips.pop(path))
        reading = self._readings.pop(path)
        if stop_reading:
            reading.cancel()
        self._refresh()

    def _send_or_stop(self) -> None:
        if self._session.running:
            self._session.stop()
        else:
            self._send()

    def _send(self) -> None:
        text, files = self.editor.toPlainText().strip(), tuple(self.chips)
        if self._session.running or not (text or files):
            return
        if not self._has_model:
            self.model_needed.emit()
            return

        def put_back() -> None:
            self.editor.setPlainText(f"{text}\n{self.editor.toPlainText()}".strip())
            self.attach(map(Path, files))

        self.editor.clear()
        for path in files:
            self._remove_chip(path, stop_reading=False)
        self._session.send(text, files, self.options, on_refused=put_back)

    def _refresh(self) -> None:
        running = self._session.running
        name = self.tr("Stop") if running else self.tr("Send")
        self.send_button.setIcon(icon("stop" if running else "send", "on_accent"))
        self.send_button.setAccessibleName(name)
        set_tip(self.send_button, name)
        self.send_button.setEnabled(
            running or bool(self.chips) or not self.editor.document().isEmpty()
        )
        self.local_only.setChecked(self._session.local_only)
        self.local_only.setIcon(icon("lock", "accent" if self._session.local_only else "muted"))
        self.local_only.setEnabled(not running)  # a run keeps the rules that it began with
        self._tray.setVisible(bool(self.chips))
        height = self._chip_layout.heightForWidth(max(self.width() - 24, 300))
        self._tray.setFixedHeight(min(height, TALLEST_TRAY))

    def _show_tiers(self, settings: Settings) -> None:
        names = {
            "cheap": self.tr("Fast"),
            "strong": self.tr("Standard"),
            "extra_strong": self.tr("Best"),
        }
        specs = {tier: spec for tier in TIERS if (spec := settings.tiers.get(tier))}
        self._has_model = bool(specs)
        if self._tier not in specs:
            self._tier = "strong" if "strong" in specs else next(iter(specs), "strong")
        menu = self.tier_picker.menu()
        menu.clear()
        group = QActionGroup(menu)
        for tier, spec in specs.items():
            action = menu.addAction(literal(f"{names[tier]} · {spec.model}"))
            action.setActionGroup(group)
            action.setCheckable(True)
            action.setChecked(tier == self._tier)
            action.triggered.connect(lambda _=False, tier=tier: self._pick(tier, settings))
        menu.addSeparator()
        menu.addAction(self.tr("Choose models…"), self.settings_requested.emit)
        current = specs[self._tier].short_name if specs else self.tr("No model")
        shortened = self.fontMetrics().elidedText(current, Qt.TextElideMode.ElideMiddle, 160)
        self.tier_picker.setText(literal(shortened))

    def _pick(self, tier: Tier, settings: Settings) -> None:
        self._tier = tier
        self._show_tiers(settings)
