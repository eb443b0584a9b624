"""An attachment, with how far it has been read."""

from collections.abc import Callable, Sequence
from pathlib import Path, PurePath

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QLabel, QWidgetAction

from agent_core.documents.decoding import ENCODINGS
from agent_core.file_names import unescaped
from agent_core.workers.threads import in_thread
from desktop.bridge import Bridge
from desktop.chat.pictures import PICTURES, decoded
from desktop.clickable import Clickable
from desktop.theme import theme
from desktop.widgets import (
    ElidedLabel,
    Glyph,
    below,
    button,
    column,
    icon_button,
    label,
    popup_menu,
    row,
    set_role,
    set_tip,
)

WIDEST = 280
THUMBNAIL = 32
NOTICE_WIDTH = 380
MOST_NOTICES = 8
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")


class Chip(Clickable):
    removed = Signal()
    encoding_chosen = Signal(str)

    def __init__(self, path: str, *, removable: bool = False) -> None:
        super().__init__()
        self.path = path
        name = PurePath(path).name or path
        self._glyph = Glyph("table" if name.lower().endswith(_TABLES) else "file", "accent", 22)
        self.state = ElidedLabel(role="small")
        text = column(ElidedLabel(name, middle=True), self.state, spacing=0)
        self._notices: Sequence[str] = ()
        self._encoding = ""
        self.details = icon_button("info", self.tr("How {0} was read").format(name), self._open)
        self.details.hide()
        self.is_pending = True
        self.thumbnail = QLabel()
        self.thumbnail.hide()
        layout = row(
            self._glyph,
            self.thumbnail,
            text,
            self.details,
            margins=(8, 6, 4 if removable else 12, 6),
        )
        self._layout = layout
        if removable:
            layout.addWidget(
                icon_button("close", self.tr("Remove {0}").format(name), self.removed.emit)
            )
        self.setLayout(layout)
        self.setProperty("role", "chip")
        self.setMaximumWidth(theme().scaled(WIDEST))
        self.setAccessibleName(name)
        self.show_state(self.tr("Reading…"))

    def open_with(self, act: Callable[[], object]) -> None:
        self.clicked.connect(act)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def show_thumbnail(self, bridge: Bridge) -> None:
        if (path := Path(unescaped(self.path))).suffix.lower() in PICTURES:
            bridge.call(lambda _: in_thread(decoded, path), self, self._show_picture)

    def _show_picture(self, image: QImage) -> None:
        if not image.isNull():
            ratio = self.devicePixelRatioF()
            side = round(theme().scaled(THUMBNAIL) * ratio)
            small = image.scaled(
                side,
                side,
                Qt.AspectRatioMode.KeepAspectRatio,
                Qt.TransformationMode.SmoothTransformation,
            )
            small.setDevicePixelRatio(ratio)
            self.thumbnail.setPixmap(QPixmap.fromImage(small))
            self.thumbnail.show()
            self._glyph.hide()

    def add_button(self, text: str, on_click: Callable[[], object]) -> None:
        added = button(text, on_click, "link")
        self._layout.insertWidget(self._layout.indexOf(self.details), added)
        self.setMaximumWidth(theme().scaled(WIDEST) + added.sizeHint().width())

    def show_state(self, label: str, fraction: float | None = None) -> None:
        if label.lower() == "folder":
            self._glyph.change("folder", "accent")
        self.state.setText(label)
        set_tip(self, f"{self.path}\n{label}")

    def show_result(self, summary: str, notices: Sequence[str] = (), encoding: str = "") -> None:
        """With an `encoding`, the user is offered the others."""
        self._notices, self._encoding, self.is_pending = notices, encoding, False
        count = self.tr("1 notice") if len(notices) == 1 else self.tr("{0} notices")
        self.show_state(f"{summary} · {count.format(len(notices))}" if notices else summary)
        set_tip(self, "\n".join([self.path, summary, *notices[:MOST_NOTICES]]))
        self.details.setVisible(bool(notices) or encoding not in ("", "utf-8"))

    def show_locked(self) -> None:
        self._glyph.change("lock", "accent")
        self.show_state(self.tr("Asks for its password when sent"))

    def show_failure(self, reason: str) -> None:
        self.is_pending = False
        self._glyph.change("alert", "danger")
        set_role(self.state, "danger")
        self.show_state(reason)
        self.state.setText(reason.removeprefix(PurePath(self.path).name).strip())

    def _open(self) -> None:
        menu = popup_menu(self)
        if self._notices:
            shown = list(self._notices[:MOST_NOTICES])
            if rest := len(self._notices) - len(shown):
                shown.append(self.tr("And {0} more.").format(rest))
            text = label("\n\n".join(shown), wrap=True)
            text.setContentsMargins(12, 8, 12, 8)
            text.setFixedSize(NOTICE_WIDTH, text.heightForWidth(NOTICE_WIDTH))
            notices = QWidgetAction(menu)
            notices.setDefaultWidget(text)
            menu.addAction(notices)
            menu.addSeparator()
        if self._encoding:
            choices = menu.addMenu(self.tr("Encoding: {0}").format(self._encoding))
            for encoding, name in ENCODINGS.items():
                choice = choices.addAction(f"{name}\t{encoding}")
                choice.setCheckable(True)
                choice.setChecked(encoding == self._encoding)
                choice.triggered.connect(lambda _=False, e=encoding: self.encoding_chosen.emit(e))
        menu.popup(below(self))
