"""What wraps when the window is narrow or the text large. Qt has none of these."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QLayout, QLayoutItem, QSizePolicy, QWidget

from desktop.theme import theme
from desktop.widgets import literal, row

GAP = 8


def flow(*widgets: QWidget, gap: int = GAP) -> "FlowLayout":
    layout = FlowLayout(gap=gap)
    for widget in widgets:
        layout.addWidget(widget)
    return layout


class Checkbox(QCheckBox):
    def __init__(self, text: str) -> None:
        super().__init__(literal(text))
        self.setAccessibleName(text)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        whole = self.fontMetrics().horizontalAdvance(self.accessibleName()) + self._indent
        return QSize(whole, super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return QSize(3 * self._indent, super().sizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        room, lines = self.width() - self._indent, list[str]()
        for word in self.accessibleName().split(" "):
            if lines and self.fontMetrics().horizontalAdvance(f"{lines[-1]} {word}") <= room:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        self.setText(literal("\n".join(lines)))

    @property
    def _indent(self) -> int:
        return theme().scaled(14) + 16


class SideBySide(QWidget):
    """Words with controls beside them, which go below if the words would be squeezed."""

    ROOM_FOR_WORDS = 180

    def __init__(self, words: QLayout, *controls: QWidget) -> None:
        super().__init__()
        self._controls = row(*controls)
        self._layout = row(words, self._controls, spacing=12)
        self._layout.setAlignment(self._controls, Qt.AlignmentFlag.AlignLeft)
        self._layout.setStretch(0, 1)
        self.setLayout(self._layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = self.width() - self._controls.sizeHint().width()
        fits, ways = room >= theme().scaled(self.ROOM_FOR_WORDS), QBoxLayout.Direction
        self._layout.setDirection(ways.LeftToRight if fits else ways.TopToBottom)


class FlowLayout(QLayout):
    def __init__(self, *, align_right: bool = False, gap: int = GAP) -> None:
        super().__init__()
        self._items: list[QLayoutItem] = []
        self._align_right, self._gap = align_right, gap
        self.setContentsMargins(0, 0, 0, 0)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def insertWidget(self, index: int, widget: QWidget) -> None:
        self.addWidget(widget)
        self._items.insert(index, self._items.pop())

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def expandingDirections(self) -> Qt.Orientation:
        return Qt.Orientation(0)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((place.bottom() + 1 for _, place in self._places(width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(0, max((item.sizeHint().height() for item in self._items), default=0))

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        for item, place in self._places(rect.width()):
            item.setGeometry(place.translated(rect.topLeft()))

    def _places(self, width: int) -> list[tuple[QLayoutItem, QRect]]:
        places: list[tuple[QLayoutItem, QRect]] = []
        x = y = next_y = 0
        for item in self._items:
            if item.isEmpty():
                continue
            size = item.sizeHint().boundedTo(QSize(width, item.sizeHint().height()))
            if x and x + size.width() > width:
                x, y = 0, next_y
            places.append((item, QRect(x, y, size.width(), size.height())))
            x, next_y = x + size.width() + self._gap, max(next_y, y + size.height() + self._gap)
        spare = {place.top(): width - 1 - place.right() for _, place in places}
        tallest = {y: max(at.height() for _, at in places if at.top() == y) for y in spare}
        for _, at in places:
            at.translate(
                spare[at.top()] * self._align_right, (tallest[at.top()] - at.height()) // 2
            )
        return places
