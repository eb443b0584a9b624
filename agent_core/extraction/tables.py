"""What front ends can do with an extraction: read its rows, correct them and save them."""

import asyncio
from collections.abc import Iterable, Sequence
from pathlib import Path

from agent_core.checks.values import parse_value
from agent_core.errors import DeskhandError
from agent_core.events import Column, Extraction
from agent_core.extraction.cells import CellStore
from agent_core.extraction.rows import Listing, Row, as_json
from agent_core.workers.worker import call_once

SUFFIXES = (".xlsx", ".csv", ".json")


def require_savable(target: Path) -> None:
    if target.suffix.lower() not in SUFFIXES or target.is_dir():
        raise DeskhandError(f"Name a file that ends in one of: {', '.join(SUFFIXES)}.", "usage")


class ExtractedTables:
    def __init__(self, store: CellStore) -> None:
        self._store = store

    async def rows(self, listing: Listing) -> list[Row]:
        return await asyncio.to_thread(listing.rows, self._store)

    async def rows_of(self, listing: Listing, files: Iterable[int]) -> dict[int, list[Row]]:
        return await asyncio.to_thread(lambda: {n: listing.rows_of(n, self._store) for n in files})

    def confirm(self, extraction: Extraction, row: Row, column: Column) -> None:
        said = {"verdict": "supported", "user": "confirmed", "reason": "Confirmed by you."}
        cell = row.cells[column.name].model_copy(update=said)
        self._store.edit(row.file.content, extraction, column, row.number, cell)

    def correct(self, extraction: Extraction, row: Row, column: Column, text: str) -> None:
        """Empty `text` says that the file has no such value."""
        said = {"verdict": "supported", "user": "corrected", "reason": "Corrected by you."}
        cell = row.cells[column.name].model_copy(
            update={"value": parse_value(text, column.type), **said}
        )
        self._store.edit(row.file.content, extraction, column, row.number, cell)

    def revert(self, extraction: Extraction, row: Row, column: Column) -> None:
        self._store.edit(row.file.content, extraction, column, row.number, None)

    async def save(self, extraction: Extraction, rows: Sequence[Row], target: Path) -> None:
        require_savable(target)
        table = await asyncio.to_thread(as_json, extraction, rows)
        await call_once("agent_core.extraction.saving", "save", table=table, target=str(target))
