"""Editing workbooks: what stays identical, how many formulas agree with Excel, and the speed.

The first two need workbooks that Excel saved. `DESKHAND_WORKBOOKS` lists their folders.
"""

import os
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl

from agent_core.office.book_changes import BookChanges, same_value
from agent_core.office.calculation import recalculate, some
from agent_core.office.dependencies import named
from agent_core.office.formulas import FormulaBook
from agent_core.office.parts import Parts
from agent_core.office.rendering import libreoffice
from agent_core.office.sheet_xml import sheet_parts
from agent_core.office.workbook import StoredWorkbook
from benchmarks.harness import Figure, side_by_side

ROWS = 100_000
_RESULT = re.compile(rb"(<f\b[^>]*/>|</f>)<v>[^<]*</v>")


def measure() -> Iterator[Figure]:
    folders = filter(None, os.environ.get("DESKHAND_WORKBOOKS", "").split(os.pathsep))
    books = sorted(path for folder in folders for path in Path(folder).glob("*.xls[xm]"))
    with TemporaryDirectory() as folder:
        out = Path(folder, "out.xlsx")
        if books:
            yield _identical(books, out)
            yield from _agreement(books, out)
        yield from _speed(Path(folder, "large.xlsx"), out)


def _identical(books: list[Path], out: Path) -> Figure:
    """A cell is added to the first sheet. Recalculating is left out where it would fill in gaps."""
    faults = []
    for path in books:
        book = StoredWorkbook(path)
        sheet = book.worksheets[0]
        sheet.cell(1, sheet.max_column + 2, "Note")
        book.save(copy := out.with_suffix(path.suffix))
        if not _lacks_values(FormulaBook(old := Parts.read(path))):
            recalculate(copy, path)
        new = Parts.read(copy)
        touched = {name for name in {*old, *new} if old.get(name) != new.get(name)}
        if others := touched - {sheet_parts(old)[sheet.title]}:
            faults.append(f"{path.name}: {', '.join(sorted(others))}")
    share = 100 * (1 - len(faults) / len(books))
    detail = "; ".join([f"of {len(books)}", *faults])
    return Figure("Workbooks with every other part identical", share, "%", None, 100, detail)


def _agreement(books: list[Path], out: Path) -> Iterator[Figure]:
    """The stored values are taken out first, so that none can be carried over."""
    outcomes: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path in books:
        parts = Parts.read(path)
        judge, reference = "Excel", FormulaBook(Parts(parts))
        if _lacks_values(reference):
            judge, reference = "LibreOffice", _by_libreoffice(path, out.parent) or reference
        for part in sheet_parts(parts).values():
            parts[part] = _RESULT.sub(rb"\1", parts[part])
        out.write_bytes(parts.packed())
        recalculate(out)
        ours = FormulaBook(Parts.read(out))
        for place in ours.formulas:
            stored, cell = reference.cell(place), ours.cell(place)
            other = "left for Excel" if cell.value is None else "different"
            if stored.value is not None:
                outcome = "same" if same_value(stored, cell) else other
                outcomes[judge][outcome].append(f"{path.stem} {named(place)}")
    for judge, found in outcomes.items():
        total, same = sum(map(len, found.values())), len(found.pop("same", ()))
        detail = "; ".join([f"of {total:,}", *(f"{how}: {some(at)}" for how, at in found.items())])
        target = 99.5 if judge == "Excel" else None
        yield Figure(
            f"Formulas that agree with {judge}", 100 * same / total, "%", None, target, detail
        )


def _lacks_values(book: FormulaBook) -> bool:
    return any(book.cell(place).value is None for place in book.formulas)


def _by_libreoffice(path: Path, folder: Path) -> FormulaBook | None:
    if not (program := libreoffice()):
        return None
    own = [f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--outdir", str(folder)]
    subprocess.run([program, "--convert-to", "xlsx", *own, path], capture_output=True, check=True)
    return FormulaBook(Parts.read(folder / f"{path.stem}.xlsx"))


def _speed(large: Path, out: Path) -> Iterator[Figure]:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Sales")
    sheet.append(["Day", "Region", "Units", "Price", "Note", "=SUM(C:C)"])
    for row in range(ROWS):
        sheet.append([date(2024, 1, 1 + row % 28), f"R{row % 9}", row % 50, row / 7, f"No. {row}"])
    book.calculation.fullCalcOnLoad = False
    book.save(large)
    recalculate(large)

    def edit(load: Callable[[Path], openpyxl.Workbook]) -> None:
        opened = load(large)
        opened["Sales"]["C500"] = 7
        opened.save(out)

    def edit_and_review() -> None:
        edit(StoredWorkbook)
        recalculate(out, large)
        BookChanges(large, out)

    works = (lambda: edit(openpyxl.load_workbook), lambda: edit(StoredWorkbook), edit_and_review)
    theirs, ours, whole = side_by_side(*map(_cpu_seconds, works), rounds=3)
    name, detail = f"One cell of {ROWS:,} rows, against openpyxl", f"{ours:.2f} s, {theirs:.2f} s"
    yield Figure(name, theirs / ours, "× as fast", at_least=5, detail=detail)
    yield Figure(
        "The same, recalculated and compared", theirs / whole, "× as fast", detail=f"{whole:.2f} s"
    )


def _cpu_seconds(work: Callable[[], None]) -> Callable[[], float]:
    def timed() -> float:
        started = time.process_time()
        work()
        return time.process_time() - started

    return timed
