"""A file that was made for the user: to look at, open, save or drag out."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, QSize, Qt, QUrl, Signal
from PySide6.QtGui import (
    QDesktopServices,
    QDrag,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QApplication, QFrame, QHBoxLayout, QSizePolicy, QWidget

from agent_core.changes.moving import copy_bytes
from agent_core.config.atomic import replacing
from agent_core.events import Citation, FileProduced
from agent_core.safety.scratch import safe_name, unused_path
from agent_core.workers.threads import in_thread
from desktop.bridge import Bridge
from desktop.chat.checks import ChecksView
from desktop.chat.pictures import PICTURES, decoded
from desktop.file_dialogs import choose_where
from desktop.formats import file_size
from desktop.session import Session
from desktop.widgets import (
    ElidedLabel,
    Glyph,
    Status,
    button,
    column,
    label,
    row,
    set_role,
    set_tip,
)

TABLES = (".csv", ".tsv", ".xlsx", ".ods")
# A model chose the name, and opening any other kind of file might run it.
DOCUMENTS = (*PICTURES, *TABLES, ".docx", ".odt", ".pptx", ".pdf", ".txt", ".md", ".json", ".html")
VIEWED = (*DOCUMENTS, ".xlsm")
TALLEST = 420


class FileCard(QFrame):
    view_requested = Signal(Citation)

    def __init__(self, event: FileProduced, bridge: Bridge) -> None:
        super().__init__()
        self.path = Path(event.path)
        self._bridge = bridge
        self._pressed_at: QPoint | None = None
        suffix = self.path.suffix.lower()
        self.state = ElidedLabel(file_size(event.size), "small")
        self._buttons = [
            button(self.tr("Open") if suffix in DOCUMENTS else self.tr("Show folder"), self._open),
            button(self.tr("Save as…"), self._save),
        ]
        if suffix in VIEWED:
            self._buttons.insert(0, button(self.tr("View"), self._view, "quiet"))
        glyph = Glyph("table" if suffix in (*TABLES, ".xlsm") else "file", "accent", 24)
        words = column(ElidedLabel(self.path.name, middle=True), self.state, spacing=0)
        line = row(glyph, words, *self._buttons)
        line.setStretch(1, 1)
        self.picture = Picture()
        self.warnings = [label(text, wrap=True) for text in event.warnings]
        warned = (_warning(text) for text in self.warnings)
        self.checks = ChecksView(quoting=True)
        self.checks.citation_clicked.connect(self.view_requested)
        self.setLayout(column(self.picture, line, *warned, self.checks, margins=(12, 10, 12, 10)))
        self.setProperty("role", "card")
        self.setAccessibleName(self.path.name)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        set_tip(self, self.tr("Drag it to a folder, or into another program"))
        if self.refresh() and suffix in PICTURES:
            path = self.path
            bridge.call(lambda _: in_thread(decoded, path), self, self.picture.show_image)

    def refresh(self) -> bool:
        """Whether the file is still there."""
        there = self.path.is_file()
        for one in self._buttons:
            one.setEnabled(there)
        if not there:
            self._say(self.tr("Moved or deleted"))
        return there

    def mousePressEvent(self, event: QMouseEvent) -> None:
        left = event.button() == Qt.MouseButton.LeftButton
        self._pressed_at = event.position().toPoint() if left else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            return
        moved = (event.position().toPoint() - self._pressed_at).manhattanLength()
        if moved >= QApplication.startDragDistance() and self.refresh():
            self._pressed_at = None
            data, drag = QMimeData(), QDrag(self)
            data.setUrls([QUrl.fromLocalFile(self.path)])
            drag.setMimeData(data)
            drag.setPixmap(
                self.grab().scaledToWidth(240, Qt.TransformationMode.SmoothTransformation)
            )
            drag.exec(Qt.DropAction.CopyAction)  # a move would take it out of the chat

    def _view(self) -> None:
        if self.refresh():
            path = self.path
            self._bridge.call(
                lambda runtime: runtime.viewer.citation_of(path),
                self,
                self.view_requested.emit,
                lambda error: self._say(str(error), "danger"),
            )

    def _open(self) -> None:
        target = self.path if self.path.suffix.lower() in DOCUMENTS else self.path.parent
        if self.refresh() and not QDesktopServices.openUrl(QUrl.fromLocalFile(target)):
            self._say(self.tr("No program opens this kind of file. Save it instead."), "danger")

    def _save(self) -> None:
        if not self.refresh():
            return
        source = self.path
        chosen, _ = choose_where(self, "", source.name)
        if chosen:
            self._bridge.call(
                lambda _: in_thread(_copy, source, Path(chosen)),
                self,
                lambda _: self._say(self.tr("Saved as {0}").format(chosen), "success"),
                lambda error: self._say(str(error), "danger"),
            )

    def _say(self, text: str, role: str = "small") -> None:
        self.state.setText(text)
        set_role(self.state, role)


class Picture(QWidget):
    """As large as there is room for, in its own proportions."""

    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.hide()

    def show_image(self, image: QImage) -> None:
        self.image = image
        self.setVisible(not image.isNull())

    def heightForWidth(self, width: int) -> int:
        return self._fitted(width).height()

    def paintEvent(self, event: QPaintEvent) -> None:
        size, ratio = self._fitted(self.width()), self.devicePixelRatioF()
        smooth = Qt.TransformationMode.SmoothTransformation
        image = self.image.scaled(size * ratio, Qt.AspectRatioMode.KeepAspectRatio, smooth)
        image.setDevicePixelRatio(ratio)
        with QPainter(self) as painter:
            painter.drawImage((self.width() - size.width()) // 2, 0, image)

    def _fitted(self, width: int) -> QSize:
        room = QSize(width, TALLEST).boundedTo(self.image.size())
        return self.image.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio)


def save_answer(session: Session, run: str, status: Status) -> None:
    """Ask where, write the run's answer as a document, and say how that went."""
    kinds = {status.tr("Word document (*.docx)"): ".docx", status.tr("PDF (*.pdf)"): ".pdf"}
    name = safe_name(f"{session.title or status.tr('Answer')}.docx")
    chosen, kind = choose_where(status, "", name, ";;".join(kinds))
    if not chosen:
        return
    chat, target = session.chat_id or "", Path(chosen)
    if target.suffix.lower() not in kinds.values():  # the dialog has not asked about this name
        target = unused_path(target.parent, target.name + kinds.get(kind, ".docx"))
    status.say(status.tr("Saving…"))
    session.bridge.call(
        lambda runtime: runtime.transfers.save_answer(chat, run, target),
        status,
        lambda _: status.say(status.tr("Saved as {0}").format(target), "success"),
        status.failed,
    )


def _warning(text: QWidget) -> QHBoxLayout:
    line = row(margins=(4, 0, 0, 0), spacing=12)
    line.addWidget(Glyph("alert", "warning", 16), alignment=Qt.AlignmentFlag.AlignTop)
    line.addWidget(text, 1)
    return line


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as draft:
        copy_bytes(source, draft)
