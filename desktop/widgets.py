"""Small parts that every view is made of. Text given to them stays text."""

import html
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QHideEvent, QKeyEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from desktop.formats import plain
from desktop.theme import icon, monospace_font, theme

CONFIRMED_MS = 1500
SPINNER_MS = 80
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
STRETCH = None
"""Put this among a row's or a column's parts to take up the spare room."""

W = TypeVar("W", bound=QWidget)
Part = QWidget | QLayout | None
Margins = int | tuple[int, int, int, int]


def row(*parts: Part, spacing: int = 8, margins: Margins = 0) -> QHBoxLayout:
    layout = QHBoxLayout()
    _fill(layout, parts, spacing, margins)
    return layout


def column(*parts: Part, spacing: int = 8, margins: Margins = 0) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, parts, spacing, margins)
    return layout


def frame(layout: QLayout, role: str = "") -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            discard(widget)


def discard(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


def bring_forward(window: QWidget) -> None:
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.show()
    window.raise_()
    window.activateWindow()


def set_role(widget: QWidget, role: str) -> None:
    """Roles are styled in `resources/themes/widgets.qss`."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def set_tip(widget: QWidget | QAction, text: str) -> None:
    widget.setToolTip(as_tip(text))


def as_tip(text: str) -> str:
    """Tooltips render HTML, and have no switch against it."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def confirm(clicked: QToolButton, icon_name: str) -> None:
    """Show a tick for a moment, where a click has no other effect to be seen."""
    clicked.setIcon(icon("check", "accent"))
    QTimer.singleShot(CONFIRMED_MS, clicked, lambda: clicked.setIcon(icon(icon_name)))


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("role", role)
    if wrap:
        made.setWordWrap(True)
        made.setMinimumWidth(1)  # or a long path would hold the window open
        made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return made


class Button(QPushButton):
    """Enter presses it. The style sheet sizes its icon, and goes by this name."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(literal(text))
        self.setProperty("role", role)
        self.setAutoDefault(False)
        _clickable(self)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ENTER:
            _press(self, event)
        else:
            super().keyPressEvent(event)


class IconButton(QToolButton):
    """As `Button`."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ENTER:
            _press(self, event)
        else:
            super().keyPressEvent(event)


def _press(pressed: QPushButton | QToolButton, event: QKeyEvent) -> None:
    if event.isAutoRepeat():  # a held key must not answer the next card too
        return
    if pressed.menu():
        pressed.showMenu()
    else:
        pressed.click()


def button(
    text: str, on_click: Callable[[], object] | None = None, role: str = "", icon_name: str = ""
) -> QPushButton:
    made = Button(text, role)
    if icon_name:
        made.setIcon(icon(icon_name))
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def icon_button(
    icon_name: str, name: str, on_click: Callable[[], object] | None = None
) -> QToolButton:
    made = IconButton()
    relabel(made, icon_name, name)
    _clickable(made)
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def relabel(made: QToolButton, icon_name: str, name: str, token: str = "muted") -> None:
    made.setIcon(icon(icon_name, token))
    made.setAccessibleName(name)
    set_tip(made, name)


def popup_menu(parent: QWidget) -> QMenu:
    """It is deleted when it closes."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def below(widget: QWidget) -> QPoint:
    return widget.mapToGlobal(widget.rect().bottomLeft())


def named(widget: W, name: str) -> W:
    """For screen readers."""
    widget.setAccessibleName(name)
    return widget


def ignore_wheel(within: QWidget) -> None:
    """The wheel scrolls the page, and changes no box that happens to pass under the pointer."""
    guard = within.findChild(
        _WheelGuard, options=Qt.FindChildOption.FindDirectChildrenOnly
    ) or _WheelGuard(within)
    for box in (*within.findChildren(QComboBox), *within.findChildren(QAbstractSpinBox)):
        box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        box.installEventFilter(guard)


class _WheelGuard(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Wheel:
            return False
        event.ignore()  # so that it goes on to the parent
        return True


def literal(text: str) -> str:
    """For buttons and menus, where & marks a shortcut."""
    return text.replace("&", "&&")


def code_box(text: str = "", most_lines: int | None = None) -> QPlainTextEdit:
    box = QPlainTextEdit()
    box.setPlainText(text)
    box.setReadOnly(True)
    box.setProperty("role", "code")
    box.setFont(monospace_font())
    if most_lines:
        fit_lines(box, most_lines)
    return box


def fit_lines(box: QPlainTextEdit, most: int) -> None:
    lines = sum(1 + len(line) // 60 for line in box.toPlainText().split("\n")[:most])
    box.setFixedHeight(min(lines, most) * box.fontMetrics().lineSpacing() + 24)


class Glyph(QWidget):
    """An icon that is not a button."""

    def __init__(self, name: str, token: str = "muted", size: int = 18) -> None:
        super().__init__()
        self._icon = icon(name, token)
        self._size = size
        self._fit()
        theme().changed.connect(self._fit)

    def _fit(self) -> None:
        self.setFixedSize(theme().scaled(self._size), theme().scaled(self._size))

    def change(self, name: str, token: str = "muted") -> None:
        self._icon = icon(name, token)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class Spinner(Glyph):
    """It turns only while it is on screen."""

    def __init__(self) -> None:
        super().__init__("working", "accent", 14)
        self._angle = 0
        self._timer = QTimer(self, interval=SPINNER_MS)
        self._timer.timeout.connect(self._turn)

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            centre = self.rect().toRectF().center()
            painter.translate(centre)
            painter.rotate(self._angle)
            painter.translate(-centre)
            self._icon.paint(painter, self.rect())

    def _turn(self) -> None:
        self._angle = (self._angle + 30) % 360
        self.update()


class ElidedLabel(QLabel):
    """One line that gives way when there is no room."""

    def __init__(self, text: str = "", role: str = "", *, middle: bool = False) -> None:
        super().__init__()
        self._mode = Qt.TextElideMode.ElideMiddle if middle else Qt.TextElideMode.ElideRight
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.split()))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), self._mode, self.width() + 1)
        with QPainter(self) as painter:
            painter.setPen(self.palette().color(self.foregroundRole()))
            painter.drawText(self.rect(), self.alignment() | Qt.TextFlag.TextSingleLine, text)


class LineButton(Button):
    """An icon, and a line of text that is elided where a button's own would be cut off."""

    def __init__(self, glyph: Glyph, text: str = "") -> None:
        super().__init__(role="quiet")
        self.glyph, self.line = glyph, ElidedLabel(text, "muted")
        self.line.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setLayout(row(glyph, self.line, spacing=6, margins=(0, 0, 8, 0)))


class Disclosure(LineButton):
    """A summary that opens and closes its details, which are the caller's to show."""

    def __init__(self, on_toggle: Callable[[], object]) -> None:
        super().__init__(Glyph("chevron-right", size=14))
        self.is_open = False
        self.clicked.connect(self._toggle)
        self.clicked.connect(lambda: on_toggle())

    def _toggle(self) -> None:
        self.is_open = not self.is_open
        self.glyph.change("chevron-down" if self.is_open else "chevron-right")


class Status(QWidget):
    """A line that says how something is going, with a bar while that can be measured."""

    def __init__(self) -> None:
        super().__init__()
        self.label = label(role="small", wrap=True)
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._spinner = Spinner()
        line = row(self._spinner, self.label, spacing=6)
        line.setStretch(1, 1)
        self.setLayout(column(line, self._bar, spacing=4))
        self.hide()

    def say(self, text: str, role: str = "small", fraction: float | None = None) -> None:
        self.label.setText(text)
        set_role(self.label, role)
        self._spinner.hide()
        self._bar.setVisible(fraction is not None)
        self._bar.setValue(int((fraction or 0) * 1000))
        self.setVisible(bool(text))

    def progress(self, label: str, fraction: float | None = None) -> None:
        self.say(label, fraction=fraction)
        self._spinner.setVisible(fraction is None)

    def failed(self, error: Exception) -> None:
        self.say(plain(str(error)), "danger")


def _clickable(made: QPushButton | QToolButton) -> None:
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)


def _fill(layout: QBoxLayout, parts: tuple[Part, ...], spacing: int, margins: Margins) -> None:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
