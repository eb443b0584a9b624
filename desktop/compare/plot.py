"""Accuracy against cost, a dot for each model."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from desktop.formats import money
from desktop.theme import theme

if TYPE_CHECKING:
    from agent_core.evaluation.reporting import Standing

Align = Qt.AlignmentFlag
TICKS = 4
DOT = 10


class Plot(QWidget):
    """A dot bears its model's rank. One whose price is unknown stands apart, on the right."""

    def __init__(self) -> None:
        super().__init__()
        self._ranked: list[Standing] = []
        self.setAccessibleName(self.tr("Accuracy against cost"))
        self.setFixedHeight(theme().scaled(230))

    def show_standings(self, ranked: "list[Standing]") -> None:
        self._ranked = ranked
        self.update()

    def place_of(self, standing: "Standing") -> QPointF:
        area, cost = self._area, standing.cost_per_task
        share = 1.0 if cost is None else self._priced_share * cost / (self._highest_cost or 1)
        return QPointF(area.left() + share * area.width(), self._height(standing.accuracy.rate))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font = painter.font()
            font.setPixelSize(theme().scaled(11))
            painter.setFont(font)
            self._draw_axes(painter)
            places = spread_out(map(self.place_of, self._ranked), self.width() / 2)
            for rank, (standing, place) in enumerate(zip(self._ranked, places, strict=True), 1):
                self._draw_dot(painter, place, rank, standing)

    @property
    def _area(self) -> QRectF:
        side, below = theme().scaled(64), theme().scaled(48)
        return QRectF(self.rect()).adjusted(side, DOT + 4, -side, -below)

    @property
    def _highest_cost(self) -> float:
        return max((one.cost_per_task or 0 for one in self._ranked), default=0)

    @property
    def _priced_share(self) -> float:
        return 0.75 if any(one.cost is None for one in self._ranked) else 1.0

    def _height(self, rate: float) -> float:
        return self._area.bottom() - rate * self._area.height()

    def _draw_axes(self, painter: QPainter) -> None:
        area, line = self._area, painter.fontMetrics().height()
        for tick in range(TICKS + 1):
            y = self._height(tick / TICKS)
            painter.setPen(theme().color("border"))
            painter.drawLine(QLineF(area.left() - DOT, y, area.right() + DOT, y))
            painter.setPen(theme().color("muted"))
            beside = QRectF(0, y - line, area.left() - 2 * DOT, 2 * line)
            painter.drawText(beside, Align.AlignRight | Align.AlignVCenter, f"{tick / TICKS:.0%}")
        shares = (0, 0.5, 1) if self._highest_cost else (0,)
        marks = {self._priced_share * share: money(self._highest_cost * share) for share in shares}
        for share, text in {1.0: money(None) * (self._priced_share < 1), **marks}.items():
            below = QRectF(
                area.left() + share * area.width() - 60, area.bottom() + DOT + 2, 120, line
            )
            painter.drawText(below, Align.AlignCenter, text)
        caption = self.tr("Cost of a task. A line shows the 95% interval of the accuracy.")
        painter.drawText(self.rect(), Align.AlignHCenter | Align.AlignBottom, caption)

    def _draw_dot(self, painter: QPainter, place: QPointF, rank: int, standing: "Standing") -> None:
        low, high = map(self._height, standing.accuracy.interval)
        painter.setPen(QPen(theme().color("accent"), 1.5))
        painter.setBrush(theme().color("accent"))
        painter.drawLine(QLineF(place.x(), low, place.x(), high))
        painter.drawEllipse(place, DOT - 1, DOT - 1)
        painter.setPen(theme().color("on_accent"))
        box = QRectF(place.x() - DOT, place.y() - DOT, 2 * DOT, 2 * DOT)
        painter.drawText(box, Align.AlignCenter, str(rank))


def spread_out(places: Iterable[QPointF], middle: float) -> list[QPointF]:
    """A dot that would cover another moves towards the middle, and past it if need be."""
    taken: list[QPointF] = []
    for place in places:
        step = QPointF(2 * DOT if place.x() < middle else -2 * DOT, 0)
        while any(QLineF(place, other).length() < 2 * DOT for other in taken):
            place = place + step
        taken.append(place)
    return taken
