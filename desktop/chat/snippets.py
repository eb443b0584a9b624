"""The code blocks and tables of an answer, in the forms in which they are copied."""

from dataclasses import dataclass, field, replace

from PySide6.QtCore import QMimeData

from desktop.clipboard import as_cells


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
        if self.rows:
            return as_cells(self.rows, typed=False)
        data = QMimeData()
        data.setText(self.code.removesuffix("\n"))
        return data
