"""The code blocks and tables of an answer, in the forms in which they are copied."""

import csv
import io
from dataclasses import dataclass, field, replace
from html import escape

from PySide6.QtCore import QMimeData

from agent_core.documents.tables.formulas import as_text


@dataclass
class Snippet:
    code: str = ""
    rows: list[list[str]] = field(default_factory=list)
    """A table's, the head first."""
    start: int = 0
    end: int = 0
    """Where it is in the text view's document."""
    language: str = ""

    def joined(self, more: "Snippet") -> "Snippet":
        """With its next piece, which repeats a table's head."""
        return replace(
            self, code=self.code + more.code, rows=self.rows + more.rows[1:], end=more.end
        )

    def for_clipboard(self) -> QMimeData:
        """A table goes as tab-separated text and as HTML, and no cell of it runs as a formula."""
        data = QMimeData()
        if not self.rows:
            data.setText(self.code.removesuffix("\n"))
            return data
        rows = [[as_text(cell) for cell in row] for row in self.rows]
        text = io.StringIO()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
        data.setText(text.getvalue())
        lines = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows)
        body = "".join(f"<tr>{line}</tr>" for line in lines)
        data.setHtml(f'<meta charset="utf-8"><table>{body}</table>')
        return data
