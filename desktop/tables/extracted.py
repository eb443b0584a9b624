"""An extraction's rows as they arrive, ready for a grid."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from agent_core.errors import DeskhandError
from agent_core.events import Citation, Column, Extraction, ExtractionStarted, FileExtracted
from agent_core.extraction.cells import Cell
from agent_core.extraction.rows import Listing, Row, counts_of, in_words
from desktop.bridge import Bridge
from desktop.tables.grid import Marked, TableGrid, from_memory

if TYPE_CHECKING:
    from agent_core.extraction.tables import ExtractedTables
    from agent_core.runtime import Runtime

REFRESH_MS = 300
FILES_AT_ONCE = 100
"""More would hold up the window."""


class Spot(NamedTuple):
    """What stands behind a cell of the grid. The file's own cell has no column."""

    file: int
    row: Row
    column: Column | None = None

    @property
    def cell(self) -> Cell | None:
        return self.row.cells.get(self.column.name) if self.column else None

    @property
    def citation(self) -> Citation | None:
        """Under the name that the file has now, which may have changed since it was asked."""
        named = {"source": self.row.file.name, "origin": self.row.file.path}
        if self.cell and self.cell.evidence:
            return self.cell.evidence.model_copy(update=named)
        other = next((one.evidence for one in self.row.cells.values() if one.evidence), None)
        return other and Citation.model_validate({"document": other.document, **named})


class ExtractedRows(QObject):
    changed = Signal()
    failed = Signal(DeskhandError)

    def __init__(self, bridge: Bridge, started: ExtractionStarted, parent: QObject) -> None:
        super().__init__(parent)
        self._bridge = bridge
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._load)
        self._is_loading = False
        self.restart(started)

    @property
    def extraction(self) -> Extraction:
        return self._listing.extraction

    @property
    def rows(self) -> list[Row]:
        return [row for number in sorted(self._rows) for row in self._rows[number]]

    @property
    def tally(self) -> str:
        return in_words(self._counts)

    def restart(self, started: ExtractionStarted) -> None:
        self.name, self._listing = started.name, Listing.of(started)
        self._rows: dict[int, list[Row]] = {}
        self._lines: dict[int, list[list[Marked]]] = {}
        self._counts = Counter[str]()
        self._stale = set(range(len(started.listed)))
        self._timer.start(0)

    def apply(self, event: FileExtracted) -> None:
        self._listing.apply(event)
        self._stale.add(event.number)
        if not self._timer.isActive():
            self._timer.start(REFRESH_MS)

    def show_in(self, grid: TableGrid, *, only_doubts: bool = False) -> None:
        lines = [line for number in sorted(self._lines) for line in self._lines[number]]
        if only_doubts:
            lines = [
                one for one, row in zip(lines, self.rows, strict=True) if row.doubted or row.error
            ]
        columns = self.extraction.columns
        names, kinds = [one.name for one in columns], [one.type for one in columns]
        grid.show_rows([self.tr("File"), *names], ["text", *kinds], len(lines), from_memory(lines))

    def edit(self, file: int, change: Callable[["ExtractedTables"], None]) -> None:
        def edited(_: None) -> None:
            # Copies of a file share their cells.
            files = self._listing.files
            self._stale |= {n for n, one in enumerate(files) if one.content == files[file].content}
            self._timer.start(0)

        self._bridge.call(lambda rt: change(rt.extractions), self, edited, self.failed.emit)

    def save(self, target: Path, on_done: Callable[[None], object]) -> None:
        listing = self._listing

        async def save(runtime: "Runtime") -> None:
            rows = await runtime.extractions.rows(listing)
            await runtime.extractions.save(listing.extraction, rows, target)

        self._bridge.call(save, self, on_done, self.failed.emit)

    def _load(self) -> None:
        if self._is_loading or not self._stale:
            return
        listing, wanted = self._listing, sorted(self._stale)[:FILES_AT_ONCE]
        self._is_loading, self._stale = True, self._stale.difference(wanted)

        def arrived(found: dict[int, list[Row]]) -> None:
            self._is_loading = False
            if listing is self._listing:
                self._counts -= counts_of([row for n in found for row in self._rows.get(n, ())])
                self._counts += counts_of([row for rows in found.values() for row in rows])
                self._rows |= found
                self._lines |= {n: [self._line(n, row) for row in found[n]] for n in found}
                self.changed.emit()
            if self._stale and not self._timer.isActive():
                self._timer.start(0)

        def failed(error: DeskhandError) -> None:
            self._is_loading = False
            self.failed.emit(error)

        self._bridge.call(lambda rt: rt.extractions.rows_of(listing, wanted), self, arrived, failed)

    def _line(self, file: int, row: Row) -> list[Marked]:
        look = {
            "done": ("", "muted", ""),
            "failed": ("alert", "danger", self.tr("Failed. {0}").format(row.error)),
            "waiting": ("clock", "muted", self.tr("Waiting.")),
        }[row.status]
        folder = f"{PurePath(self.extraction.paths[0]).name}/" * (len(self.extraction.paths) == 1)
        line = [Marked(row.file.name.removeprefix(folder), *look, Spot(file, row))]
        for column in self.extraction.columns:
            cell = row.cells.get(column.name)
            marks = self._look(cell) if cell else ("", "muted", look[2])
            line.append(Marked(row.value(column.name), *marks, Spot(file, row, column)))
        return line

    def _look(self, cell: Cell) -> tuple[str, str, str]:
        if cell.user:
            return "person", "accent", cell.reason
        if cell.is_doubted:
            return "alert", "danger", self.tr("Doubted. {0}").format(cell.reason)
        if cell.verdict == "supported":
            return "check", "accent", self.tr("The file has this quote, and the quote this value.")
        if cell.value is None:
            return "minus", "muted", cell.reason
        return "dot", "muted", self.tr("Unchecked. {0}").format(cell.reason)
