"""Word's binary documents, from 1997 to 2003. The layout is that of Microsoft's [MS-DOC]."""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from agent_core.documents import limits
from agent_core.documents.blocks import Block
from agent_core.documents.readers import prose
from agent_core.documents.readers.prose import Prose, Run, marked
from agent_core.documents.readers.symbol_fonts import as_drawn
from agent_core.documents.source import Source
from agent_core.errors import DeskhandError

# One stream holds all the text, these parts one after another.
_PARTS = ("", "footnote", "header or footer", "", "comment", "endnote", "text box", "text box")
_PART_LENGTHS, _CHARACTER_PAGES, _PARAGRAPH_PAGES, _PIECES = 0x4C, 0xFA, 0x102, 0x1A2
_WORD_97 = 0xC0
_NARROW = 0x40000000
_MARKS = {0x800: prose.DELETED, 0x801: prose.INSERTED, 0x837: prose.STRUCK, 0x83C: prose.HIDDEN}
_MARKS |= {0x2A48: prose.RAISED}
_IN_TABLE, _ROW_END = 0x2416, 0x2417
_FONT_NAMES, _FONT, _SYMBOL = 0x112, 0x4A4F, 0x6A09
_FIELD_CODE = re.compile("\x13[^\x13\x14\x15]*[\x14\x15]")
_CONTROLS = dict.fromkeys([*range(9), *range(14, 32)]) | {0x0B: "\n", 0x0C: "\n", 0x1E: "-"}


def read_doc(source: Source) -> Iterator[Block]:
    import olefile

    with olefile.OleFileIO(str(source.path)) as compound:
        main = compound.openstream("WordDocument").read()
        if struct.unpack_from("<H", main, 2)[0] < _WORD_97:
            raise DeskhandError("it is from Word 95 or earlier. Save it as docx", "unsupported")
        table = compound.openstream("1Table" if main[11] & 2 else "0Table").read()
    text = Prose(source.facts)
    looks, fonts = _Properties(main, table, _CHARACTER_PAGES), _fonts(main, table)
    characters = ((at, _drawn(one, looks.at(at), fonts)) for at, one in _characters(main, table))
    paragraphs = _Properties(main, table, _PARAGRAPH_PAGES)
    for part, length in zip(_PARTS, struct.unpack_from("<8I", main, _PART_LENGTHS), strict=True):
        own = (character for _, character in zip(range(length), characters, strict=False))
        for line in _lines(own, looks, paragraphs, text):
            yield from text.paragraph(f"[{part}: {line}]" if part and line else line)
    text.finish()
    source.facts.notices.append(
        "In this old format, automatic numbers are not read, and notes and comments come at the "
        "end. Save it as docx to have them in place."
    )


class _Properties:
    """The settings of characters or of paragraphs, by position in the file."""

    def __init__(self, main: bytes, table: bytes, where: int) -> None:
        start, size = struct.unpack_from("<II", main, where)
        count = max((size - 4) // 8, 0)
        self._starts: list[int] = [0]
        self._switches: list[dict[int, int]] = [{}]
        for number in struct.unpack_from(f"<{count}I", table, start + 4 * (count + 1)):
            page = main[number * 512 : (number + 1) * 512]
            runs = page[511]
            for run, position in enumerate(struct.unpack_from(f"<{runs}I", page)):
                at = 2 * page[4 * (runs + 1) + run * (13 if where == _PARAGRAPH_PAGES else 1)]
                if where == _CHARACTER_PAGES:
                    codes = page[at + 1 : at + 1 + page[at]]
                elif page[at]:
                    codes = page[at + 3 : at + 2 * page[at]]
                else:
                    codes = page[at + 4 : at + 2 + 2 * page[at + 1]]
                self._starts.append(position)
                self._switches.append(dict(_settings(codes)) if at else {})

    def at(self, position: int) -> dict[int, int]:
        return self._switches[bisect_right(self._starts, position) - 1]


def _settings(codes: bytes) -> Iterator[tuple[int, int]]:
    """Fonts and symbols with their values, and the switches that are on."""
    at = 0
    while at + 2 < len(codes):
        code, operand = struct.unpack_from("<HB", codes, at)
        if code in (_FONT, _SYMBOL):
            yield code, int.from_bytes(codes[at + 2 : at + (4 if code == _FONT else 6)], "little")
        elif operand & 1:
            yield code, 1
        at += 2 + (1, 1, 2, 4, 2, 2, operand + 1, 3)[code >> 13]


def _fonts(main: bytes, table: bytes) -> dict[int, str]:
    start, size = struct.unpack_from("<II", main, _FONT_NAMES)
    listed, at = table[start : start + size], 4
    names: list[str] = []
    while at < len(listed):
        end = at + 1 + listed[at]
        names.append(listed[at + 40 : end].decode("utf-16-le", "replace").partition("\0")[0])
        at = end
    return dict(enumerate(names))


def _drawn(character: str, settings: dict[int, int], fonts: dict[int, str]) -> str:
    """An inserted symbol is stored as "(", with its font and code among the settings."""
    if _SYMBOL in settings and character >= " ":
        code, font = divmod(settings[_SYMBOL], 0x10000)
        return as_drawn(chr(code), fonts.get(font, ""))
    return as_drawn(character, fonts.get(settings[_FONT], "")) if _FONT in settings else character


def _characters(main: bytes, table: bytes) -> Iterator[tuple[int, str]]:
    """Each character with its position in the file."""
    (at,) = struct.unpack_from("<I", main, _PIECES)
    while table[at] == 1:
        at += 3 + struct.unpack_from("<H", table, at + 1)[0]
    count = (struct.unpack_from("<I", table, at + 1)[0] - 4) // 12
    bounds = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    limits.require_modest_expansion(max(bounds), len(main))
    for piece, (start, end) in enumerate(pairwise(bounds)):
        (position,) = struct.unpack_from("<I", table, at + 5 + 4 * (count + 1) + 8 * piece + 2)
        if position & _NARROW:
            position = (position ^ _NARROW) // 2
            yield from enumerate(
                main[position : position + end - start].decode("cp1252", "replace"), position
            )
        else:
            units = struct.unpack_from(f"<{end - start}H", main, position)
            yield from ((position + 2 * index, chr(unit)) for index, unit in enumerate(units))


def _lines(
    characters: Iterator[tuple[int, str]], looks: _Properties, paragraphs: _Properties, text: Prose
) -> Iterator[str]:
    runs: list[Run] = []
    cells: list[str] = []
    for position, character in characters:
        if character not in "\r\x07":
            switches = looks.at(position) if character >= " " else ()
            runs.append(
                (next((m for code, m in _MARKS.items() if code in switches), ""), character)
            )
            continue
        kind = paragraphs.at(position)
        if character == "\r" and _IN_TABLE in kind:
            runs.append(("", "\n"))
            continue
        line, runs = marked(runs), []
        while (without := _FIELD_CODE.sub("", line)) != line:
            line = without
        text.pictures += [""] * line.count("\x01")
        line = line.translate(_CONTROLS).strip()
        if character == "\x07" and _ROW_END not in kind:
            cells.append(line)
        else:
            yield from (prose.table_row(cells), line)
            cells = []
