"""One PDF page as PDFium sees it: words with their boxes, and whether it needs OCR."""

import ctypes
import math
import re
import unicodedata
from bisect import bisect
from collections.abc import Iterator
from typing import Any

from agent_core.documents.readers.geometry import (
    RIGHT_TO_LEFT,
    SOFT_HYPHEN,
    Box,
    Fragment,
    Frame,
    Rules,
    box_around,
    main_of,
    reads_from_the_right,
    united,
)
from agent_core.documents.readers.pdf_letters import (
    from_the_left,
    in_reading_order,
    may_mislead,
    spelt,
)
from agent_core.documents.readers.pdf_objects import THICKEST_LINE, PageObjects
from agent_core.documents.readers.prose import STRUCK, marked
from agent_core.documents.readers.symbol_fonts import as_drawn

_WORD = re.compile(f"[^\\s{SOFT_HYPHEN}]+{SOFT_HYPHEN}?")
_UNMAPPED = re.compile("[\0-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_SHORT_LINE = re.compile(r"^[^\S\n]*(\S.{0,110}\S)\s*$", re.M)
_BOLD = re.compile("(?i)bold|black|heavy|demi|cmbx|-bd|-medi$")
_PRIVATE = re.compile("[\uf020-\uf0ff]")
_CONTROL = re.compile("[\0-\x1f]")
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
# Gaps are measured in line heights, pictures in shares of the page.
_CELL_GAP, _NARROWEST_SPACE = 0.8, 0.21
_SMALL_PICTURE, _LARGE_PICTURE = 0.03, 0.4
_FEW_WORDS = 60
_OUTLINED_LETTERS = 20
_FINE, _SPAN = 100_000, 500


class Page:
    def __init__(self, loaded: Any) -> None:
        import pypdfium2.raw

        self.loaded, self._raw = loaded, pypdfium2.raw
        self._turns = loaded.get_rotation() // 90
        self._struck: set[int] = set()
        self._turned: dict[int, Fragment] = {}
        """Words that lie across the rest, by order, each with its box when it is upright."""
        self._mixed = self._from_right = False
        self.bold: set[int] = set()
        """The orders of the bold words among those that start or end a line."""
        self._last_letters: set[int] = set()
        """The orders of lone letters that end a bold line, after a space that PDFium inferred."""
        text = loaded.get_textpage()
        try:
            self.words = self._rejoined(self._words(text.raw))
        finally:
            text.close()
        letters = "".join(word.text for word in self.words)
        self._garbled = len(_UNMAPPED.findall(letters)) * 3 > len(letters)
        if self._garbled:
            self.words, self._turned = [], {}
        self._objects = PageObjects(loaded, self.box)
        self.rules = Rules.of(self._objects.strokes)
        self._strike_along_rules()

    @property
    def text_is_recognised(self) -> bool:
        """A scanner lays its own OCR over the picture, invisibly."""
        return bool(self._objects.pictures) and self._objects.invisible > self._objects.visible

    @property
    def has_pictures(self) -> bool:
        return self._share(self._bare_pictures()) >= _SMALL_PICTURE

    @property
    def needs_ocr(self) -> bool:
        if not self.words:
            is_drawn = bool(self._objects.pictures) or self._objects.paths > _OUTLINED_LETTERS
            return self._garbled or is_drawn
        least = _SMALL_PICTURE if len(self.words) < _FEW_WORDS else _LARGE_PICTURE
        return not self.text_is_recognised and self._share(self._bare_pictures()) >= least

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        """From the file's own coordinates."""
        return _upright(left, bottom, right, top, self._turns)

    @property
    def frame(self) -> Frame:
        """The page as it is drawn may be cropped and turned."""
        (x, y), (xx, yx), (xy, yy) = (self._drawn(*at) for at in ((0, 0), (_SPAN, 0), (0, _SPAN)))
        return Frame((xx - x) / _SPAN, (xy - x) / _SPAN, x, (yx - y) / _SPAN, (yy - y) / _SPAN, y)

    def _drawn(self, x: float, y: float) -> tuple[float, float]:
        own = ((x, -y), (y, x), (-x, y), (-y, -x))[self._turns]
        point = ctypes.c_int(), ctypes.c_int()
        self._raw.FPDF_PageToDevice(self.loaded.raw, 0, 0, _FINE, _FINE, 0, *own, *point)
        return point[0].value / _FINE, point[1].value / _FINE

    def under(self, box: Box) -> list[Fragment]:
        left, top, right, bottom = box
        return [
            word
            for word in self.words
            if top <= word.middle <= bottom and left <= (word.left + word.right) / 2 <= right
        ]

    def strike(self, words: list[Fragment]) -> None:
        self._struck.update(word.order for word in words)

    def fragments(self) -> list[Fragment]:
        words = (
            [w for w in self.words if w.order not in self._turned] if self._turned else self.words
        )
        if self._mixed:
            words = _by_position(words)
        return [self._fragment(group) for group in _groups(words)]

    def turned(self) -> list[Fragment]:
        """Text that lies across the rest, such as the heading of a page with a sideways table."""
        placed = {word.order: word for word in self.words if word.order in self._turned}
        found = []
        for group in _groups(list(self._turned.values())):
            box = box_around([placed[word.order] for word in group])
            found.append(Fragment(*box, self._fragment(group).text))
        return found

    def links(self) -> list[str]:
        raw = self._raw
        addresses: dict[str, None] = {}
        position, link = ctypes.c_int(0), raw.FPDF_LINK()
        while raw.FPDFLink_Enumerate(self.loaded.raw, position, ctypes.byref(link)):
            action, buffer = raw.FPDFLink_GetAction(link), ctypes.create_string_buffer(2048)
            if action and raw.FPDFAction_GetURIPath(self.loaded.pdf.raw, action, buffer, 2048):
                addresses[buffer.value.decode(errors="replace")] = None
        printed = "".join(word.text for word in self.words) if addresses else ""
        return [f"[link: {one}]" for one in addresses if one.rstrip("/") not in printed]

    def _fragment(self, words: list[Fragment]) -> Fragment:
        left, right = min(words[0].left, words[-1].left), max(words[0].right, words[-1].right)
        order, body = words[0].order, main_of(words)
        if self._mixed:
            words = in_reading_order(words, self._from_right)
        text = " ".join([word.text for word in words])
        if not (text.isascii() and text.isprintable()):
            words = [word._replace(text=_plain(word.text)) for word in words]
            text = " ".join([word.text for word in words])
        if self._struck and any(word.order in self._struck for word in words):
            text = marked((STRUCK * (w.order in self._struck), f"{w.text} ") for w in words).strip()
            words = []
        return Fragment(left, body.top, right, body.bottom, text, order, tuple(words))

    def _words(self, page: Any) -> Iterator[Fragment]:
        raw = self._raw
        text = self._characters(page)
        found = list(_WORD.finditer(text))
        turns = [self._turns_at(page, word.start()) for word in found[:: len(found) // 15 + 1]]
        self._turns = max(turns, key=turns.count, default=self._turns)
        self._mixed = not text.isascii() and bool(RIGHT_TO_LEFT.search(text))
        self._from_right = self._mixed and reads_from_the_right(text)
        short = [line.span(1) for line in _SHORT_LINE.finditer(text)]
        ends = {end for start, end in short if self._is_bold(page, start)}
        starts = {start for start, end in short if end in ends}
        several = len(set(turns)) > 1
        first, last, box_of = raw.FS_RECTF(), raw.FS_RECTF(), raw.FPDFText_GetLooseCharBox
        for order, word in enumerate(found, 1):
            box_of(page, word.start(), first)
            box_of(page, word.end() - 1, last)
            edges = (
                min(first.left, last.left),
                min(first.bottom, last.bottom),
                max(first.right, last.right),
                max(first.top, last.top),
            )
            left, top, right, bottom = _upright(*edges, self._turns)
            letters = word[0]
            if word.start() in starts or (word.end() in ends and self._is_bold(page, word.start())):
                self.bold.add(order)
                is_lone = word.end() in ends and len(letters) == 1 and letters.islower()
                if is_lone and raw.FPDFText_IsGenerated(page, word.start() - 1) == 1:
                    self._last_letters.add(order)
            # Asking every word for its angle is slow, and an upright one is seldom tall.
            doubtful = several or order - 1 in self._turned or bottom - top > right - left
            if doubtful and (own := self._turns_at(page, word.start())) != self._turns:
                self._turned[order] = Fragment(*_upright(*edges, own), letters, order)
            elif self._mixed or (
                not (letters.isascii() and letters.isalpha()) and may_mislead(letters, first, last)
            ):
                each = [self._letter(page, text, at) for at in range(*word.span())]
                left, right = min(one.left for one in each), max(one.right for one in each)
                latin = self._from_right and not RIGHT_TO_LEFT.search(letters)
                letters = from_the_left(each) if latin else spelt(each)
            yield Fragment(left, top, right, max(bottom, top + 1), letters, order)

    def _rejoined(self, words: Iterator[Fragment]) -> list[Fragment]:
        """Filings put a link's anchor before a heading's last letter, which sets it a bit apart."""
        joined: list[Fragment] = []
        for word in words:
            gap = (
                word.left - joined[-1].right if joined and word.order in self._last_letters else -1
            )
            if 0 <= gap < _NARROWEST_SPACE * word.height and _follows(joined[-1], word):
                word = united([joined.pop(), word], "")._replace(order=word.order)
            joined.append(word)
        return joined

    def _turns_at(self, page: Any, index: int) -> int:
        return -round(float(self._raw.FPDFText_GetCharAngle(page, index)) / (math.pi / 2)) % 4

    def _letter(self, page: Any, text: str, index: int) -> Fragment:
        """Its bottom is its baseline: a symbol's box may hang lower than a digit's beside it."""
        edges, x, y = self._raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
        self._raw.FPDFText_GetCharOrigin(page, index, x, y)
        self._raw.FPDFText_GetLooseCharBox(page, index, edges)
        left, top, right, bottom = self.box(edges.left, edges.bottom, edges.right, edges.top)
        baseline = self.box(x.value, y.value, x.value, y.value)[3]
        return Fragment(left, baseline - (bottom - top), right, baseline, text[index])

    def _characters(self, page: Any) -> str:
        """The text with one character for each of PDFium's indexes."""
        raw = self._raw
        count = max(raw.FPDFText_CountChars(page), 0)
        buffer = (ctypes.c_ushort * (2 * count + 1))()
        written = raw.FPDFText_GetText(page, 0, count, buffer) - 1
        if written == count:
            text = "".join(map(chr, buffer[:count]))
        else:
            codes = (raw.FPDFText_GetUnicode(page, index) for index in range(count))
            text = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
        text = _PRIVATE.sub(lambda it: as_drawn(it[0], self._font_at(page, it.start())), text)
        return text.replace("\x02", SOFT_HYPHEN)

    def _is_bold(self, page: Any, index: int) -> bool:
        """By the font's name: the weight that PDFium works out is often far off."""
        return bool(_BOLD.search(self._font_at(page, index)))

    def _font_at(self, page: Any, index: int) -> str:
        name = ctypes.create_string_buffer(128)
        self._raw.FPDFText_GetFontInfo(page, index, name, len(name), None)
        return name.value.decode(errors="replace")

    def _strike_along_rules(self) -> None:
        """A rule that runs on far past the words, as in a chart or a table, strikes nothing."""
        strokes = [box for box in self._objects.strokes if box[2] - box[0] > THICKEST_LINE]
        if not strokes or not self.words:
            return
        words = sorted(self.words, key=lambda word: word.top + word.bottom)
        middles = [(word.top + word.bottom) / 2 for word in words]
        reach = max(word.bottom - word.top for word in words) * 0.2
        for left, top, right, bottom in strokes:
            level = (top + bottom) / 2
            crossed = [
                word
                for word in words[bisect(middles, level - reach) : bisect(middles, level + reach)]
                if 0.35 < (level - word.top) / word.height < 0.68
                and word.overlap((left, right)) > (word.right - word.left) * 0.6
            ]
            if sum(word.right - word.left for word in crossed) > (right - left) * 0.6:
                self.strike(crossed)

    def _bare_pictures(self) -> list[Box]:
        """Those that are no mere background to the text."""
        return [box for box in self._objects.pictures[:200] if len(self.under(box)) < _FEW_WORDS]

    def _share(self, boxes: list[Box]) -> float:
        width, height = self.loaded.get_size()
        area = sum((right - left) * (bottom - top) for left, top, right, bottom in boxes)
        return float(area / max(width * height, 1))


def _upright(left: float, bottom: float, right: float, top: float, turns: int) -> Box:
    if not turns:
        return left, -top, right, -bottom
    return (
        (bottom, left, top, right),
        (-right, bottom, -left, top),
        (-top, -right, -bottom, -left),
    )[turns - 1]


def _groups(words: list[Fragment]) -> list[list[Fragment]]:
    groups: list[list[Fragment]] = []
    for word in words:
        if groups and _follows(groups[-1][-1], word):
            groups[-1].append(word)
        else:
            groups.append([word])
    return groups


def _by_position(words: list[Fragment]) -> list[Fragment]:
    """Each line from the left. PDFium's own order is unreliable where directions are mixed."""
    lines: list[list[Fragment]] = []
    for word in words:
        if lines and abs(word.bottom - lines[-1][-1].bottom) < word.height * 0.5:
            lines[-1].append(word)
        else:
            lines.append([word])
    return [word for line in lines for word in sorted(line)]


def _plain(text: str) -> str:
    text = _PRESENTATION_FORMS.sub(lambda it: unicodedata.normalize("NFKC", it[0]), text)
    return _CONTROL.sub("\ufffd", text)


def _follows(before: Fragment, word: Fragment) -> bool:
    height = max(before.bottom - before.top, word.bottom - word.top)
    gap = max(word.left - before.right, before.left - word.right)
    # Justified text widens the space after a sentence most.
    widest = _CELL_GAP * (1.4 if before.text[-1] in ".,;?!" and before.text[0].isalpha() else 1)
    return abs(word.bottom - before.bottom) < height * 0.5 and gap < height * widest
