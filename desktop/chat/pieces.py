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

from desktop.chat.markdown import formula_at, to_html
from desktop.chat.snippets import Snippet
from desktop.theme import theme

CODE_PADDING = 10
"""Around code, whose box the view paints: Qt lays a table cell out whole at every change."""
ABOVE_CODE = 16
"""With room for the language's name."""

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
        start = self._pieces[self.count - 1].end if self.count else 0
        before = self._document.findBlock(start).blockFormat()
        snippets = _tidy(piece, snippets, before if continues else None, goes_on)
        fragment = QTextDocumentFragment(piece)
        yield
        cursor = QTextCursor(self._document)
        cursor.beginEditBlock()
        cursor.setPosition(start)
        cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
        cursor.removeSelectedText()
        if html:
            _insert(cursor, fragment, piece.firstBlock())
        for snippet in snippets:
            snippet.start += cursor.position() - (piece.characterCount() - 1)
            snippet.end = snippet.start
        formulas = html if "<img" in html else ""
        added = _Piece(start, cursor.position(), formulas, snippets, continues)
        self._pieces[self.count :] = [added]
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

    def _make_room_for_code(self) -> None:
        """Qt drops the margin above the first block."""
        root = self._document.rootFrame()
        form = root.frameFormat()
        starts_with_code = self._document.firstBlock().blockFormat().hasProperty(_CODE)
        wanted = theme().scaled(ABOVE_CODE) * starts_with_code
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
        tex, display = formula_at(at.charFormat().toImageFormat().name())
        fence = "$$" if display else "$"
        parts[number] = f"{fence}{tex}{fence}{parts[number]}"
    return "".join(parts)


def _tidy(
    piece: QTextDocument, snippets: list[Snippet], before: QTextBlockFormat | None, goes_on: bool
) -> list[Snippet]:
    """Close the gaps to the pieces that it is joined to, and tell each snippet where it is."""
    code: list[QTextBlock] = []
    tables: list[int] = []
    block = piece.firstBlock()
    while block.isValid():
        cursor = QTextCursor(block)
        if table := cursor.currentTable():
            tables.append(table.firstPosition())
            block = piece.findBlock(table.lastPosition())
        elif block.blockFormat().hasProperty(_CODE):
            code.append(block)
        elif block.length() == 1 and not (
            block.blockFormat().hasProperty(_RULE) or block.textList()
        ):
            cursor.setBlockFormat(_flat())
        block = block.next()
    if code and before and not snippets[0].rows:
        _restyle(code[0], BlockTopMargin=0.0, BlockIndent=before.indent())
    if code and goes_on and not snippets[-1].rows:
        _restyle(code[-1], BlockBottomMargin=0.0)
    places = {False: iter([block.position() for block in code]), True: iter(tables)}
    for snippet in snippets:
        snippet.start = next(places[bool(snippet.rows)], -1)
    return [snippet for snippet in snippets if snippet.start >= 0]


def _insert(cursor: QTextCursor, fragment: QTextDocumentFragment, first: QTextBlock) -> None:
    """A fragment's first block takes the format of the block that it lands in, except that a
    list starts a block of its own."""
    own_block = first.textList() is not None
    form = _flat() if own_block else first.blockFormat()
    if not cursor.position():
        cursor.setBlockFormat(form)
    elif not own_block or cursor.currentList():
        cursor.insertBlock(form, QTextCharFormat())
    cursor.insertFragment(fragment)


def _flat() -> QTextBlockFormat:
    """For the empty line that Qt keeps before and after each table, and before a list."""
    flat = QTextBlockFormat()
    flat.setLineHeight(3, QTextBlockFormat.LineHeightTypes.FixedHeight.value)
    return flat


def _restyle(block: QTextBlock, **properties: float) -> None:
    form = QTextBlockFormat()
    for name, value in properties.items():
        form.setProperty(QTextFormat.Property[name], value)
    QTextCursor(block).mergeBlockFormat(form)
