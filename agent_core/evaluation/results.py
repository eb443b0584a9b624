"""What came of each task, kept on disk as it finishes."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from agent_core.config.atomic import replacing
from agent_core.config.settings import describe_invalid
from agent_core.errors import DeskhandError
from agent_core.evaluation.scoring import Failure
from agent_core.storage.locks import exclusive

RESULTS, SUPERSEDED = "results.jsonl", "superseded.jsonl"

Key = tuple[str, str, str]


class Row(BaseModel):
    """A line of `results.jsonl`. Fields are never renamed, and unknown ones are kept."""

    model_config = ConfigDict(extra="allow", frozen=True)

    task_id: str
    model: str
    agent: str = ""
    level: str = ""
    question: str = ""
    correct: bool | None
    """None where the true answer is withheld."""
    is_solvable: bool | None
    prediction: str | None
    answer: str
    unsolvable_reason: str | None = None
    error: str | None = None
    failure: Failure | None = None
    seconds: float = 0.0
    cost_usd: float | None = None
    reasoning_trace: str = ""
    trace: str | None = None
    """The trace's file, from the results' folder."""
    setup: dict[str, str] = {}
    """All that the result depends on, so that a change is noticed."""

    @property
    def key(self) -> Key:
        return self.task_id, self.model, self.agent

    @property
    def said(self) -> str:
        return self.prediction or self.unsolvable_reason or self.error or ""

    @property
    def outcome(self) -> str:
        return self.failure or ("correct" if self.correct else "not scored")


class Results:
    """With no folder, they are kept in memory only."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.rows = {row.key: row for row in self._stored()}

    def add(self, row: Row) -> None:
        self.rows[row.key] = row
        self._append(RESULTS, [row])

    def rewrite(self, rescored: Iterable[Row], superseded: list[Row]) -> None:
        """Those that are to be run again move to a file of their own."""
        self._append(SUPERSEDED, superseded)
        self.rows |= {row.key: row for row in rescored}
        for row in superseded:
            del self.rows[row.key]
        if self.folder:
            with replacing(self.folder / RESULTS) as draft:
                draft.write_bytes(_lines(self.rows.values()))

    def _append(self, name: str, rows: list[Row]) -> None:
        if self.folder and rows:
            with (self.folder / name).open("ab") as file:
                file.write(_lines(rows))
                file.flush()
                os.fsync(file.fileno())

    def _stored(self) -> Iterator[Row]:
        if not (self.folder and (path := self.folder / RESULTS).exists()):
            return
        lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").split(b"\n")
        for number, line in enumerate(lines, 1):
            try:
                yield from [Row.model_validate_json(line)] if line.strip() else ()
            except ValidationError as error:
                if number < len(lines):  # a crash may cut the last short; that task is run again
                    raise DeskhandError(
                        f"Line {number} of {path} is damaged ({describe_invalid(error)}). Delete "
                        "that line to have its task run again."
                    ) from error


def locked(folder: Path) -> AbstractContextManager[None]:
    """Two evaluations in one folder would each pay for every task."""
    folder.mkdir(parents=True, exist_ok=True)
    busy = DeskhandError(f"Another evaluation is writing to {folder}. Let it end.")
    return exclusive(folder / ".lock", busy)


def _lines(rows: Iterable[Row]) -> bytes:
    return "".join(json.dumps(row.model_dump()) + "\n" for row in rows).encode()
