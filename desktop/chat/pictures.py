"""Decoding a picture for a card or a chip. It blocks, so it runs in a thread."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QImageReader

PICTURES = {".png": b"png", ".jpg": b"jpeg", ".jpeg": b"jpeg"}
MOST_PIXELS = 40_000_000
KEPT_SIZE = QSize(1520, 1520)


def decoded(path: Path) -> QImage:
    """Only as the format that its name claims, so that no other decoder is given these bytes."""
    reader = QImageReader(str(path), PICTURES[path.suffix.lower()])
    reader.setAutoDetectImageFormat(False)
    reader.setAutoTransform(True)
    size = reader.size()
    if not size.isValid() or size.width() * size.height() > MOST_PIXELS:
        return QImage()
    reader.setScaledSize(size.scaled(KEPT_SIZE.boundedTo(size), Qt.AspectRatioMode.KeepAspectRatio))
    return reader.read()
