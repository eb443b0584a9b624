"""Putting an answer's pieces into a text document, so that they read as one."""

from collections.abc import Iterator
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import (
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextDocumentFragment,
    QTextFormat,
)

from desktop.chat.markdown import to_html
from desktop.chat.maths import source_of
from desktop.chat.snippets import Snippet
from desktop.theme import theme

CODE_PADDING = 10
"""Around code, whose box the view paints: Qt lays a table cell out whole at every change."""

_PICTURE = "\ufffc"
_RULE = QTextFormat.Property.BlockTrailingHorizontalRulerWidth
_CODE = QTextFormat.Property.BackgroundBrush  # in markdown.css, only <pre> has one


@dataclass(frozen=True)
class _Piece:
    start: int
    end: int
    html: str
    """Kept only if it has formulas."""
    snippets: list[Snippet]
    continues: bool


class Pieces:
    """Closed pieces, and after them the open one, which each `add` replaces."""

    def __init__(self, document: QTextDocument) -> None:
        self._document = document
        self._pieces: list[_Piece] = []
        self._snippets: list[Snippet] | None = None
        self.count = 0
        """Of the closed ones."""

    @property
    def snippets(self) -> list[Snippet]:
        if self._snippets is None:
            whole: list[Snippet] = []
            self._snippets = whole
            for piece in self._pieces:
                for number, snippet in enumerate(piece.snippets):
                    joins = whole and piece.continues and number == 0
                    whole.append(whole.pop().joined(snippet) if joins else snippet)
        return self._snippets

    def keep(self, count: int) -> None:
        """The rest stays in view until the next `add`."""
        self.count = count

    def add(self, markdown: str, continues: bool, goes_on: bool, *, closed: bool) -> Iterator[None]:
        """It yields where the window may have a turn."""
        snippets: list[Snippet] = []
        html = to_html(markdown, theme().tokens["code_style"], snippets) if markdown.strip() else ""
        yield
        piece = QTextDocument()
        piece.setDefaultFont(self._document.defaultFont())
        piece.setDefaultStyleSheet(theme().filled("markdown.css"))
        piece.setHtml(html)
        fragment = QTextDocumentFragment(piece)
        yield
        del self._pieces[self.count :]
        start = self._pieces[-1].end if self._pieces else 0
        cursor = QTextCursor(self._document)
        cursor.beginEditBlock()
        cursor.setPosition(start)
        cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
        cursor.removeSelectedText()
        if html:
            _insert(cursor, fragment, piece.firstBlock())
            snippets = self._finish(start, snippets, continues, goes_on)
        formulas = html if "<img" in html else ""
        self._pieces.append(_Piece(start, cursor.position(), formulas, snippets, continues))
        self._snippets = None
        self.count += closed
        cursor.endEditBlock()
        self._make_room_for_code()

    def bounds(self, snippet: Snippet) -> QRectF:
        layout = self._document.documentLayout()
        if snippet.rows:
            first, last = map(self._document.frameAt, (snippet.start, snippet.end))
            return layout.frameBoundingRect(first) | layout.frameBoundingRect(last)
        top, bottom = map(self._document.findBlock, (snippet.start, snippet.end))
        bounds = layout.blockBoundingRect(top) | layout.blockBoundingRect(bottom)
        bounds.setLeft(top.blockFormat().indent() * self._document.indentWidth())
        return bounds

    def lay_out_again(self, picture: str) -> None:
        for piece in self._pieces:
            if picture in piece.html:
                self._document.markContentsDirty(piece.start, piece.end - piece.start)

    def _finish(
        self, start: int, snippets: list[Snippet], continues: bool, goes_on: bool
    ) -> list[Snippet]:
        """Tidy the new blocks, and tell each snippet where it is."""
        code: list[QTextBlock] = []
        tables: list[int] = []
        block = self._document.findBlock(start)
        before = block if start and block.blockFormat().hasProperty(_CODE) else None
        block = block.next() if start else block
        while block.isValid():
            cursor = QTextCursor(block)
            if table := cursor.currentTable():
                tables.append(table.firstPosition())
                block = self._document.findBlock(table.lastPosition())
            elif block.blockFormat().hasProperty(_CODE):
                code.append(block)
            elif block.length() == 1 and not block.blockFormat().hasProperty(_RULE):
                _flatten(cursor)
            block = block.next()
        if code and continues and before:
            _restyle(code[0], BlockTopMargin=0.0, BlockIndent=before.blockFormat().indent())
        if code and goes_on and not snippets[-1].rows:
            _restyle(code[-1], BlockBottomMargin=0.0)
        places = {False: iter([block.position() for block in code]), True: iter(tables)}
        for snippet in snippets:
            snippet.start = snippet.end = next(places[bool(snippet.rows)], -1)
        return [snippet for snippet in snippets if snippet.start >= 0]

    def _make_room_for_code(self) -> None:
        """Qt drops the margin above the first block."""
        root = self._document.rootFrame()
        form = root.frameFormat()
        wanted = CODE_PADDING * self._document.firstBlock().blockFormat().hasProperty(_CODE)
        if form.topMargin() != wanted:
            form.setTopMargin(wanted)
            root.setFrameFormat(form)

    @property
    def ends_in_code(self) -> bool:
        return self._document.lastBlock().blockFormat().hasProperty(_CODE)


def selected_text(cursor: QTextCursor) -> str:
    """With each formula as its TeX."""
    text, at = cursor.selection().toPlainText(), QTextCursor(cursor.document())
    at.setPosition(cursor.selectionStart())
    parts = text.split(_PICTURE)
    for number in range(1, len(parts)):
        at = cursor.document().find(_PICTURE, at)
        tex, display = source_of(at.charFormat().toImageFormat().name())
        fence = "$$" if display else "$"
        parts[number] = f"{fence}{tex}{fence}{parts[number]}"
    return "".join(parts)


def _insert(cursor: QTextCursor, fragment: QTextDocumentFragment, first: QTextBlock) -> None:
    """A fragment's first block takes the format of the block that it lands in, except that a
    list or a table starts a block of its own."""
    own_block = first.textList() is not None
    if cursor.position() and not (own_block and cursor.currentList() is None):
        cursor.insertBlock(QTextBlockFormat(), QTextCharFormat())
    if not own_block:
        cursor.setBlockFormat(first.blockFormat())
    elif not cursor.position():
        cursor.setBlockFormat(QTextBlockFormat())
    cursor.insertFragment(fragment)


def _flatten(cursor: QTextCursor) -> None:
    """Qt keeps an empty line before and after each table, and before a list."""
    if cursor.currentList() is None:
        flat = QTextBlockFormat()
        flat.setLineHeight(3, QTextBlockFormat.LineHeightTypes.FixedHeight.value)
        cursor.setBlockFormat(flat)


def _restyle(block: QTextBlock, **properties: float) -> None:
    form = QTextBlockFormat()
    for name, value in properties.items():
        form.setProperty(QTextFormat.Property[name], value)
    QTextCursor(block).mergeBlockFormat(form)
