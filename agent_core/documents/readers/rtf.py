"""Rich Text Format."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from agent_core.documents import limits
from agent_core.documents.blocks import Block
from agent_core.documents.readers import prose
from agent_core.documents.readers.prose import Prose, Run, marked
from agent_core.documents.readers.symbol_fonts import as_drawn, is_symbol_font
from agent_core.documents.source import Source

_TOKEN = re.compile(
    r"\\([a-zA-Z]+)(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}|[^\\{}])+)|\\(.)|([{}])", re.S
)
_HEADING = re.compile(r"\\s(\d{1,4})\\[^{};]{0,600}?[Hh]eading (\d);")
_FONT = re.compile(r"\\f(\d{1,6})(?:\\[a-z]+\d* ?|\{[^{}]*\})+([^\\{};]+)[;{]")
_DEEPEST = 1000
_CHARACTERS = {
    "line": "\n",
    "tab": "\t",
    "emdash": "—",
    "endash": "–",
    "bullet": "•",
    "~": "\xa0",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "_": "-",
    "\\": "\\",
    "{": "{",
    "}": "}",
    "emspace": " ",
    "enspace": " ",
    "nestcell": "; ",
}
_ASIDES = {
    "footnote": "footnote",
    "annotation": "comment",
    "shptxt": "text box",
    "dptxbxtext": "text box",
    **{f"{kind}{pages}": kind for kind in ("header", "footer") for pages in ("", "l", "r", "f")},
}
_SKIPPED = {"fonttbl", "colortbl", "stylesheet", "info", "pict", "sp", "nonshppict", "shprslt"}
_ENTERED = {*_ASIDES, "shpinst", "shppict", "do"}
_MARKS = {
    "deleted": prose.DELETED,
    "revised": prose.INSERTED,
    "strike": prose.STRUCK,
    "striked": prose.STRUCK,
    "v": prose.HIDDEN,
    "super": prose.RAISED,
    "up": prose.RAISED,
}
_CODE_PAGES = {128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258}
_CODE_PAGES |= {177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}


@dataclass
class _Group:
    runs: list[Run] = field(default_factory=list)
    aside: str = ""
    skipped: bool = False
    optional: bool = False
    mark: str = ""
    font: int = 0
    fallback: int = 1
    """How many characters follow each Unicode one, for programs that know no Unicode."""


def read_rtf(source: Source) -> Iterator[Block]:
    text = Prose(source.facts)
    yield from _Reader(text).blocks(source.content().decode("latin-1"))
    text.finish()


class _Reader:
    def __init__(self, text: Prose) -> None:
        self._prose = text
        self._groups = [_Group()]
        self._cells: list[str] = []
        self._in_table = False
        self._level = self._to_skip = 0
        self._code_page = 1252
        self._headings: dict[int, int] = {}
        self._fonts: dict[int, int] = {}
        self._symbol_fonts: dict[int, str] = {}
        self._margins: dict[str, None] = {}

    def blocks(self, content: str) -> Iterator[Block]:
        position = 0
        self._headings = {int(style): int(level) for style, level in _HEADING.findall(content)}
        listed = _FONT.findall(content.partition("\\fonttbl")[2].partition("}}")[0])
        self._symbol_fonts = {int(number): name for number, name in listed if is_symbol_font(name)}
        while token := _TOKEN.search(content, position):
            word, number, text, symbol, brace = token.groups()
            position = token.end() + (max(int(number or 0), 0) if word == "bin" else 0)
            if brace:
                self._brace(brace)
            elif text:
                self._text(text)
            else:
                word = "par" if symbol in ("\n", "\r") else word or symbol
                self._state(word, int(number or 1))
                if not self._groups[-1].skipped:
                    yield from self._content(word, int(number or 1))
        yield from self._prose.paragraph(self._take())
        for margin in self._margins:
            yield from self._prose.paragraph(margin)
        if len(self._groups) > 1:
            self._prose.facts.left_out("It is cut short, so its end is missing")

    def _brace(self, brace: str) -> None:
        self._to_skip = 0
        if brace == "{":
            limits.require_within(len(self._groups), _DEEPEST, "levels of nesting")
            self._groups.append(replace(self._groups[-1], optional=False))
        elif len(self._groups) > 1:
            group = self._groups.pop()
            if group.runs is not self._groups[-1].runs and (text := marked(group.runs).strip()):
                if group.aside in ("header", "footer"):
                    self._margins[f"[{group.aside}: {text}]"] = None
                else:
                    self._prose.asides.append(f"[{group.aside}: {text}]")

    def _text(self, written: str) -> None:
        group = self._groups[-1]
        if group.skipped:
            return
        written = re.sub(r"[\r\n\0]", "", written)
        raw = re.sub(r"\\'(..)", lambda code: chr(int(code[1], 16)), written).encode("latin-1")
        raw, self._to_skip = raw[self._to_skip :], max(self._to_skip - len(raw), 0)
        if font := self._symbol_fonts.get(group.font):
            group.runs.append((group.mark, as_drawn(raw.decode("latin-1"), font)))
            return
        encoding = "cp1252"
        with suppress(LookupError):
            encoding = codecs.lookup(f"cp{self._fonts.get(group.font, self._code_page)}").name
        group.runs.append((group.mark, raw.decode(encoding, "replace")))

    def _state(self, word: str, number: int) -> None:
        group = self._groups[-1]
        word, number = ("super", 0) if word == "nosupersub" else (word, number)
        if word == "pict" and not group.skipped:
            self._prose.pictures.append("")
        group.skipped |= word in _SKIPPED or (group.optional and word not in _ENTERED)
        group.optional = word == "*"
        if word == "plain" and group.font in self._symbol_fonts:
            group.font = -1
        if word == "ansicpg":
            self._code_page = number
        elif word == "f":
            group.font = number
        elif word == "fcharset" and number in _CODE_PAGES:
            self._fonts[group.font] = _CODE_PAGES[number]
        elif word == "uc":
            group.fallback = number
        elif word == "plain" or (_MARKS.get(word) == group.mark and not number):
            group.mark = ""
        elif word in _MARKS and number and not (group.mark and _MARKS[word] == prose.RAISED):
            group.mark = _MARKS[word]
        elif word in _ASIDES:
            group.aside, group.runs, group.mark = _ASIDES[word], [], ""

    def _content(self, word: str, number: int) -> Iterator[Block]:
        group = self._groups[-1]
        if word == "u":
            font = self._symbol_fonts.get(group.font, "")
            group.runs.append((group.mark, as_drawn(chr(number % 65536), font)))
            self._to_skip = group.fallback
        elif word in _CHARACTERS:
            group.runs.append((group.mark, _CHARACTERS[word]))
        elif group.aside or (word == "par" and self._in_table):
            group.runs.append(("", {"par": "\n", "row": "\n", "cell": " | "}.get(word, "")))
        elif word in ("pard", "intbl"):
            self._in_table, self._level = word == "intbl", 0
        elif word in ("outlinelevel", "s"):
            self._level = self._headings.get(number, 0) if word == "s" else (number + 1) % 10
        elif word == "cell":
            self._cells.append(self._take())
        elif word == "row":
            yield from self._prose.paragraph(prose.table_row(self._cells))
            self._cells = []
        elif word in ("par", "sect", "page"):
            yield from self._prose.paragraph(self._take(), self._level)

    def _take(self) -> str:
        runs = self._groups[0].runs
        text = marked(runs)
        runs.clear()
        return text
