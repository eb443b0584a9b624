"""Where the user types and attaches."""

import os
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from PySide6.QtCore import QBuffer, QMimeData, Qt, QUrl, Signal
from PySide6.QtGui import (
    QDropEvent,
    QImage,
    QResizeEvent,
    QTextCursor,
)
from PySide6.QtWidgets import QFrame, QMenu, QScrollArea, QToolButton

from agent_core.commands import RunOptions, RunSpec
from agent_core.events import Extraction
from agent_core.file_names import escaped, unescaped
from desktop.chat.agent_picker import AgentPicker
from desktop.chat.chips import Chip
from desktop.chat.dictation import Dictation
from desktop.chat.editor import Editor, holds_attachments
from desktop.chat.model_picker import ModelPicker
from desktop.chat.read_ahead import ReadAhead
from desktop.file_dialogs import choose_files, choose_folder
from desktop.projects.slash import SlashList
from desktop.session import Session
from desktop.theme import icon, theme
from desktop.widgets import (
    STRETCH,
    ElidedLabel,
    below,
    button,
    column,
    discard,
    frame,
    icon_button,
    literal,
    popup_menu,
    relabel,
    row,
    set_tip,
)
from desktop.wrapping import FlowLayout

if TYPE_CHECKING:
    from concurrent.futures import Future

LONGEST_PASTE = 20_000
TALLEST_TRAY = 120
ROOM_FOR_WORDS = 620
ROOM_FOR_THE_AGENT = 470
ROOM_FOR_THE_MODEL = 260
ROOM_FOR_THE_MICROPHONE = 200
NARROWEST = 330


class Composer(QFrame):
    model_needed = Signal()
    edited = Signal()
    """The text or the attachments."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._bridge = session.bridge
        self._readings: dict[str, Future[None]] = {}
        self.chips: dict[str, Chip] = {}
        self.editor = Editor(self.attach_from)
        self.editor.submitted.connect(self._send)
        self.editor.textChanged.connect(self._refresh)
        self.editor.textChanged.connect(self.edited)
        self.slash = SlashList(session, self.editor)
        self.dictation = Dictation(self._bridge, self)
        self.dictation.heard.connect(self._insert_heard)
        self.dictation.changed.connect(self._show_dictation)
        self._microphone = icon_button("microphone", self.tr("Dictate"), self.dictation.toggle)
        self._listening = ElidedLabel(role="success")
        self._listening.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._chip_layout = FlowLayout()
        self._tray = QScrollArea(widgetResizable=True)
        self._tray.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._tray.setWidget(frame(self._chip_layout))
        self.check_button = button(
            self.tr("Check against sources"), self.offer_drafts, "quiet", "shield"
        )
        set_tip(
            self.check_button,
            self.tr("Hold one of these files, such as a memo, against the others."),
        )

        attach = icon_button("attach", self.tr("Attach"))
        attach.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        attach.setMenu(QMenu(attach))
        attach.menu().addAction(icon("file"), self.tr("Files…"), lambda: self.pick_files())
        attach.menu().addAction(icon("folder"), self.tr("Folder…"), self.pick_folder)
        attach.menu().addAction(icon("server"), self.tr("From an MCP server…"), self.pick_resource)
        self.local_only = button(self.tr("Keep on this computer"), role="quiet", icon_name="lock")
        self.local_only.setAccessibleName(self.local_only.text())
        self.local_only.setCheckable(True)
        self.local_only.clicked.connect(session.set_local_only)
        set_tip(
            self.local_only, self.tr("Use only local models in this chat, and nothing on the web.")
        )
        self.model_picker = ModelPicker(session)
        self.send_button = icon_button("send", self.tr("Send"), self._send_or_stop)
        self.send_button.setProperty("role", "primary")
        self.edited.connect(ReadAhead(session, self._without_question, self).edited)

        self.controls = row(attach, self.local_only, spacing=4)
        self.controls.addWidget(self._listening, 1)
        self.agent_picker = AgentPicker(session)
        for control in (self.agent_picker, self.model_picker, self._microphone, self.send_button):
            self.controls.addWidget(control)
        self.setLayout(
            column(
                self._tray,
                row(self.check_button, STRETCH),
                self.slash,
                self.editor,
                self.controls,
                spacing=4,
                margins=(12, 12, 12, 8),
            )
        )
        self.setMinimumWidth(NARROWEST)
        self.setProperty("role", "composer")
        self.setFocusProxy(self.editor)
        session.changed.connect(self._refresh)
        session.switched.connect(self.dictation.cancel)
        self._refresh()

    @property
    def options(self) -> RunOptions:
        choice, agent = self.model_picker.choice, self.agent_picker.chosen
        return choice.options(agent) if choice else RunOptions(tier="strong", agent=agent)

    def pick_files(self, title: str = "") -> bool:
        chosen = choose_files(self, title or self.tr("Attach files"))
        self.attach(map(Path, chosen))
        return bool(chosen)

    def offer_drafts(self) -> None:
        """Which of the attachments is to be checked against the others."""
        menu = popup_menu(self)
        for path in self.chips:
            if not Path(unescaped(path)).is_dir():
                text = self.tr("Check {0} against the others").format(literal(Path(path).name))
                menu.addAction(text, partial(self.check, path))
        menu.popup(below(self.check_button))

    def check(self, draft: str) -> None:
        files, text = (
            tuple(self.chips),
            self.tr("Check {0} against its sources.").format(Path(draft).name),
        )
        for path in files:
            self._remove_chip(path, stop_reading=False)
        self._session.send(text, files, self.options, lambda: self.put_back("", files), draft=draft)

    def ask_every_file(self, so_far: Extraction) -> None:
        from desktop.tables.questions import AskEveryFileDialog

        def ask(extraction: Extraction) -> None:
            attached = [path for path in extraction.paths if path in self.chips]
            for path in attached:
                self._remove_chip(path, stop_reading=False)
            self._session.send(
                extraction.title,
                options=self.options,
                on_refused=lambda: self.put_back("", attached),
                extraction=extraction,
            )

        if self.model_picker.has_none:
            self.model_needed.emit()
            return
        dialog = AskEveryFileDialog(so_far, self)
        dialog.asked.connect(ask)
        dialog.open()

    def pick_folder(self) -> None:
        if folder := choose_folder(self, self.tr("Attach a folder")):
            self.attach([Path(folder)])

    def pick_resource(self) -> None:
        from desktop.chat.server_offers import ResourceDialog

        dialog = ResourceDialog(self._session, self)
        dialog.saved.connect(lambda path: self.attach([path]))
        dialog.show()

    def attach(self, paths: Iterable[Path]) -> None:
        for path in map(escaped, map(os.path.abspath, paths)):
            if path not in self.chips:
                self._add_chip(path)
        self._refresh()
        self.editor.setFocus()
        self.edited.emit()

    def put_back(self, text: str, files: Iterable[str] = ()) -> None:
        """Before whatever has been typed since."""
        typed = self.editor.toPlainText()
        self.editor.setPlainText(f"{text}\n{typed}" if text and typed else text or typed)
        self.editor.moveCursor(QTextCursor.MoveOperation.End)
        for path in files:
            if path not in self.chips:
                self._add_chip(path)
        self._refresh()
        self.edited.emit()

    def clear(self) -> None:
        """Files go on being read, for the run or for when their draft is shown again."""
        self.editor.clear()
        for path in list(self.chips):
            self._remove_chip(path, stop_reading=False)

    def resizeEvent(self, event: QResizeEvent) -> None:
        narrow = self.width() < theme().scaled(ROOM_FOR_WORDS)
        self.local_only.setText("" if narrow else self.local_only.accessibleName())
        self.agent_picker.set_narrow(self.width() < theme().scaled(ROOM_FOR_THE_AGENT))
        self._microphone.setVisible(self.width() >= theme().scaled(ROOM_FOR_THE_MICROPHONE))
        self.model_picker.set_narrow(self.width() < theme().scaled(ROOM_FOR_THE_MODEL))
        self._refresh()

    def _without_question(self) -> RunSpec | None:
        is_begun = self.chips or not self.editor.document().isEmpty()
        return RunSpec(files=tuple(self.chips), options=self.options) if is_begun else None

    def attach_from(self, data: QMimeData) -> bool:
        """Take files, a picture or a very long text. Says whether there was any."""
        if files := [_dropped_path(url) for url in data.urls() if url.isLocalFile()]:
            self.attach(files)
        elif holds_attachments(data):
            self._attach_pasted("png", QImage(data.imageData()))
        elif len(data.text()) > LONGEST_PASTE:
            self._attach_pasted("txt", data.text())
        else:
            return False
        return True

    def take_drop(self, event: QDropEvent) -> None:
        self.attach_from(event.mimeData())
        # Never the proposed action: told that it was a move, a file manager deletes the original.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def _attach_pasted(self, suffix: str, content: QImage | str) -> None:
        def as_bytes() -> bytes:
            if isinstance(content, str):
                return self._bridge.redact(content).encode(errors="replace")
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
        chip.show_thumbnail(self._bridge)
        if Path(unescaped(path)).is_dir():
            blank = Extraction(paths=(path,), columns=())
            chip.add_button(self.tr("Ask every file…"), lambda: self.ask_every_file(blank))
        chip.encoding_chosen.connect(lambda encoding: self._read(chip, encoding))
        self._read(chip)

    def _read(self, chip: Chip, encoding: str | None = None) -> None:
        path, progress = Path(unescaped(chip.path)), self._bridge.relay(chip, chip.show_state)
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
        self.edited.emit()

    def _insert_heard(self, text: str) -> None:
        cursor = self.editor.textCursor()
        apart = cursor.atBlockStart() or cursor.block().text().endswith(" ")
        self.editor.insertPlainText(text if apart else f" {text}")
        self.editor.setFocus()

    def _show_dictation(self) -> None:
        look = {
            "off": ("microphone", self.tr("Dictate"), "muted"),
            "listening": ("stop", self.tr("Finish dictating"), "danger"),
            "transcribing": ("close", self.tr("Cancel dictation"), "muted"),
        }
        relabel(self._microphone, *look[self.dictation.state])
        self._listening.setText(self.dictation.status)

    @property
    def _would_stop(self) -> bool:
        return self._session.running and self.editor.document().isEmpty()

    def _send_or_stop(self) -> None:
        if self._would_stop:
            self._session.stop()
        else:
            self._send()

    def _send(self) -> None:
        text, files = self.editor.toPlainText().strip(), tuple(self.chips)
        if self._session.running:
            if text and self._session.chat_id:  # files wait here for the next question
                self.editor.clear()
                self._session.steer(text, self.options)
            return
        if not (text or files):
            return
        if self.model_picker.has_none:
            self.model_needed.emit()
            return
        self.clear()
        self._session.send(text, files, self.options, lambda: self.put_back(text, files))

    def _refresh(self) -> None:
        running = self._session.running
        look = ("stop", self.tr("Stop")) if self._would_stop else ("send", self.tr("Send"))
        relabel(self.send_button, *look, "on_accent")
        self.editor.setPlaceholderText(
            self.tr("Add something for the next step") if running else self.tr("Ask, or drop files")
        )
        self.send_button.setEnabled(
            running or bool(self.chips) or not self.editor.document().isEmpty()
        )
        self.local_only.setChecked(self._session.local_only)
        self.local_only.setIcon(icon("lock", "accent" if self._session.local_only else "muted"))
        # A run keeps the rules that it began with.
        self.local_only.setEnabled(not (running or self._session.kept_by_project))
        self._tray.setVisible(bool(self.chips))
        self.check_button.setVisible(len(self.chips) > 1 and not running)
        height = self._chip_layout.heightForWidth(max(self.width() - 24, 300))
        self._tray.setFixedHeight(min(height, theme().scaled(TALLEST_TRAY)))


def _dropped_path(url: QUrl) -> Path:
    """Qt replaces the bytes of a name that is not UTF-8, but the address still has them."""
    if "\ufffd" in url.toLocalFile() and os.name != "nt":
        encoded = url.path(QUrl.ComponentFormattingOption.FullyEncoded)
        return Path(unquote(encoded, errors="surrogateescape"))
    return Path(url.toLocalFile())
