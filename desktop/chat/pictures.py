"""Decoding and showing pictures."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QImageReader, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

PICTURES = {".png": b"png", ".jpg": b"jpeg", ".jpeg": b"jpeg"}
TALLEST = 420
MOST_PIXELS = 40_000_000
KEPT_SIZE = QSize(1520, 1520)


def decoded(path: Path) -> QImage:
    """Only as the format that its name claims, so that no other decoder is given these bytes.

    It blocks, so call it in a thread.
    """
    reader = QImageReader(str(path), PICTURES[path.suffix.lower()])
    reader.setAutoDetectImageFormat(False)
    reader.setAutoTransform(True)
    size = reader.size()
    if not size.isValid() or size.width() * size.height() > MOST_PIXELS:
        return QImage()
    reader.setScaledSize(size.scaled(KEPT_SIZE.boundedTo(size), Qt.AspectRatioMode.KeepAspectRatio))
    return reader.read()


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
