"""Tables in PDFs that others made: `python -m benchmarks.pdf_tables DATA [--misses HALF]`.

DATA holds `icdar2013/` (PDFs with their `-str.xml`) and `financebench/`. Files are taken in the
order of their names: the first, third and so on were tuned on, and the others held out.
Two measures are taken from the text that a model is given, and the third from the stored tables.
"""

import argparse
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from agent_core.documents.document import Document
from agent_core.documents.helper import ingest
from agent_core.documents.readers.pdf import read_pdf
from agent_core.documents.source import Options, Source
from benchmarks._statements import StatementLine, statement_lines, statement_pages
from benchmarks.harness import HALVES, Figure, report, throwaway_profile

_YEAR = re.compile(r"\b20[012]\d\b")
_SCALE = re.compile("(?i)thousands|millions")


class Outcome(NamedTuple):
    right: bool
    what: str
    wrapped: bool = False


def pages_of(path: Path) -> list[list[list[str]]]:
    """Each page's lines, as cells."""
    source = Source(path, path.name, "pdf", Options(effort="quick"))
    pages: dict[str, list[list[str]]] = {}
    for block in read_pdf(source):
        lines = [[cell.strip() for cell in line.split("|")] for line in block.text.splitlines()]
        pages.setdefault(block.place, []).extend(lines)
    return list(pages.values())


def _bare(text: str) -> str:
    """Letters and digits: the truth spells spaces, dashes and bullets in its own way."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).lower()


def icdar_rows(path: Path, scratch: Path) -> Iterator[Outcome]:
    """A row is right if one line has each of its cells as a cell, in order."""
    pages = pages_of(path)
    for region in ElementTree.parse(path.with_name(f"{path.stem}-str.xml")).iter("region"):
        page = int(region.attrib["page"])
        lines = [[_bare(cell) for cell in line] for line in pages[page - 1]]
        rows: dict[str, dict[int, str]] = {}
        for cell in region.iter("cell"):
            if _bare(text := cell.findtext("content") or ""):
                rows.setdefault(cell.attrib["start-row"], {})[int(cell.attrib["start-col"])] = text
        for row in rows.values():
            cells = [text for _, text in sorted(row.items())]
            wanted = [_bare(text) for text in cells]
            right = any(all(one in rest for one in wanted) for rest in map(iter, lines))
            yield Outcome(right, f"page {page}: {cells}", any("\n" in c.strip() for c in cells))


def statement_figures(path: Path, scratch: Path) -> Iterator[Outcome]:
    for number, part, written in statement_pages(path, scratch):
        [lines] = pages_of(part)
        for line in statement_lines(written):
            overs = _years_over([*line.figures.values()], lines)
            for year, over in zip(line.figures, overs, strict=True):
                yield Outcome(year == over, f"page {number}: {year}, not {over}: {line.written}")


def statement_cells(path: Path, scratch: Path) -> Iterator[Outcome]:
    """A figure is right if a table has it in a column that names its year alone, in a row with its
    label, and at the page's scale. That scale is not asked of a line about shares."""
    for number, part, written in statement_pages(path, scratch):
        store = ingest(str(part), "", str(scratch), str(scratch), {"effort": "quick"})
        cells = [
            (_YEAR.findall(column.name), re.sub(r"[$\s]", "", cell.text), _bare(row.label), cell)
            for table in Document(Path(store), "", "").tables()
            for row in table.rows
            for column, cell in zip(table.columns, row.cells, strict=True)
        ]
        stated = _SCALE.search("\n".join(written))
        scale = {"thousands": 1e3, "millions": 1e6}[stated[0].lower()] if stated else None
        for line in statement_lines(written):
            for year, figure in line.figures.items():
                right = any(
                    (years, text) == ([year], figure)
                    and label.endswith(_bare(line.label))
                    and (cell.scale == scale or cell.value is None or _about_shares(line))
                    for years, text, label, cell in cells
                )
                yield Outcome(right, f"page {number}: {year}: {line.written}")


def _about_shares(line: StatementLine) -> bool:
    named = re.search(r"(?i)\bshares?\b|^basic|^diluted", line.label)
    return bool(named) or any(re.search(r"\.\d\d", one) for one in line.figures.values())


def _years_over(figures: list[str], lines: list[list[str]]) -> list[str]:
    """The year in the nearest header over each figure's cell."""
    years: dict[int, str] = {}
    for line in lines:
        cells = [(n, re.sub(r"[$\s]", "", cell)) for n, cell in enumerate(line)]
        ending = [(n, cell) for n, cell in cells if cell][-len(figures) :]
        if [cell for _, cell in ending] == figures:
            return [years.get(n, "none") for n, _ in ending]
        named = {n: found[0] for n, c in enumerate(line) if len(found := _YEAR.findall(c)) == 1}
        if len(named) > 1:
            years = named
    return ["no row"] * len(figures)


def _share(name: str, outcomes: list[Outcome], target: float | None) -> Figure:
    right = sum(outcome.right for outcome in outcomes)
    share = 100 * right / max(len(outcomes), 1)
    return Figure(name, share, "%", at_least=target, detail=f"{right} of {len(outcomes)}")


def figures(data: Path, misses: str | None) -> Iterator[Figure]:
    sets: list[tuple[str, str, Callable[[Path, Path], Iterator[Outcome]], float]] = [
        ("ICDAR 2013 rows", "icdar2013", icdar_rows, 95),
        ("Figures under their year", "financebench/pdfs", statement_figures, 99),
        ("Cells with their year, label and scale", "financebench/pdfs", statement_cells, 99),
    ]
    for name, folder, judge, target in sets:
        halves: dict[str, list[Outcome]] = {half: [] for half in HALVES}
        with throwaway_profile() as scratch:
            for number, path in enumerate(sorted((data / folder).glob("*.pdf"))):
                half = HALVES[number % 2]
                for outcome in judge(path, scratch):
                    halves[half].append(outcome)
                    if half == misses and not outcome.right:
                        print(f"     {path.name} {outcome.what[:200]}")
        everything = [outcome for outcomes in halves.values() for outcome in outcomes]
        yield from (_share(f"{name}, {half}", halves[half], target) for half in HALVES)
        yield _share(f"{name}, all", everything, target)
        if wrapped := [outcome for outcome in everything if outcome.wrapped]:
            yield _share(f"{name} with a wrapped cell", wrapped, None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--misses", choices=HALVES, help="list what this half gets wrong")
    arguments = parser.parse_args()
    return report(figures(arguments.data, arguments.misses))


if __name__ == "__main__":
    sys.exit(main())
