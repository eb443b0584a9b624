"""Light and dark from one set of tokens, and icons that follow them."""

import json
import re
from functools import cache
from string import Template

from PySide6.QtCore import QByteArray, QObject, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from agent_core.assets import asset, asset_text

TEXT_PIXELS = 14
TEXT_SIZES = (80, 90, 100, 110, 125, 150, 175, 200)
MONOSPACE = ("SF Mono", "Menlo", "Cascadia Mono", "Consolas", "DejaVu Sans Mono", "monospace")

_FONT_SIZE = re.compile(r"(?<=font-size: )\d+(?=px)")
# A unit of our own in the style sheets: pixels that grow with the text.
_SCALED = re.compile(r"\b(\d+)sp\b")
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
        self._look = ("", 0)
        self._sheets: dict[str, str] = {}
        self.text_size = 100
        """In percent."""
        application.setStyle("Fusion")
        self._font = application.font()
        self._font.setFamilies(["Inter", self._font.family()])
        application.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    @property
    def choices(self) -> dict[str, str]:
        return {
            "system": self.tr("Follow the system"),
            "light": self.tr("Light"),
            "dark": self.tr("Dark"),
        }

    def choose(self, choice: str, text_size: int = 100) -> None:
        changed, self._choice, self.text_size = choice != self._choice, choice, text_size
        if changed:  # for the title bar and the system's dialogs
            scheme = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}.get(choice)
            self._application.styleHints().setColorScheme(scheme or Qt.ColorScheme.Unknown)
        self._apply()

    def scaled(self, pixels: int) -> int:
        """A size that grows with the text."""
        return round(pixels * self.text_size / 100)

    def color(self, token: str) -> QColor:
        return QColor(self.tokens[token])

    def filled(self, sheet: str) -> str:
        """A style sheet of `resources/themes` with the tokens filled in and its text scaled."""
        if sheet in self._sheets:
            return self._sheets[sheet]
        monospace = ", ".join(f"'{family}'" for family in MONOSPACE)
        more = {"icons": asset("icons").as_posix(), "monospace": monospace, "name": self._look[0]}
        text = Template(asset_text(f"themes/{sheet}")).substitute(self.tokens, **more)
        text = _SCALED.sub(lambda size: f"{self.scaled(int(size[1]))}px", text)
        self._sheets[sheet] = _FONT_SIZE.sub(lambda size: str(self.scaled(int(size[0]))), text)
        return self._sheets[sheet]

    def _apply(self) -> None:
        system_dark = self._application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        name = self._choice if self._choice != "system" else "dark" if system_dark else "light"
        if self._look == (name, self.text_size):
            return
        self._look, self._sheets = (name, self.text_size), {}
        self.tokens = json.loads(asset_text(f"themes/{name}.json"))
        self._font.setPixelSize(self.scaled(TEXT_PIXELS))
        self._application.setFont(self._font)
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
    font.setPixelSize(theme().scaled(TEXT_PIXELS - 2))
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
        token = "outline" if mode == QIcon.Mode.Disabled and self._token == "muted" else self._token
        return _drawn(self._name, theme().tokens[token], size.width(), size.height())

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        size = rect.size() * painter.device().devicePixelRatioF()
        painter.drawPixmap(rect, self.pixmap(size, mode, state))

    def clone(self) -> QIconEngine:
        return _TintedIcon(self._name, self._token)


@cache
def _drawn(name: str, color: str, width: int, height: int) -> QPixmap:
    """Square, at the left: Qt has no other way to put room between a button's icon and text."""
    drawing = asset_text(f"icons/{name}.svg").replace("currentColor", color)
    if (side := min(width, height)) <= 0:
        return QPixmap()
    pixmap = QPixmap(width, height)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(drawing.encode())).render(painter, QRectF(0, 0, side, side))
    return pixmap
