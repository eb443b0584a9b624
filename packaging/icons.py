"""Each system's icon file, drawn from the app's one SVG."""

from project import ICONS, ROOT

SOURCE = ROOT / "resources" / "icons" / "app.svg"
SIZES = (16, 24, 32, 48, 64, 128, 256)
# macOS expects a margin, or the icon looks larger than its neighbours in the Dock.
MAC_SIZE, MAC_MARGIN = 1024, 72


def draw() -> None:
    from PIL import Image

    ICONS.mkdir(parents=True, exist_ok=True)
    pictures = [Image.open(_png(str(size), size)) for size in SIZES]
    sizes = [picture.size for picture in pictures]
    pictures[-1].save(ICONS / "deskhand.ico", sizes=sizes, append_images=pictures[:-1])
    Image.open(_png("macos", MAC_SIZE, MAC_MARGIN)).save(ICONS / "deskhand.icns")


def _png(name: str, size: int, margin: int = 0) -> str:
    from PySide6.QtCore import QRectF
    from PySide6.QtGui import QImage, QPainter
    from PySide6.QtSvg import QSvgRenderer

    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(0)
    inner = size - 2 * margin
    with QPainter(image) as painter:
        QSvgRenderer(str(SOURCE)).render(painter, QRectF(margin, margin, inner, inner))
    image.save(path := str(ICONS / f"{name}.png"))
    return path
