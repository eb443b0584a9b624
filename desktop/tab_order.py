"""Tab goes through a window as it is read. Qt would go in the order that widgets were made."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QSplitter, QWidget


def order_tabs(top: QWidget) -> None:
    for first, second in pairwise(stops(top)):
        QWidget.setTabOrder(first, second)


def stops(widget: QWidget) -> Iterator[QWidget]:
    takes_focus = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
    if takes_focus and widget.isEnabled() and widget.focusProxy() is None:
        yield widget
    children = widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    if isinstance(widget, QSplitter):
        children.sort(key=QWidget.x)
    for child in dict.fromkeys([*_laid_out(widget.layout()), *children]):
        if child.isVisible() and not child.isWindow():
            yield from stops(child)


def _laid_out(layout: QLayout | None) -> Iterator[QWidget]:
    for index in range(layout.count() if layout else 0):
        if item := layout and layout.itemAt(index):
            yield from [widget] if (widget := item.widget()) else _laid_out(item.layout())
