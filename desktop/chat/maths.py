"""Pictures of formulas. Until one is typeset, and if it can't be, its TeX stands in for it."""

import math
from collections import OrderedDict

from PySide6.QtCore import QByteArray, QObject, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetricsF, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from desktop.bridge import Bridge
from desktop.chat.markdown import formula_at
from desktop.theme import monospace_font, theme

MOST_KEPT = 500
WIDEST_SOURCE = 700
LARGEST_SIDE = 4000


class Formulas(QObject):
    typeset = Signal(str)
    """`picture` has a better one for this address now."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._bridge = bridge
        self._drawings: OrderedDict[str, str | None] = OrderedDict()

    @classmethod
    def of(cls, bridge: Bridge) -> "Formulas":
        return bridge.findChild(cls) or cls(bridge)

    def picture(self, address: str, pixel_ratio: float) -> QImage:
        tex, display = formula_at(address)
        if address not in self._drawings:
            self._drawings[address] = None
            self._bridge.call(
                lambda runtime: runtime.typeset(tex, display),
                self,
                lambda drawing: self._keep(address, drawing),
                on_error=lambda _: None,
            )
        if drawing := self._drawings[address]:
            return _drawn(drawing, display, pixel_ratio)
        return _written(tex, pixel_ratio)

    def _keep(self, address: str, drawing: str | None) -> None:
        self._drawings[address] = drawing
        if drawing:
            self.typeset.emit(address)
        while len(self._drawings) > MOST_KEPT:
            self._drawings.popitem(last=False)


def _drawn(drawing: str, display: bool, pixel_ratio: float) -> QImage:
    svg = QSvgRenderer(QByteArray(drawing.replace("currentColor", theme().tokens["text"]).encode()))
    scale, box = theme().text_size / 100, svg.viewBoxF()
    width, height, above = box.width() * scale, box.height() * scale, -box.top() * scale
    # Qt centres a picture a little above the baseline, so it is padded to meet that.
    above -= QFontMetricsF(QApplication.font()).xHeight() / 4
    half = height / 2 if display else max(above, height - above)
    image = _blank(width, 2 * half, pixel_ratio)
    with QPainter(image) as painter:
        svg.render(painter, QRectF(0, 0 if display else half - above, width, height))
    return image


def _written(tex: str, pixel_ratio: float) -> QImage:
    font, wrap = monospace_font(), Qt.TextFlag.TextWrapAnywhere
    box = QFontMetricsF(font).boundingRect(QRectF(0, 0, WIDEST_SOURCE, 0), wrap, tex)
    image = _blank(box.width() + 1, box.height(), pixel_ratio)
    with QPainter(image) as painter:
        painter.setFont(font)
        painter.setPen(theme().color("text"))
        painter.drawText(box.adjusted(0, 0, 1, 0), wrap, tex)
    return image


def _blank(width: float, height: float, pixel_ratio: float) -> QImage:
    sides = (math.ceil(min(max(side, 1), LARGEST_SIDE) * pixel_ratio) for side in (width, height))
    image = QImage(next(sides), next(sides), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(Qt.GlobalColor.transparent)
    return image
