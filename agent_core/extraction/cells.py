"""Cells, kept beside a file's readings by its content and the column's question.

So they outlast a move, a rename and a crash, are in a backup, and go when the last chat that used
the file is deleted.
"""

import hashlib
import json
from pathlib import Path
from typing import Literal

from pydantic import RootModel, ValidationError

from agent_core.checks.values import Value
from agent_core.config.atomic import replacing
from agent_core.errors import DeskhandError
from agent_core.events import Citation, Column, Extraction, Record, Verdict


class Cell(Record):
    value: Value = None
    verdict: Verdict = "unchecked"
    reason: str = ""
    evidence: Citation | None = None
    coverage: str = ""
    """How much of the file the model was shown for it."""
    user: Literal["", "confirmed", "corrected"] = ""

    @property
    def is_doubted(self) -> bool:
        return self.verdict in ("contradicted", "unsupported")


Answers = dict[Column, list[Cell]]
"""A cell for each of the file's rows."""


class _Stored(RootModel[dict[str, Cell]]):
    """By the column's key and the row's number, as in `9f2c…/0`."""


class CellStore:
    """Its methods block. The user's cells have a file of their own, which no run writes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def answers(self, content: str, extraction: Extraction) -> Answers:
        """For the columns that have been asked, with the user's cells in place of the model's."""
        cells = self._read(content, "cells") | self._read(content, "edits")
        answers: Answers = {}
        for column in extraction.columns if cells else ():
            key, own = _key(extraction, column), list[Cell]()
            while cell := cells.get(f"{key}/{len(own)}"):
                own.append(cell)
            if own:
                answers[column] = own
        return answers

    def missing(self, content: str, extraction: Extraction) -> tuple[Column, ...]:
        answers = self.answers(content, extraction)
        return tuple(column for column in extraction.columns if column not in answers)

    def keep(self, content: str, extraction: Extraction, answers: Answers) -> None:
        new = {
            f"{_key(extraction, column)}/{row}": cell
            for column, cells in answers.items()
            for row, cell in enumerate(cells)
        }
        self._write(content, "cells", self._read(content, "cells") | new)

    def edit(
        self, content: str, extraction: Extraction, column: Column, row: int, cell: Cell | None
    ) -> None:
        """None brings the model's cell back."""
        edits, place = self._read(content, "edits"), f"{_key(extraction, column)}/{row}"
        edits.pop(place, None)
        self._write(content, "edits", edits | ({place: cell} if cell else {}))

    def _read(self, content: str, suffix: str) -> dict[str, Cell]:
        file = self._folder / f"{content}.{suffix}"
        try:
            return _Stored.model_validate_json(file.read_bytes()).root
        except FileNotFoundError:
            return {}
        except ValidationError as error:
            if suffix == "cells":  # the file is asked again
                return {}
            raise DeskhandError(
                f"Your corrections in {file} are damaged. Restore that file, or delete it.",
                "damaged",
            ) from error

    def _write(self, content: str, suffix: str, cells: dict[str, Cell]) -> None:
        with replacing(self._folder / f"{content}.{suffix}") as draft:
            draft.write_text(_Stored(cells).model_dump_json(exclude_defaults=True), "utf-8")


def _key(extraction: Extraction, column: Column) -> str:
    """A column may be renamed. A file's several rows line up only if all were asked together."""
    asked: list[object] = [column.type, column.question]
    if extraction.row_per:
        asked += [extraction.row_per, sorted((c.type, c.question) for c in extraction.columns)]
    return hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:16]
