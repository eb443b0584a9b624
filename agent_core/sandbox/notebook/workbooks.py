"""In the sandbox: each saved workbook is finished, recalculated and held against its original."""

import hashlib
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from agent_core.errors import DeskhandError

SCRATCH = "scratch"
SUFFIXES = (".xlsx", ".xlsm")
VALUES_PRINTED = 20


@dataclass(frozen=True)
class Original:
    path: Path
    copy: Path
    """Named by its SHA-256. The input itself may change while the workbook is held."""


@dataclass
class Review:
    original: Original | None = None
    printed: list[str] = field(default_factory=list)
    """The values that moved. They are computed, so the model may cite them."""
    warnings: list[str] = field(default_factory=list)


class Workbooks:
    def __init__(self, folder: Path, copies: Path) -> None:
        self._folder, self._copies = folder, copies
        self._loaded: WeakKeyDictionary[Any, tuple[Original | None, list[Any]]]
        self._loaded = WeakKeyDictionary()
        self._reviews: dict[str, Review] = {}
        """By the SHA-256 of the file as we left it."""

    def open_workbook(self, name: str | Path, data_only: bool = False, **ignored: object) -> Any:
        """An openpyxl Workbook whose save keeps all that was not changed, byte for byte."""
        from agent_core.office.workbook import StoredWorkbook

        Path(name).open("rb").close()
        kind = type("Workbook", (StoredWorkbook,), {"save": self._saving(StoredWorkbook.save)})
        book = kind(Path(name), data_only)
        self._loaded[book] = self._original(Path(name)), list(book.worksheets)
        return book

    def patch(self, openpyxl: Any) -> None:
        """pandas loads and saves through these too."""
        reader = openpyxl.reader.excel.ExcelReader
        read = reader.read

        def read_and_note(one: Any) -> None:
            read(one)
            if not one.read_only:
                self._loaded[one.wb] = (
                    self._original(_path(one.archive.filename)),
                    one.wb.worksheets,
                )

        reader.read = read_and_note
        openpyxl.Workbook.save = self._saving(openpyxl.Workbook.save)

    def review(self, path: Path, original: Original | None = None) -> Review:
        """Recalculate the file in place, unless that has been done."""
        if path.suffix.lower() not in SUFFIXES:
            return Review()
        if known := self._reviews.get(_digest(path)):
            return known
        namesake = self._folder / path.name
        review = Review(original or (self._original(namesake) if namesake != path else None))
        try:
            _review(path, review)
        except Exception as error:  # the file is handed over all the same
            cause = error if isinstance(error, DeskhandError) else repr(error)
            review.warnings.append(f"It could not be recalculated or checked: {cause}")
        self._reviews[_digest(path)] = review
        return review

    def facts(self, path: Path) -> dict[str, Any]:
        """What goes along when the file is handed over."""
        review = self.review(path)
        original = review.original
        # Which version of the user's file a copy in scratch/ came from is not known here.
        known = original and SCRATCH not in original.path.parts
        return {
            "warnings": review.warnings,
            "original": original.copy.stem if original and known else "",
        }

    def _saving(self, save: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
        @wraps(save)
        def finish_and_save(book: Any, filename: Any) -> None:
            from agent_core.office.finishing import finish_book

            original, loaded = self._loaded.get(book, (None, []))
            if not book.write_only:
                self._copies.mkdir(exist_ok=True)
                trial = self._copies / f"trial{getattr(book, 'suffix', '.xlsx')}"
                finish_book(book, loaded, save, trial)
            save(book, filename)
            if hasattr(filename, "flush"):  # pandas, which has yet to cut off the old content
                filename.truncate()
                filename.flush()
            path = _path(getattr(filename, "name", filename))
            if path and path.is_file():
                self.review(path, original)
                if hasattr(filename, "seek"):
                    filename.seek(0, os.SEEK_END)

        return finish_and_save

    def _original(self, path: Path | None) -> Original | None:
        """An edit of an edit has the first original."""
        if path is None or not path.is_file():
            return None
        if known := self._reviews.get(digest := _digest(path)):
            return known.original
        self._copies.mkdir(exist_ok=True)
        copy = shutil.copyfile(path, self._copies / f"{digest}{path.suffix}")
        return Original(path, copy)


def _review(path: Path, review: Review) -> None:
    from agent_core.office.calculation import changes_between, recalculate, some

    original = review.original
    copy = original.copy if original else None
    calculation = recalculate(path, copy)
    review.warnings += calculation.notes()
    if not (original or calculation.formulas):
        return
    changes = changes_between(copy, path)
    if changes.errors:
        review.warnings.insert(0, f"New errors: {some(changes.errors)}.")
    if original and (lost := [*(f"sheet {one}" for one in changes.removed), *changes.lost]):
        review.warnings.insert(0, f"Lost from {original.path.name}: {', '.join(lost)}.")
    results = [*changes.moved, *(one for one in changes.edited if one.after.startswith("="))]
    if results:
        more = len(results) - VALUES_PRINTED
        review.printed = [f"{path.name}, recalculated:", *map(str, results[:VALUES_PRINTED])]
        review.printed += [f"and {more:,} more formulas"] if more > 0 else []


def _path(name: object) -> Path | None:
    return Path(os.path.abspath(name)) if isinstance(name, str | Path) else None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
