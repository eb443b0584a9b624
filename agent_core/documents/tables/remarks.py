"""Putting into words what was guessed about a table, left out of it or left ambiguous."""

import re
import unicodedata
from datetime import date, timedelta
from itertools import compress

from agent_core.documents.blocks import counted, numbered
from agent_core.documents.tables.columns import ColumnFormat
from agent_core.documents.tables.model import Column, Remark
from agent_core.documents.tables.regions import Region
from agent_core.documents.tables.roles import Body
from agent_core.documents.tables.rows import RowData
from agent_core.documents.tables.scales import scale_name
from agent_core.documents.tables.shapes import Cells, filled, is_label, reach
from agent_core.documents.tables.sheet import address, plain

_NAMES_A_DATE = re.compile(
    r"(?<![a-z])(date|day|due|datum|fecha|dob)(?![a-z])|[a-z](?-i:Date)|日付|日期", re.I
)
_MOST_CATEGORIES = 1000
_SERIAL = re.compile(r"[1-5]\d{4}([.,]\d+)?")


class Remarks:
    def __init__(self, region: Region, body: Body, header: list[int]) -> None:
        """`header` counts within the region's rows."""
        self._region, self._body, self._sheet, self._header = region, body, body.sheet, header
        self._start = len(region.rows) - len(body.rows)
        self._word = "line" if body.sheet.lines else "row"
        self.found = [Remark(notice) for notice in body.sheet.notices]

    def _number_of(self, row: int) -> int:
        return self._sheet.number_of(self._body.positions[row])

    def _say(self, row: int, rest: str, guess: str) -> None:
        self.found.append(Remark(f"{self._word.title()} {self._number_of(row)} {rest}", guess))

    def on_rows(self) -> None:
        body, sheet = self._body, self._sheet
        if repeats := body.having("header"):
            said = "repeats the header; such rows are not counted as data."
            self._say(repeats[0], said, f"left out {counted(len(repeats), 'repeated header')}")
        if notes := [n for n in body.having("note") if any(map(str.isalnum, str(body.rows[n])))]:
            said = f"was taken for a note, not for data ({len(notes):,} in all)."
            self._say(notes[0], said, f"left out {counted(len(notes), 'note')}")
        if sections := body.having("section"):
            said = f"was taken for the name of a section ({len(sections):,} in all)."
            self._say(sections[0], said, f"left out {counted(len(sections), 'section heading')}")
        if doubts := body.doubtful:
            said = f"may hold totals ({len(doubts):,} in all), but counts as data."
            self._say(doubts[0], said, f"counted {counted(len(doubts), 'row')} that may be a total")
        totals = body.having("total", "subtotal")
        guess = f"left out {counted(len(totals), 'total row')}"
        if len(totals) == 1:
            self._say(totals[0], "holds the totals, so it is not counted as data.", guess)
        elif totals:
            places = numbered(self._word, map(self._number_of, totals)).capitalize()
            said = f"{places} hold subtotals or totals, and are not counted as data."
            self.found.append(Remark(said, guess))
        if strays := [address(*at) for at in sheet.strays]:
            cells = f"{counted(len(strays), 'cell')} far below the table ({strays[0]})"
            self.found.append(Remark(f"Computing leaves out {cells}.", f"left out {cells}"))
        data = body.having("data")
        for marked, what in ((sheet.hidden_rows, "hidden"), (sheet.struck_rows(), "struck-out")):
            if marked and (count := sum(body.positions[row] in marked for row in data)):
                self.found.append(Remark("", f"counted {counted(count, f'{what} row')}"))
        if sheet.lines and self._header:
            self._on_ragged_rows(data)

    def on_header(self, units_row: Cells) -> None:
        if not self._header:
            said = "No header was found, so the first row counts as data."
            self.found.append(Remark(said, "found no header"))
            return
        where = numbered(
            self._word, (self._sheet.number_of(self._region.positions[n]) for n in self._header)
        )
        if units := filled(units_row):
            last = self._sheet.number_of(self._region.positions[self._start - 1])
            said = (
                f"gives the units ({', '.join(map(plain, units))}), so it is not counted as data."
            )
            self.found.append(Remark(f"{self._word.title()} {last} {said}"))
        wordy = all(map(is_label, filled(self._region.rows[self._header[-1]])))
        if self._header[0] or len(self._header) > 1 + bool(units) or not wordy:
            title = "; what is above is a title" if self._header[0] else ""
            said = f"The header was taken to be {where}{title}."
            guess = "" if self._sheet.places else f"took {where} for the header"
            self.found.append(Remark(said, guess))

    def _on_ragged_rows(self, data: list[int]) -> None:
        rows = self._region.rows[self._start :]
        width = max(len(self._region.rows[n]) for n in self._header)
        odd = [row for row in data if len(rows[row]) != width]
        for word, found in (
            ("more", [row for row in odd if reach(rows[row]) > width]),
            ("fewer", [row for row in odd if len(rows[row]) < width]),
        ):
            if found:
                said = f"has {word} cells than the header ({len(found):,} in all)."
                self._say(
                    found[0],
                    said,
                    f"{counted(len(found), 'row')} with {word} cells than the header",
                )

    def on_columns(
        self, columns: list[Column], formats: list[ColumnFormat], data: RowData, grouped: list[int]
    ) -> None:
        is_data = [role == "data" for role in data.roles]
        for column, read, all_texts, measures in zip(
            columns, formats, data.texts, data.measures, strict=True
        ):
            texts = list(compress(all_texts, is_data))
            said = list(read.remarks)
            if column.position - self._region.left in grouped:
                notice = "names each group once; the name was repeated in the blanks below it."
                said.append((notice, "repeated group names in the blanks below them"))
            if column.kind == "text":
                said += _variant_spellings(texts)
            if column.kind == "number":
                said += _serial_dates(column.name, texts)
                if column.scale > 1:
                    said.append(("", f"amounts are in {scale_name(column.scale)}"))
                if measures:
                    said.append(("", "rows differ in unit or scale"))
            for rest, guess in said:
                notice = rest and f"Column “{column.name}” {rest}"
                self.found.append(Remark(notice, guess, column.name))


def _serial_dates(name: str, texts: list[str]) -> list[tuple[str, str]]:
    start = [text for text in texts[:200] if text]
    if not (_NAMES_A_DATE.search(name) and start and all(map(_SERIAL.fullmatch, start))):
        return []
    day = date(1899, 12, 30) + timedelta(int(start[0][:5]))
    said = f"may hold dates as a spreadsheet's serial numbers ({start[0]} would be {day})."
    return [(f"{said} They were left as numbers.", "serial dates left as numbers")]


def _variant_spellings(texts: list[str]) -> list[tuple[str, str]]:
    """“North” and “north.” make two groups, and a filter on one misses the other."""
    distinct, seen = dict.fromkeys(map(str.strip, texts)), dict[str, str]()
    for text in distinct if len(distinct) <= _MOST_CATEGORIES else ():
        folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
        if len(folded) > 1 and (first := seen.setdefault(folded, text)) != text:
            pair = f"“{first[:40]}” and “{text[:40]}”"
            return [(f"spells a value in two ways: {pair}.", f"{pair} count as different")]
    return []
