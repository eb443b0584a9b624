"""A query's stored result, for a card that sorts and scrolls to any size."""

from pathlib import Path
from typing import Any

from agent_core.documents.tables.model import Cell, Column, Remark, Row, Table
from agent_core.documents.tables.sheet import plain
from agent_core.events import QueryRan, QueryValue, StoredResult
from agent_core.workers.worker import WorkerPool


class QueryResults:
    """`sort` is a column's number, from 0. Blanks sort last."""

    def __init__(self, spill: Path) -> None:
        self._spill = spill
        self._helpers = WorkerPool("agent_core.queries.results_helper", size=2)

    async def page(
        self,
        ran: StoredResult,
        start: int,
        count: int,
        sort: int | None = None,
        descending: bool = False,
    ) -> list[list[QueryValue]]:
        """Rows from `start` on. Those that the event itself has need no helper."""
        if sort is None and min(start + count, ran.row_count) <= len(ran.rows):
            return [list(row) for row in ran.rows[start : start + count]]
        return list(await self._call("page", ran, sort, descending, start=start, count=count))

    async def save(
        self, ran: StoredResult, target: Path, sort: int | None = None, descending: bool = False
    ) -> None:
        """All rows, as a workbook if `target` ends in .xlsx and otherwise as CSV."""
        await self._call("save", ran, sort, descending, target=str(target))

    def close(self) -> None:
        self._helpers.close()

    async def _call(
        self, function: str, ran: StoredResult, sort: int | None, descending: bool, **given: Any
    ) -> Any:
        given |= {"path": ran.result, "spill": str(self._spill)}
        return await self._helpers.call(function, None, sort=sort, descending=descending, **given)


def table_of(ran: QueryRan, place: str = "") -> Table:
    """The rows that the model was shown."""
    columns = tuple(
        Column(position, name, (name,), kind)
        for position, (name, kind) in enumerate(zip(ran.columns, ran.kinds, strict=True))
    )
    rows = []
    for position, values in enumerate(ran.rows):
        cells = tuple(Cell(place, "" if one is None else plain(one), one) for one in values)
        label = " · ".join(one for one in values if isinstance(one, str)) or cells[0].text
        rows.append(Row(position, place, "data", label if len(cells) > 1 else "", "", None, cells))
    remarks = tuple(Remark("", guess) for guess in ran.guesses)
    return Table("Result", columns, rows, data_rows=ran.row_count, remarks=remarks)
