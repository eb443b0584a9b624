"""In a helper process: a chat as a PDF. Laying out a long one would pause the window."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QLocale, QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QFont,
    QGuiApplication,
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextDocument,
    QTextOption,
)

from agent_core.config.atomic import replacing
from agent_core.config.profile import Profile
from agent_core.transfer.export import load
from agent_core.transfer.page import as_html

CSS_PIXELS_PER_INCH = 96
FOOT = 36


def write_pdf(folders: list[str], chat: str, path: str) -> None:
    application = QGuiApplication.instance() or QGuiApplication([])  # fonts need one
    transcript = load(Profile(*map(Path, folders)), chat)
    document = QTextDocument(application)
    wrapping = QTextOption()
    wrapping.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    document.setDefaultTextOption(wrapping)
    document.setHtml(as_html(transcript))
    printed = QBuffer()  # Qt would not say if writing to a file failed
    printed.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(printed)
    writer.setTitle(transcript.title)
    writer.setCreator("Deskhand")
    writer.setResolution(CSS_PIXELS_PER_INCH)
    american = QLocale().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem
    writer.setPageSize(QPageSize.PageSizeId.Letter if american else QPageSize.PageSizeId.A4)
    writer.setPageMargins(QMarginsF(20, 20, 20, 12), QPageLayout.Unit.Millimeter)
    _print(document, writer)
    with replacing(Path(path)) as draft:
        draft.write_bytes(printed.data().data())


def _print(document: QTextDocument, writer: QPdfWriter) -> None:
    """QTextDocument.print scales pictures and sizes in pixels differently from text."""
    width, height = writer.width(), writer.height() - FOOT
    document.setPageSize(QSizeF(width, height))
    small = QFont()
    small.setPixelSize(11)
    with QPainter(writer) as painter:
        for page in range(document.pageCount()):
            if page:
                writer.newPage()
            painter.save()
            painter.translate(0, -page * height)
            document.drawContents(painter, QRectF(0, page * height, width, height))
            painter.restore()
            painter.setFont(small)
            corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
            painter.drawText(QRectF(0, height, width, FOOT), corner, str(page + 1))
