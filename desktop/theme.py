"""Light and dark from one set of tokens, and icons that follow them."""

import json
from functools import cache
from string import Template

from PySide6.QtCore import QByteArray, QObject, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from agent_core.assets import asset, asset_text

TEXT_PIXELS = 14
MONOSPACE = ("SF Mono", "Menlo", "Cascadia Mono", "Consolas", "DejaVu Sans Mono", "monospace")

_PALETTE = {
    QPalette.ColorRole.Window: "background",
    QPalette.ColorRole.Base: "raised",
    QPalette.ColorRole.AlternateBase: "fill",
    QPalette.ColorRole.Button: "raised",
    QPalette.ColorRole.WindowText: "text",
    QPalette.ColorRole.Text: "text",
    QPalette.ColorRole.ButtonText: "text",
    QPalette.ColorRole.PlaceholderText: "muted",
    QPalette.ColorRole.Highlight: "accent",
    QPalette.ColorRole.HighlightedText: "on_accent",
    QPalette.ColorRole.Accent: "accent",
    QPalette.ColorRole.Link: "accent",
}


class Theme(QObject):
    """Like the palette that it sets, there is one for the application: `theme()`."""

    changed = Signal()

    def __init__(self, application: QApplication) -> None:
        super().__init__(application)
        self.tokens: dict[str, str] = {}
        self._application = application
        self._choice = "system"
        self._name = ""
        application.setStyle("Fusion")
        font = application.font()
        font.setFamilies(["Inter", font.family()])
        font.setPixelSize(TEXT_PIXELS)
        application.setFont(font)
        application.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def choose(self, choice: str) -> None:
        """One of system, light and dark."""
        self._choice = choice
        self._apply()

    def color(self, token: str) -> QColor:
        return QColor(self.tokens[token])

    def filled(self, sheet: str) -> str:
        """A style sheet of `resources/themes` with the tokens filled in."""
        monospace = ", ".join(f"'{family}'" for family in MONOSPACE)
        more = {"icons": asset("icons").as_posix(), "monospace": monospace}
        return Template(asset_text(f"themes/{sheet}")).substitute(self.tokens, **more)

    def _apply(self) -> None:
        system_dark = self._application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        name = self._choice if self._choice != "system" else "dark" if system_dark else "light"
        if name == self._name:
            return
        self._name, self.tokens = name, json.loads(asset_text(f"themes/{name}.json"))
        palette = QPalette(self.color("raised"), self.color("background"))
        for role, token in _PALETTE.items():
            palette.setColor(role, self.color(token))
        self._application.setPalette(palette)
        self._application.setStyleSheet(self.filled("widgets.qss"))
        self.changed.emit()


@cache
def theme() -> Theme:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    return Theme(application)


def monospace_font() -> QFont:
    font = QFont(list(MONOSPACE))
    font.setPixelSize(TEXT_PIXELS - 2)
    return font


@cache
def icon(name: str, token: str = "muted") -> QIcon:
    """`resources/icons/NAME.svg`, in whatever colour `token` has when it is drawn."""
    return QIcon(_TintedIcon(name, token))


class _TintedIcon(QIconEngine):
    def __init__(self, name: str, token: str) -> None:
        super().__init__()
        self._name, self._token = name, token

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        return _drawn(self._name, theme().tokens[self._token], min(size.width(), size.height()))

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        size = rect.size() * painter.device().devicePixelRatioF()
        painter.drawPixmap(rect, self.pixmap(size, mode, state))

    def clone(self) -> QIconEngine:
        return _TintedIcon(self._name, self._token)


@cache
def _drawn(name: str, color: str, pixels: int) -> QPixmap:
    drawing = asset_text(f"icons/{name}.svg").replace("currentColor", color)
    pixmap = QPixmap(pixels, pixels)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(drawing.encode())).render(painter)
    return pixmap
