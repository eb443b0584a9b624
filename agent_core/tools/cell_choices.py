"""A workbook's cells by their row and column. Given an address to write, a small model misses."""

import re
from collections.abc import Iterator
from itertools import islice

from agent_core.documents.tables.model import Table
from agent_core.schemas import Schema
from agent_core.tools.chat_tables import shown_tables
from agent_core.tools.context import AgentContext

MOST_CHOICES, LONGEST_NAME = 1200, 60
_ADDRESS = re.compile(r"\[cell=([^\[\]]+)\]$")


def cell_choices(context: AgentContext) -> dict[str, Schema]:
    """Empty for a large workbook, or for several."""
    books = [one for one in shown_tables(context) if one.facts.kind == "workbook"]
    named = (name for book in books for table in book.tables() for name in _named_cells(table))
    choices = list(islice(named, MOST_CHOICES + 1))
    fits = len({book.origin for book in books}) == 1 and 0 < len(choices) <= MOST_CHOICES
    return {"cell": {"enum": choices}} if fits else {}


def address_of(choice: str) -> str:
    return found[1] if (found := _ADDRESS.search(choice)) else choice


def _named_cells(table: Table) -> Iterator[str]:
    """Both ways round: what the user names is a column in a list, and a row among assumptions."""
    for row in (*table.head, *table.rows):
        label = (row.label or f"{table.header[0]} {row.cells[0].text}")[:LONGEST_NAME]
        for column, cell in zip(table.header, row.cells, strict=True):
            is_heading = row.role == "header" and cell.amount is None
            if cell.text and cell.place.startswith("cell=") and not is_heading:
                yield f"{column[:LONGEST_NAME]} of {label} [{cell.place}]"
                yield f"{label}: {column[:LONGEST_NAME]} [{cell.place}]"
