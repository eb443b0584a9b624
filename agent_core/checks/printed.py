"""The tables in a program's output. pandas pads lines alike, and aligns columns to the right."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from agent_core.documents.tables.model import Cell, Column, Row, Table

_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?")


def printed_tables(printed: str, place: str) -> Iterator[Table]:
    for _, alike in groupby(printed.splitlines(), len):
        header, *lines = alike
        lines = [line for line in lines if not line.endswith(" ")]  # the index's name
        ends = sorted(set.intersection(*map(_ends, [header, *lines])))
        if lines and len(ends) > 1 and not any(map(_is_a_figure, header.split())):
            names = _cut(header, ends)
            columns = tuple(Column(at, name, (name,)) for at, name in enumerate(names))
            rows = [_row(at, _cut(line, ends), place) for at, line in enumerate(lines)]
            yield Table("Result", columns, rows, data_rows=len(rows))


def _ends(line: str) -> set[int]:
    return {found.end() for found in re.finditer(r"\S+", line)}


def _is_a_figure(word: str) -> bool:
    return bool(_NUMBER.fullmatch(word)) and not re.fullmatch(r"(?:19|20)\d\d", word)


def _cut(line: str, ends: list[int]) -> list[str]:
    """The index comes first. It is aligned to the left, and has no end in common."""
    first, *rest = (line[start:end] for start, end in pairwise([0, *ends]))
    index, _, cell = first.rpartition("  ")
    return [text.strip() for text in (index, cell, *rest)]


def _row(position: int, texts: list[str], place: str) -> Row:
    index, *rest = texts
    values = [float(one.replace(",", "")) if _NUMBER.fullmatch(one) else None for one in rest]
    index = "" if index.isdigit() and len(index) < 4 else index
    cells = (Cell(place, index, index), *map(Cell, [place] * len(rest), rest, values))
    label = " · ".join(cell.text for cell in cells if cell.text and cell.amount is None)
    return Row(position, place, "data", label, "", None, cells)
