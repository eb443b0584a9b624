"""A PDF's pages or an image, with the quote highlighted."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPen, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView, QLineEdit, QSpinBox

from agent_core.documents.tables.outline import outlines_on_page
from agent_core.errors import DeskhandError
from agent_core.workers.threads import in_thread
from desktop.bridge import Bridge
from desktop.theme import theme
from desktop.widgets import STRETCH, Status, button, column, frame, icon_button, label, named, row

if TYPE_CHECKING:
    from agent_core.documents.tables.model import Table
    from agent_core.runtime import Runtime
    from agent_core.viewing.viewer import Boxes, OpenedSource

ZOOMS = (1.0, 1.5, 2.0, 3.0, 4.0)
EDGE = 1
READABLE = 11
"""The height of a line of print, in pixels."""


class Canvas(QGraphicsView):
    """At a zoom of 1 the picture is as wide as the view. It is dragged to move about."""

    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.boxes: list[list[float]] = []
        self.zoom = 1.0
        self._is_zoomed = False
        self.outlines: list[tuple[str, list[float]]] = []
        """The tables on the page, and their rows that are not data, each with its role."""
        self.setScene(QGraphicsScene(self))
        self._item = self.scene().addPixmap(QPixmap())
        self.setAccessibleName(self.tr("The page"))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QGraphicsView { background: transparent; }")
        self.setAlignment(Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignHCenter)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        # Or the bar's coming would narrow the page until the bar could go again.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)

    def show_image(self, image: QImage) -> None:
        self.image, self.boxes = image, []
        self._scale()
        self.verticalScrollBar().setValue(0)

    def highlight(self, boxes: list[list[float]]) -> None:
        """Until the user zooms, the picture is as large as reading the first box needs."""
        self.boxes = boxes
        if boxes and not self._is_zoomed:
            height = (boxes[0][3] - boxes[0][1]) * self.sceneRect().height() / self.zoom
            self.zoom = next(
                (one for one in ZOOMS if height * one >= theme().scaled(READABLE)), ZOOMS[-1]
            )
            self._scale()
        self._centre()
        self.viewport().update()

    def zoom_by(self, steps: int) -> None:
        self._is_zoomed = True
        self.zoom = ZOOMS[min(max(ZOOMS.index(self.zoom) + steps, 0), len(ZOOMS) - 1)]
        seen, size = self.mapToScene(self.viewport().rect().center()), self.sceneRect().size()
        self._scale()
        if not size.isEmpty():
            self.centerOn(seen * self.sceneRect().width() / size.width())
        self._centre()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._scale()
            self.highlight(self.boxes)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier and event.angleDelta().y():
            self.zoom_by(1 if event.angleDelta().y() > 0 else -1)
        else:
            super().wheelEvent(event)

    def drawForeground(self, painter: QPainter, rect: QRectF | object) -> None:
        if self.image.isNull():
            return
        painter.setPen(theme().color("border"))
        painter.drawRect(self.sceneRect().adjusted(0, 0, -1, -1))
        for role, outline in self.outlines:
            colour = theme().color("warning" if "total" in role else "accent")
            line = Qt.PenStyle.DashLine if "total" in role else Qt.PenStyle.SolidLine
            painter.setPen(QPen(colour, 1, line))
            painter.drawRect(self._in_scene(outline))
            colour.setAlpha(0 if role == "table" else 30)
            painter.fillRect(self._in_scene(outline), colour)
        for box in map(self._in_scene, self.boxes):
            # Multiplying keeps the text black. The line shows on a dark picture.
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Multiply)
            painter.fillRect(box, theme().color("marker"))
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
            painter.setPen(theme().color("marker"))
            painter.drawRect(box)

    def _scale(self) -> None:
        """Scaled here, since the view's own scaling makes small print illegible."""
        if self.image.isNull():
            return
        width = min(self.viewport().width() - EDGE, self.image.width()) * self.zoom
        ratio, smooth = self.devicePixelRatioF(), Qt.TransformationMode.SmoothTransformation
        pixmap = QPixmap.fromImage(self.image.scaledToWidth(max(round(width * ratio), 1), smooth))
        pixmap.setDevicePixelRatio(ratio)
        self._item.setPixmap(pixmap)
        self.setSceneRect(QRectF(QPointF(), pixmap.deviceIndependentSize()))

    def _centre(self) -> None:
        if self.boxes:
            self.centerOn(self._in_scene(self.boxes[0]).center())

    def _in_scene(self, box: list[float]) -> QRectF:
        (left, top, right, bottom), size = box, self.sceneRect().size()
        corner = QPointF(left * size.width(), top * size.height())
        opposite = QPointF(right * size.width(), bottom * size.height())
        return QRectF(corner, opposite).adjusted(-2, -1, 2, 1)


class PagesSource(QFrame):
    failed = Signal(DeskhandError)

    def __init__(self, opened: "OpenedSource", bridge: Bridge) -> None:
        super().__init__()
        self._opened, self._bridge = opened, bridge
        self._boxes: Boxes | None = None
        self._wanted = int(opened.position("page") or 1)
        self._drawing = False
        self._tables = opened.document.tables()
        self.canvas, self.status = Canvas(), Status()
        self.number = named(QSpinBox(minimum=1), self.tr("Page"))
        self.number.setKeyboardTracking(False)
        self.number.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.number.setStyleSheet("padding: 2px 4px;")
        self.number.valueChanged.connect(self._turn_to)
        self._count = label(role="small")
        back = icon_button("chevron-left", self.tr("Previous page"), self.number.stepDown)
        on = icon_button("chevron-right", self.tr("Next page"), self.number.stepUp)
        self._pager = frame(row(back, self.number, self._count, on, spacing=4))
        out = icon_button("minus", self.tr("Zoom out"), lambda: self.canvas.zoom_by(-1))
        closer = icon_button("plus", self.tr("Zoom in"), lambda: self.canvas.zoom_by(1))
        self.password = named(QLineEdit(echoMode=QLineEdit.EchoMode.Password), self.tr("Password"))
        self.password.returnPressed.connect(self._unlock)
        self._lock = frame(row(self.password, button(self.tr("Unlock"), self._unlock, "primary")))
        tools = row(self._pager, STRETCH, out, closer, spacing=0)
        self.setLayout(column(self.status, self._lock, self.canvas, tools, spacing=4))
        self._pager.hide()
        self._lock.hide()
        self.status.say(self.tr("Opening…"))
        self._draw()

    def outline_tables(self, tables: "list[Table]") -> None:
        self._tables = tables
        self.canvas.outlines = outlines_on_page(tables, self.number.value())
        self.canvas.viewport().update()

    def _turn_to(self, number: int) -> None:
        self._wanted = number
        if not self._drawing:
            self._draw()

    def _draw(self) -> None:
        opened, number, self._drawing = self._opened, self._wanted, True

        async def draw(runtime: "Runtime") -> tuple[QImage, int, int, int]:
            jpeg, drawn, pages = await runtime.viewer.draw(opened, number)
            return await in_thread(QImage.fromData, jpeg), number, drawn, pages

        self._bridge.call(draw, self, lambda got: self._show(*got), self._not_drawn)

    def _show(self, image: QImage, asked: int, number: int, pages: int) -> None:
        self._drawing = False
        if asked != self._wanted:
            self._draw()
            return
        self._lock.hide()
        self.status.say("")
        self._pager.setVisible(pages > 1)
        self._count.setText(self.tr("of {0:,}").format(pages))
        self.number.blockSignals(True)
        self.number.setMaximum(pages)
        self.number.setValue(number)
        self.number.blockSignals(False)
        self.canvas.show_image(image)
        self.outline_tables(self._tables)
        if self._boxes is None:
            self._boxes = {}
            self._find()
        self.canvas.highlight(self._boxes.get(number, []))

    def _find(self) -> None:
        opened, said = self._opened, self._bridge.relay(self, self._finding)
        finding = self._bridge.call(
            lambda runtime: runtime.viewer.find(opened, said),
            self,
            self._found,
            self.status.failed,
        )
        self.destroyed.connect(lambda: finding.cancel())

    def _finding(self, label: str) -> None:
        if self._opened.citation.via == "ocr":
            self.status.say(self.tr("Finding the quote in the picture…"))

    def _found(self, boxes: "Boxes") -> None:
        self._boxes = boxes
        missed = self._opened.quote and not boxes
        elsewhere = self.tr("The quote can't be pointed out in the picture. Text shows it.")
        self.status.say(elsewhere if missed else "")
        self.canvas.highlight(boxes.get(self.number.value(), []))

    def _not_drawn(self, error: DeskhandError) -> None:
        self._drawing = False
        if error.code == "password":
            self.status.say(self.tr("The page can't be drawn: {0}.").format(error))
            self._lock.show()
            self.password.setFocus()
        elif self.canvas.image.isNull():
            self.failed.emit(error)
        else:
            self.canvas.show_image(QImage())
            self.status.failed(error)

    def _unlock(self) -> None:
        opened, password = self._opened, self.password.text()
        self.password.clear()
        self._bridge.call(
            lambda runtime: runtime.viewer.unlock(opened, password), self, lambda _: self._draw()
        )
