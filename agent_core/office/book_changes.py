"""How an edited workbook differs from its original: cells, values, sheets and lost parts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from math import isclose
from pathlib import Path
from typing import Any

from agent_core.documents.blocks import counted
from agent_core.office.dependencies import Place, named
from agent_core.office.parts import Parts
from agent_core.office.sheet_xml import Position, SheetXml, StoredCell
from agent_core.office.workbook import StoredWorkbook

LONGEST_SHOWN = 80
MOST_LISTED = 300
EMPTY = "(empty)"

# What each feature is called, the parts that hold it, and its element if a part holds several.
_FEATURES: dict[str, tuple[str, bytes | None]] = {
    "chart": (r"/charts/chart[^/]*\.xml$", None),
    "chart style": (r"/charts/style[^/]*\.xml$", None),
    "picture": (r"/drawings/[^/]*\.xml$", b"pic"),
    "text box or shape": (r"/drawings/[^/]*\.xml$", b"sp|cxnSp"),
    "pivot table": (r"/pivotTables/[^/]*\.xml$", None),
    "slicer or timeline": (r"/(slicers|timelines)/[^/]*\.xml$", None),
    "table": (r"/tables/[^/]*\.xml$", None),
    "macro project": (r"vbaProject\.bin$", None),
    "form control": (r"/(ctrlProps|activeX)/[^/]*\.xml$", None),
    "embedded file": (r"/embeddings/", None),
    "data connection": (r"/connections\.xml$", b"connection"),
    "link to another workbook": (r"/externalLinks/[^/]*\.xml$", None),
    "comment": (r"/comments?\d*\.xml$", b"comment"),
    "comment thread": (r"/threadedComments/[^/]*\.xml$", b"threadedComment"),
    "conditional format": (r"/worksheets/[^/]*\.xml$", b"cfRule"),
    "validation rule": (r"/worksheets/[^/]*\.xml$", b"dataValidation"),
    "sparkline": (r"/worksheets/[^/]*\.xml$", b"sparkline"),
}


@dataclass(frozen=True)
class CellChange:
    place: Place
    before: str
    after: str

    def __str__(self) -> str:
        before = "" if self.before == EMPTY else f"{self.before} → "
        return f"{named(self.place)}: {before}{self.after}"


class BookChanges:
    def __init__(self, original: Path | None, edited: Path) -> None:
        old, new = StoredWorkbook(original) if original else None, StoredWorkbook(edited)
        titles = old.sheetnames if old else []
        self.added = [title for title in new.sheetnames if title not in titles]
        self.removed = [title for title in titles if title not in new.sheetnames]
        self.lost = lost_parts(old.parts, new.parts) if old else []
        self.edited: list[CellChange] = []
        """Those given another value or formula. A new sheet's cells are among them."""
        self.moved: list[CellChange] = []
        """Formulas that are the same, and give another value."""
        self.errors: list[str] = []
        """The cells that now give an error, each with it."""
        self.lacks_earlier_values = False
        """The original was saved without calculating, so `moved` is incomplete."""
        same_text = old is not None and old.strings.xml == new.strings.xml
        earlier = {sheet.title: sheet for sheet in old.worksheets} if old else {}
        for sheet in new.worksheets:
            self._compare(earlier.get(sheet.title), sheet, same_text)

    def lines(self) -> Iterator[str]:
        """For a card. What does harm comes first, and what only fills empty cells last."""
        edited = [one for one in self.edited if one.before != EMPTY]
        filled = [f"+{one}" for one in self.edited if one.before == EMPTY]
        sections = {
            "Lost": [f"-{one}" for one in (*(f"sheet {s}" for s in self.removed), *self.lost)],
            "New errors": [f"-{one}" for one in self.errors],
            counted(len(edited), "changed cell"): _sample([*map(_redlined, edited)]),
            f"{counted(len(self.moved), 'value')} moved as a result": _sample(
                [*map(_redlined, self.moved)]
            ),
            counted(len(self.added), "new sheet"): [f"+{title}" for title in self.added],
            counted(len(filled), "new cell"): _sample(filled),
        }
        for heading, lines in sections.items():
            yield from [f"@@ {heading} @@", *lines] if lines else ()
        if not any(sections.values()):
            yield "No value or formula differs. Formats, charts and the like may."

    def _compare(self, old: Any, new: Any, same_text: bool) -> None:
        for at, before, after in differing_cells(old and old.stored, new.stored, same_text):
            place, is_edit = (new.title, at), is_edited(before, after)
            shown = _shown(old, before, is_edit), _shown(new, after, is_edit)
            if is_edit or before.value is not None:
                (self.edited if is_edit else self.moved).append(CellChange(place, *shown))
            else:
                self.lacks_earlier_values = True
            if after.kind == "e" and after.value and not same_value(before, after):
                self.errors.append(f"{named(place)} {after.value}")


def differing_cells(
    old: SheetXml | None, new: SheetXml, same_text: bool
) -> Iterator[tuple[Position, StoredCell, StoredCell]]:
    """`same_text` says that both have the same shared strings, so equal XML means equal cells."""
    rows, blank = old.rows if old else {}, StoredCell()
    for row in sorted({*rows, *new.rows}):
        if not (same_text and rows.get(row) == new.rows.get(row)):
            before, after = old.elements(row) if old else {}, new.elements(row)
            for column in sorted({*before, *after}):
                # A shared formula's text is in another cell, which may have changed.
                if (
                    same_text
                    and before.get(column) == after.get(column)
                    and " si=" not in after[column]
                ):
                    continue
                first = old.cell(row, column) if old else blank
                second = new.cell(row, column)
                if first.formula != second.formula or not same_value(first, second):
                    yield (row, column), first, second


def is_edited(before: StoredCell, after: StoredCell) -> bool:
    return not (before.formula and before.formula == after.formula)


def same_value(first: StoredCell, second: StoredCell) -> bool:
    """Two programs seldom agree on the last digits of a float."""
    if first.kind == second.kind == "n" and first.value and second.value:
        return isclose(float(first.value), float(second.value), rel_tol=1e-12, abs_tol=1e-14)
    if not first.value and not second.value:
        return True
    return (first.kind, first.value) == (second.kind, second.value)


def lost_parts(old: Parts, new: Parts) -> list[str]:
    """As in "chart (2 of 3)"."""
    counts = ((name, _count(old, *how), _count(new, *how)) for name, how in _FEATURES.items())
    return [f"{name} ({had - has} of {had})" for name, had, has in counts if has < had]


def _count(parts: Parts, pattern: str, element: bytes | None) -> int:
    holders = [part for name, part in parts.items() if re.search(pattern, name)]
    if element is None:
        return len(holders)
    opening = re.compile(rb"<(?:\w+:)?(?:%s)[\s>/]" % element)
    # In a sheet they all follow the cells, which are slow to search.
    return sum(len(opening.findall(part, max(part.rfind(b"sheetData"), 0))) for part in holders)


def _shown(sheet: Any, cell: StoredCell, with_formula: bool) -> str:
    value = sheet.value_of(cell) if sheet else None
    if value is None:
        text = "(left for Excel)" if cell.formula else EMPTY
    elif isinstance(value, datetime) and value.time() == time():
        text = f"{value:%Y-%m-%d}"
    else:
        text = f"{value:.12g}" if isinstance(value, float) else str(value)
    text = text if len(text) <= LONGEST_SHOWN else f"{text[:LONGEST_SHOWN]}…"
    return f"{cell.formula} = {text}" if with_formula and cell.formula else text


def _redlined(change: CellChange) -> str:
    return f" {named(change.place)}: [-{change.before}-] → {{+{change.after}+}}"


def _sample(lines: list[str]) -> list[str]:
    """So that a long new column does not push the other sections off the card."""
    rest = len(lines) - MOST_LISTED
    return lines[:MOST_LISTED] + ([f" … and {rest:,} more"] if rest > 0 else [])
