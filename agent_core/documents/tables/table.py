"""The table in a sheet: its header, its rows of data, and what each column holds."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import zip_longest

from agent_core.documents.blocks import numbered
from agent_core.documents.tables.columns import (
    MISSING,
    Kind,
    Reading,
    decimal_marks,
    judge,
    looks_like_data,
)
from agent_core.documents.tables.sheet import NOT_CALCULATED, Sheet, Value, letters, plain
from agent_core.documents.tables.totals import find_totals

_SEARCHED_ROWS = 40
_UNIT = re.compile(r"[(\[]\D{1,20}[)\]]|[$€£¥%]|USD|EUR|GBP|°[CF]|[kcm]?[mgl]|k?Wh?|pcs|min|[sht]")
_NAMES_A_DATE = re.compile(
    r"(?<![a-z])(date|day|due|datum|fecha|dob)(?![a-z])|[a-z](?-i:Date)|日付|日期", re.I
)
_SERIAL = re.compile(r"[1-5]\d{4}([.,]\d+)?")
_KINDS: dict[type, Kind] = {
    int: "number",
    float: "number",
    bool: "boolean",
    date: "date",
    datetime: "date",
}


@dataclass
class Column:
    index: int
    name: str
    reading: Reading
    cells: list[Value] = field(repr=False)
    """As the file has them, one for each row of data."""

    @property
    def kind(self) -> Kind:
        return self.reading.kind

    def values(self) -> list[Value | None]:
        convert = self.reading.convert
        known = {cell: convert(cell) for cell in set(self.cells) if isinstance(cell, str) and cell}
        return [known.get(cell) if isinstance(cell, str) else _whole(cell) for cell in self.cells]


class Table:
    """A blank is None, and text such as NA or 00123 stays text. Hidden rows are included.

    A merged label is repeated in each of its cells, and a merged number stays in the first alone.
    """

    def __init__(
        self,
        sheet: Sheet,
        header_row: int | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
    ) -> None:
        """`header_row` counts from 1, and 0 means that there is none."""
        self.sheet = sheet
        self.name = sheet.name
        self.notices = list(sheet.notices)
        """What was guessed, what is ambiguous, and what is not among the rows."""
        self._word = "line" if sheet.lines else "row"
        self._cells = _with_merges_filled(sheet)
        self._body = [number for number, row in enumerate(self._cells) if _has_content(row)]
        self._heading = self._take_heading(header_row)
        self.header_row = sheet.number_of(self._heading[-1]) if self._heading else None
        self._set_aside_what_is_not_data()
        self.columns = self._columns(decimal, day_first)
        self.header = [column.name for column in self.columns]
        self.hidden_columns = [c.name for c in self.columns if c.index in sheet.hidden_columns]

    def __len__(self) -> int:
        return len(self._body)

    @cached_property
    def rows(self) -> list[list[Value | None]]:
        return [list(row) for row in zip(*(c.values() for c in self.columns), strict=True)]

    @property
    def row_numbers(self) -> list[int]:
        """For each of `rows`, its number in the sheet or its line in the file."""
        return [self.sheet.number_of(row) for row in self._body]

    @property
    def hidden_rows(self) -> list[int]:
        """Those of `row_numbers` that are hidden."""
        return [row + 1 for row in self._body if row in self.sheet.hidden_rows]

    def _take_heading(self, header_row: int | None) -> list[int]:
        if header_row is None:
            first, has_header = _find_start([self.sheet.rows[n] for n in self._body[:200]])
        else:
            first = sum(self.sheet.number_of(row) < header_row for row in self._body)
            has_header = bool(header_row)
        heading = self._body[first : first + 1] if has_header else []
        if heading and header_row is None:
            heading = self._with_tiers(heading[0])
        if heading and heading[0] > self._body[0]:
            where = f"{self._word} {self.sheet.number_of(heading[-1])}"
            self.notices.append(f"The header was taken to be {where}; what is above is a title.")
        elif self._body and not heading and not self.sheet.typed:
            self.notices.append("No header was found, so the first row counts as data.")
        self._body = [row for row in self._body[first:] if row not in heading]
        return heading

    def _with_tiers(self, row: int) -> list[int]:
        """A header has two rows where cells of the upper one are merged over labels."""
        groups = [span for span in self.sheet.merges if span.right > span.left]
        below = self._cells[row + 1] if row + 1 < len(self._cells) else []
        if any(span.top == span.bottom == row for span in groups) and _is_labels(below):
            return [row, row + 1]
        grouped = any(span.bottom == row - 1 and span.left > 0 for span in groups)
        return [row - 1, row] if grouped and len(_filled(self.sheet.rows[row - 1])) > 1 else [row]

    def _set_aside_what_is_not_data(self) -> None:
        cells, body = self._cells, self._body
        if not self._heading:
            return
        header = cells[self._heading[-1]]
        if repeats := {row for row in body if cells[row] == header}:
            body[:] = [row for row in body if row not in repeats]
            self._say(min(repeats), "repeats the header; such rows are not counted as data.")
        if len(body) > 1 and _gives_units(cells[body[0]], cells[body[1]]):
            units = ", ".join(map(plain, _filled(cells[body[0]])))
            self._say(body.pop(0), f"gives the units ({units}), so it is not counted as data.")
        wide = len(_filled(header)) > 1
        end = len(body)
        while wide and end > 1 and _is_note(cells[body[end - 1]]):
            end -= 1
        apart = end < len(body) and self.sheet.number_of(body[end] - 1) > self.sheet.number_of(
            body[end - 1]
        )
        if end < len(body) <= end + 5 and (apart or len(cells[body[end]]) == 1 < len(header) - 1):
            self._say(body[end], "and what follows was taken for a note, not for data.")
            del body[end:]
        self._set_aside_totals()

    def _set_aside_totals(self) -> None:
        certain, doubtful = find_totals(self.sheet, self._cells, self._body)
        width = len(_filled(self._cells[self._heading[-1]]))
        if self._body[-1:] and doubtful[-1:] == self._body[-1:] and len(doubtful) < 3:
            self._say(doubtful[-1], "may hold totals. It is counted as data.")
        elif unsure := [row for row in doubtful if len(_filled(self._cells[row])) < width]:
            self._say(unsure[0], f"may hold totals ({len(unsure):,} in all), but counts as data.")
        if len(certain) == 1:
            self._say(certain[0], "holds the totals, so it is not counted as data.")
        elif certain:
            places = numbered(self._word, map(self.sheet.number_of, certain)).capitalize()
            self.notices.append(f"{places} hold subtotals or totals, and are not counted as data.")
        self._body = sorted(set(self._body) - set(certain)) if certain else self._body

    def _say(self, row: int, rest: str) -> None:
        self.notices.append(f"{self._word.title()} {self.sheet.number_of(row)} {rest}")

    def _columns(self, decimal: str | None, day_first: bool | None) -> list[Column]:
        tiers = len(self._heading)
        rows = (self._cells[row] for row in (*self._heading, *self._body))
        columns: list[Column] = []
        for index, cells in enumerate(zip_longest(*rows, fillvalue="")):
            if not self.sheet.typed:
                cells = tuple(map(str.strip, cells))  # type: ignore[arg-type]
            if _has_content(cells):
                parts = dict.fromkeys(" ".join(plain(cell).split()) for cell in cells[:tiers])
                name = " ".join(filter(None, parts)) or letters(index)
                if any(column.name == name for column in columns):
                    name = f"{name} ({letters(index)})"
                data = list(cells[tiers:])
                columns.append(Column(index, name, _stored_reading(data), data))
        if self.sheet.typed:
            self._notice_numbers_as_text(columns)
        else:
            self._recognise(columns, decimal, day_first)
            self._notice_ragged_rows()
        self._notice_serial_dates(columns)
        return columns

    def _recognise(
        self, columns: list[Column], decimal: str | None, day_first: bool | None
    ) -> None:
        distinct = [list(map(str, dict.fromkeys(column.cells))) for column in columns]
        marks = {decimal} if decimal else decimal_marks(t for d in distinct for t in d[:500])
        known = len(marks) == 1
        usual = marks.pop() if known else "," if self.sheet.separator in (";", "\x1f") else "."
        for column, texts in zip(columns, distinct, strict=True):
            column.reading = judge(texts, usual, known, day_first)
            if column.reading.notice:
                self.notices.append(f"Column “{column.name}” {column.reading.notice}")

    def _notice_numbers_as_text(self, columns: list[Column]) -> None:
        for column in columns:
            example = None
            if column.kind == "mixed":
                texts = (cell for cell in column.cells if isinstance(cell, str))
                example = next(filter(looks_like_data, texts), None)
                if not example and (stray := _stray_text(column.cells)):
                    said = f"has text among its numbers, such as “{stray[:40]}”"
                    self.notices.append(f"Column “{column.name}” {said}.")
            elif column.kind == "text":
                start = [cell for cell in column.cells[:50] if isinstance(cell, str) and cell]
                if judge(start, ".", False, True).kind in ("number", "date") or (
                    judge(start, ".", False, False).kind == "date"
                ):
                    example = next(filter(looks_like_data, start), start[0])
            if example:
                self.notices.append(
                    f"Column “{column.name}” has values stored as text, such as “{example}”."
                )

    def _notice_serial_dates(self, columns: list[Column]) -> None:
        for column in columns:
            if column.kind == "number" and _NAMES_A_DATE.search(column.name):
                texts = [plain(cell) for cell in column.cells[:200] if cell != ""]
                if texts and all(map(_SERIAL.fullmatch, texts)):
                    day = date(1899, 12, 30) + timedelta(int(texts[0][:5]))
                    self.notices.append(
                        f"Column “{column.name}” may hold dates as a spreadsheet's serial numbers "
                        f"({texts[0]} would be {day}). They were left as numbers."
                    )

    def _notice_ragged_rows(self) -> None:
        if self._heading:
            width = len(self._cells[self._heading[-1]])
            if longer := [row for row in self._body if any(self._cells[row][width:])]:
                self._say(longer[0], f"has more cells than the header ({len(longer):,} in all).")
            if shorter := [row for row in self._body if len(self._cells[row]) < width]:
                self._say(shorter[0], f"has fewer cells than the header ({len(shorter):,} in all).")


def _with_merges_filled(sheet: Sheet) -> list[list[Value]]:
    rows = list(sheet.rows)
    width = sheet.width if sheet.merges else 0
    for top, left, bottom, right in sheet.merges:
        label = sheet.get(top, left)
        number = isinstance(label, int | float) or (not sheet.typed and looks_like_data(str(label)))
        if label == "" or number:
            continue
        count = min(right + 1, width) - left
        for row in range(top, min(bottom + 1, len(rows))):
            rows[row] = rows[row] + [""] * (width - len(rows[row]))
            rows[row][left : left + count] = [label] * count
    return rows


def _find_start(rows: list[list[Value]]) -> tuple[int, bool]:
    """Which of these non-blank rows the table starts at, and whether that one is a header."""
    if not rows:
        return 0, False
    counts = Counter(len(_filled(row)) for row in rows)
    usual = max(counts, key=lambda count: (counts[count] * min(count, 3), count))
    wide = [
        number
        for number, row in enumerate(rows[:_SEARCHED_ROWS])
        if len(_filled(row)) >= min(max(usual * 0.5, 2), usual)
        and not (plain(row[0]).startswith("# ") and number + 1 < len(rows))
    ] or [0]
    first = wide[0]
    for number in wide[1:8]:
        # Lines such as "Exported, 2024-05-01" come before a fuller row of labels.
        narrower = all(_reach(rows[n]) < _reach(rows[number]) for n in wide if n < number)
        keyed = all(plain(rows[n][0]).endswith(":") for n in wide if n < number)
        above_data = not _is_labels(rows[first]) or not all(map(_is_labels, rows[number:][:5]))
        could_head = _is_labels(rows[number]) and not _is_key_and_value(rows[number])
        if could_head and (keyed or (narrower and above_data)):
            return number, True
    cells = _filled(rows[first])
    labels = sum(map(_is_label, cells))
    below = _filled(rows[first + 1]) if first + 1 < len(rows) else []
    years = sum(bool(re.fullmatch(r"(19|20)\d\d(-\d\d-01)?", plain(cell))) for cell in cells)
    periods = labels + years == len(cells) and years > 1
    return first, labels == len(cells) or periods or labels > sum(map(_is_label, below)) > -len(
        below
    )


def _has_content(cells: list[Value] | tuple[Value, ...]) -> bool:
    first = cells[0] if cells else ""
    if not isinstance(first, str) or first.strip():
        return True
    return any(not isinstance(cell, str) or cell.strip() for cell in cells)


def _filled(row: list[Value]) -> list[Value]:
    return [cell for cell in row if not isinstance(cell, str) or cell.strip()]


def _reach(row: list[Value]) -> int:
    return max((index for index, cell in enumerate(row) if cell != ""), default=0)


def _is_label(cell: Value) -> bool:
    return isinstance(cell, str) and not looks_like_data(cell.strip())


def _is_labels(row: list[Value]) -> bool:
    return _has_content(row) and all(map(_is_label, _filled(row)))


def _is_key_and_value(row: list[Value]) -> bool:
    return [plain(cell).endswith(":") for cell in _filled(row)] == [True, False]


def _is_note(row: list[Value]) -> bool:
    return len(_filled(row)) == 1 and _is_label(row[0]) and " " in plain(row[0]).strip()


def _gives_units(row: list[Value], below: list[Value]) -> bool:
    pairs = [(plain(a).strip(), b) for a, b in zip_longest(row, below, fillvalue="")]
    named = [(unit, value) for unit, value in pairs if unit not in ("", "-")]
    return bool(named) and all(_UNIT.fullmatch(u) and not _is_label(v) for u, v in named)


def _stray_text(cells: list[Value]) -> str | None:
    """What a sum of a column of mostly numbers would pass over or fail on."""
    texts = [cell for cell in cells if isinstance(cell, str) and cell.strip()]
    if sum(isinstance(cell, int | float) for cell in cells) <= len(texts):
        return None
    known = {*MISSING, NOT_CALCULATED.lower()}
    return next((text for text in texts if text.strip().lower() not in known), None)


def _stored_reading(cells: list[Value]) -> Reading:
    types = set(map(type, cells))
    if str in types and len(types) > 1 and not any(c for c in cells if isinstance(c, str)):
        types.remove(str)
    kinds = {_KINDS.get(one, "text") for one in types}
    if kinds <= {"text"} and not any(cells):
        return Reading("empty")
    return Reading(kinds.pop() if len(kinds) == 1 else "mixed")


def _whole(value: Value) -> Value:
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return int(value) if whole else value  # type: ignore[arg-type]
