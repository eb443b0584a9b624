"""In a helper process: a chat as a PDF. Laying out a long one would pause the window."""

from itertools import product
from pathlib import Path

from PySide6.QtCore import QBuffer, QLocale, QMarginsF, QRectF, QRegularExpression, QSizeF, Qt
from PySide6.QtGui import (
    QFont,
    QGuiApplication,
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextOption,
    QTextTable,
)

from agent_core.config.atomic import replacing
from agent_core.config.profile import Profile
from agent_core.transfer.export import load
from agent_core.transfer.page import as_html

CSS_PIXELS_PER_INCH = 96
FOOT = 36
LONGEST_WORD = 60
TEXT_SIZE = 14
"""In pixels, as in export.css."""


def write_pdf(folders: list[str], chat: str, path: str) -> None:
    application = QGuiApplication.instance() or QGuiApplication([])  # fonts need one
    transcript = load(Profile(*map(Path, folders)), chat)
    document = QTextDocument(application)
    wrapping = QTextOption()
    wrapping.setWrapMode(QTextOption.WrapMode.WordWrap)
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


def _fit(document: QTextDocument, width: float) -> None:
    """Paper can't scroll. A wide table gets smaller type, and only an endless word is broken."""
    endless = QRegularExpression(rf"[^\s\x{{200b}}]{{{LONGEST_WORD}}}")
    found = document.find(endless)
    while not found.isNull():
        found.clearSelection()
        found.insertText("\u200b")
        found = document.find(endless, found)
    for table in document.rootFrame().childFrames():
        size = TEXT_SIZE
        while isinstance(table, QTextTable) and size > 3 and _width_of(table) > width + 1:
            _restyle(table, size := size - 1)


def _width_of(table: QTextTable) -> float:
    return table.document().documentLayout().frameBoundingRect(table).width()


def _restyle(table: QTextTable, size: int) -> None:
    cursor, smaller = table.firstCursorPosition(), QTextCharFormat()
    smaller.setProperty(QTextFormat.Property.FontPixelSize, size)
    cursor.beginEditBlock()
    for row, column in product(range(table.rows()), range(table.columns())):
        cell = table.cellAt(row, column)
        padded = cell.format().toTableCellFormat()
        padded.setPadding(size / 3)
        cell.setFormat(padded)
        cursor.setPosition(cell.firstPosition())
        cursor.setPosition(cell.lastPosition(), QTextCursor.MoveMode.KeepAnchor)
        cursor.mergeCharFormat(smaller)
    cursor.endEditBlock()


def _print(document: QTextDocument, writer: QPdfWriter) -> None:
    """QTextDocument.print scales pictures and sizes in pixels differently from text."""
    width, height = writer.width(), writer.height() - FOOT
    document.setPageSize(QSizeF(width, height))
    _fit(document, width)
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
