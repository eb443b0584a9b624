"""An extraction's rows: the files that its events list, with the cells that are kept for them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self, get_args

from agent_core.checks.evidence import written_by
from agent_core.checks.values import Value
from agent_core.documents.blocks import counted
from agent_core.documents.tables.model import Remark
from agent_core.errors import DeskhandError
from agent_core.events import (
    Event,
    Extraction,
    ExtractionStarted,
    FileExtracted,
    FileProduced,
    FilesChanged,
    ListedFile,
    QueryValue,
)
from agent_core.extraction.cells import Cell, CellStore

Status = Literal["done", "failed", "waiting"]


@dataclass(frozen=True)
class Row:
    file: ListedFile
    status: Status
    error: str | None = None
    cells: dict[str, Cell] = field(default_factory=dict)
    """By the column's name. A row that is not done has those that an earlier run gave it."""
    number: int = 0
    """Among its file's rows."""

    @property
    def doubted(self) -> list[str]:
        return [name for name, cell in self.cells.items() if cell.is_doubted]

    def value(self, column: str) -> QueryValue:
        return flat(self.cells[column].value) if column in self.cells else None


@dataclass
class Listing:
    """One extraction as its events stand so far."""

    extraction: Extraction
    files: list[ListedFile]
    errors: dict[int, str] = field(default_factory=dict)

    @classmethod
    def of(cls, started: ExtractionStarted) -> Self:
        return cls(started.extraction, list(started.listed))

    def apply(self, event: FileExtracted) -> None:
        if event.error:
            self.errors[event.number] = event.error
        elif event.document != self.files[event.number].content:  # it changed after the listing
            changed = {"content": event.document}
            self.files[event.number] = self.files[event.number].model_copy(update=changed)

    def rows(self, store: CellStore) -> list[Row]:
        return [row for number in range(len(self.files)) for row in self.rows_of(number, store)]

    def rows_of(self, number: int, store: CellStore) -> list[Row]:
        file, error = self.files[number], self.errors.get(number)
        try:
            answers = store.answers(file.content, self.extraction) if file.content else {}
        except DeskhandError as damaged:
            return [Row(file, "failed", str(damaged))]
        is_done = len(answers) == len(self.extraction.columns)
        status: Status = "done" if is_done else "failed" if error else "waiting"
        names = [column.name for column in answers]
        records = list(zip(*answers.values(), strict=False)) or [()]
        return [
            Row(file, status, None if is_done else error, dict(zip(names, cells, strict=True)), n)
            for n, cells in enumerate(records)
        ]


def listings(events: Iterable[Event]) -> dict[str, Listing]:
    """The latest of each name."""
    found: dict[str, Listing] = {}
    for event in events:
        if type(event) is ExtractionStarted:
            found[event.name] = Listing.of(event)
        elif type(event) is FileExtracted:
            found[event.name].apply(event)
    return found


def flat(value: Value) -> QueryValue:
    return "; ".join(value) if isinstance(value, list) else value


def tally(rows: Sequence[Row]) -> str:
    """ "40 files: 39 done, 1 failed. 117 cells: 98 supported, 4 doubted, 15 not found" """
    return in_words(counts_of(rows))


def counts_of(rows: Sequence[Row]) -> Counter[str]:
    """Of files by their status, and of cells by their standing."""
    files = Counter[str](row.status for row in rows if not row.number)
    return files + Counter(_standing(cell) for row in rows for cell in row.cells.values())


def in_words(counts: Counter[str]) -> str:
    def line(names: tuple[str, ...], noun: str) -> str:
        parts = [f"{counts[name]:,} {name}" for name in names if counts[name]]
        total = sum(counts[name] for name in names)
        return f"{counted(total, noun)}: {', '.join(parts)}." if parts else ""

    cells = line(("supported", "doubted", "unchecked", "not found"), "cell")
    return f"{line(get_args(Status), 'file')} {cells}".strip()


def caveats(
    name: str, extraction: Extraction, rows: Sequence[Row], events: Iterable[Event]
) -> tuple[Remark, ...]:
    """What must be said of an answer that is computed on these rows, in a chat with `events`."""
    remarks = []
    writes = (event for event in events if isinstance(event, FileProduced | FilesChanged))
    if own := {path for one in writes for path in written_by(one)} & {r.file.path for r in rows}:
        remarks.append(Remark("", f"{name} has {counted(len(own), 'file')} that a model wrote"))
    if missing := sum(row.status != "done" for row in rows):
        remarks.append(Remark("", f"{name} lacks the values of {counted(missing, 'file')}"))
    for column in extraction.columns:
        counts = Counter(_standing(r.cells[column.name]) for r in rows if column.name in r.cells)
        unsure = [f"{counts[one]:,} {one}" for one in sorted(counts.keys() - {"supported"})]
        if unsure:
            doubts = f"{column.name} was extracted by a model ({', '.join(unsure)})"
            remarks.append(Remark("", doubts, column.name))
    return tuple(remarks)


def as_json(extraction: Extraction, rows: Sequence[Row]) -> dict[str, Any]:
    def described(cell: Cell) -> dict[str, Any]:
        cited = cell.evidence
        where = {"place": (cited and cited.place) or None, "quote": (cited and cited.quote) or None}
        return cell.model_dump(exclude={"evidence"}) | where

    return {
        "columns": [column.model_dump() for column in extraction.columns],
        "rows": [
            {
                "file": row.file.name,
                "status": row.status,
                "error": row.error,
                "cells": {name: described(cell) for name, cell in row.cells.items()},
            }
            for row in rows
        ],
    }


def _standing(cell: Cell) -> str:
    if cell.is_doubted:
        return "doubted"
    return "not found" if cell.value is None and not cell.user else cell.verdict
