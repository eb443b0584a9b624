"""Tables for the clipboard."""

import csv
import html
import io
from collections.abc import Sequence

from PySide6.QtCore import QMimeData

from agent_core.documents.tables.formulas import as_text
from agent_core.documents.tables.sheet import plain
from agent_core.events import QueryValue


def as_cells(rows: Sequence[Sequence[QueryValue]], *, typed: bool) -> QMimeData:
    """As tab-separated text and as HTML, in which no cell runs as a formula.

    If the values are `typed`, the HTML declares each string to be text, so that 007 stays 007.
    """

    def text(value: QueryValue) -> str:
        return "" if value is None else as_text(value) if isinstance(value, str) else plain(value)

    def cell(value: QueryValue) -> str:
        style = " style='mso-number-format:\"\\@\"'" * (typed and isinstance(value, str))
        return f"<td{style}>{html.escape(text(value))}</td>"

    lines, data = io.StringIO(), QMimeData()
    csv.writer(lines, delimiter="\t", lineterminator="\n").writerows(map(text, r) for r in rows)
    data.setText(lines.getvalue())
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
    data.setHtml(f'<meta charset="utf-8"><table>{body}</table>')
    return data
