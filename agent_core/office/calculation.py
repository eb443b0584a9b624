"""Recalculating a workbook. What the engine can't be trusted with is left blank, for Excel.

A formula that the edit can't reach keeps the value that Excel stored. If the engine gives another
there, it is wrong, and so is whatever it builds on that.
"""

import io
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

from agent_core.documents.blocks import counted
from agent_core.office.book_changes import BookChanges, differing_cells, is_edited, same_value
from agent_core.office.book_index import BOOK_ORDER
from agent_core.office.dependencies import Place, named
from agent_core.office.formulas import FormulaBook, calls_in
from agent_core.office.parts import Parts
from agent_core.office.sheet_settings import child
from agent_core.office.sheet_xml import StoredCell, attributes, sheet_parts, with_value

CELLS_NAMED = 5

_ANY_FORMULA = re.compile(rb"<(?:\w+:)?f\b[^>]*(?<!/)>([^<]*)")
_VOLATILE = {"NOW", "TODAY", "RAND", "RANDBETWEEN", "RANDARRAY"}
_DISAGREES = "they depend on {}, where calculating here gives another value than Excel stored"


@dataclass
class Calculation:
    formulas: bool = True
    left_for_excel: dict[str, list[str]] = field(default_factory=dict)
    """The cells that have no value, by the reason."""

    def notes(self) -> list[str]:
        return [
            f"No value until Excel opens it, because {reason}: {some(cells)}."
            for reason, cells in self.left_for_excel.items()
        ]


def recalculate(path: Path, original: Path | None = None) -> Calculation:
    """Store the value of each formula in the file. Parts with no new value stay as they are."""
    parts = Parts.read(path)
    places = sheet_parts(parts).values()
    texts = b"\n".join({text for part in places for text in _ANY_FORMULA.findall(parts[part])})
    if not texts:
        return Calculation(formulas=False)
    saved, (book, doubts) = FormulaBook(parts), _calculated(path, parts, texts.decode())
    kept: dict[Place, StoredCell] = {}
    if original and _has_current_values(before := FormulaBook(Parts.read(original)), saved):
        kept = _values_to_keep(before, saved, book, doubts, texts.decode())
    direct = set().union(*doubts.values())
    blank = (book.reached(direct) if direct else set()) - kept.keys()
    left = {why: cells & blank for why, cells in doubts.items()}
    if indirect := blank - direct:
        causes = (
            why if why.startswith("they") else f"they depend on cells where {why}" for why in doubts
        )
        left["; or ".join(causes)] = indirect
    _write(path, saved, book, kept | dict.fromkeys(blank, StoredCell()), is_whole=not blank)
    return Calculation(True, {why: [*map(named, sorted(at))] for why, at in left.items() if at})


def changes_between(original: Path | None, edited: Path) -> BookChanges:
    """If the original has formulas with no value, a calculated copy stands in for it."""
    changes = BookChanges(original, edited)
    if not (original and changes.lacks_earlier_values):
        return changes
    with TemporaryDirectory() as folder:
        recalculate(copy := copyfile(original, Path(folder, original.name)))
        return BookChanges(copy, edited)


def some(cells: list[str]) -> str:
    more = len(cells) - CELLS_NAMED
    return ", ".join(cells[:CELLS_NAMED]) + (f" and {counted(more, 'other')}" if more > 0 else "")


def _calculated(path: Path, parts: Parts, texts: str) -> tuple[FormulaBook, dict[str, set[Place]]]:
    from formualizer import recalculate_xlsx_bytes

    try:
        content = recalculate_xlsx_bytes(path.read_bytes())["bytes"]
    except Exception as error:  # it has no class of its own for them
        book = FormulaBook(parts)
        cause = str(error).partition("failed: ")[2] or str(error)
        circular = "the workbook has a circular reference"
        return book, {
            circular if "#CIRC" in cause else f"calculating failed ({cause})": {*book.formulas}
        }
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        book = FormulaBook(Parts({name: archive.read(name) for name in archive.namelist()}))
    return book, book.doubts(texts)


def _has_current_values(before: FormulaBook, saved: FormulaBook) -> bool:
    """Whether the original's values hold wherever no edited cell reaches."""
    settings = before.parts.xml(before.parts.main).find("{*}calcPr")
    given = {} if settings is None else settings.attrib
    # Libraries that store 0 for every formula set the first.
    if given.get("fullCalcOnLoad") in ("1", "true") or given.get("calcMode") == "manual":
        return False
    old, new = before.references, saved.references
    same_sheets = sheet_parts(before.parts).keys() <= sheet_parts(saved.parts).keys()
    same_names = all(
        new.names.get(name) == meaning
        for name, meaning in old.names.items()
        if name[:6] != "_xlnm."
    )
    return same_sheets and same_names and old.tables.items() <= new.tables.items()


def _values_to_keep(
    before: FormulaBook,
    saved: FormulaBook,
    book: FormulaBook,
    doubts: dict[str, set[Place]],
    texts: str,
) -> dict[Place, StoredCell]:
    """Excel's values out of the edit's reach. Where the engine's differ, `doubts` grows."""
    if not doubts and all(
        book.parts[p] == saved.parts[p] for p in sheet_parts(book.parts).values()
    ):
        return {}
    if not before.formulas:
        return {}
    edited = _edited(before, saved)
    if calls_in(texts) & _VOLATILE:
        edited |= {at for at, text in book.formulas.items() if calls_in(text) & _VOLATILE}
    steady = book.with_arrays(book.formulas.keys() - book.reached(edited))
    kept = {at: cell for at in steady if (cell := before.cell(at)).value is not None}
    wrong = {at for at, cell in kept.items() if not same_value(cell, book.cell(at))}
    if wrong and doubts:
        wrong -= book.reached(set().union(*doubts.values()))
    if wrong:
        doubts[_DISAGREES.format(some([*map(named, sorted(wrong))]))] = wrong
    return kept


def _edited(before: FormulaBook, saved: FormulaBook) -> set[Place]:
    edited: set[Place] = set()
    same_text = before.strings.xml == saved.strings.xml
    for title, sheet in saved.sheets.items():
        old = before.sheets.get(title)
        cells = differing_cells(old, sheet, same_text)
        edited |= {(title, at) for at, first, second in cells if is_edited(first, second)}
        for row, xml in old.rows.items() if old else ():
            now = sheet.rows.get(row, xml)  # SUBTOTAL leaves hidden rows out
            if now != xml and attributes(now).get("hidden") != attributes(xml).get("hidden"):
                edited |= {(title, (row, column)) for column in sheet.elements(row)}
    return edited


def _write(
    path: Path,
    saved: FormulaBook,
    book: FormulaBook,
    values: dict[Place, StoredCell],
    *,
    is_whole: bool,
) -> None:
    """`book`, with `values` in place of its own."""
    parts = Parts(book.parts)
    rows: dict[str, dict[int, str]] = defaultdict(dict)
    for place, cell in values.items():
        title, (row, column) = place
        sheet, now = book.sheets[title], book.cell(place)
        if (now.kind, now.value) != (cell.kind, cell.value) and (
            xml := sheet.elements(row).get(column)
        ):
            was = saved.cell(place)
            as_saved = cell.value is not None and (was.kind, was.value) == (cell.kind, cell.value)
            new = saved.sheets[title].elements(row)[column] if as_saved else with_value(xml, cell)
            rows[title][row] = rows[title].get(row, sheet.rows[row]).replace(xml, new)
    for title, part in sheet_parts(parts).items():
        if title in rows:
            as_saved = book.sheets[title].rows | rows[title] == saved.sheets[title].rows
            parts[part] = saved.parts[part] if as_saved else book.sheets[title].joined(rows[title])
    root = parts.xml(parts.main)
    if not is_whole and (asks := child(root, "calcPr", BOOK_ORDER)).get("fullCalcOnLoad") != "1":
        asks.set("fullCalcOnLoad", "1")
        parts.put(parts.main, root)
    if parts != saved.parts:
        path.write_bytes(parts.packed())
