"""The code's working folder: its inputs by name, and `output/`, whose files are handed over."""

import binascii
import io
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from agent_core.documents.tables import formulas
from agent_core.sandbox.notebook.workbooks import Workbooks
from agent_core.sandbox.output import MOST_DELIVERED, MOST_FILES_DELIVERED, OUTPUT
from agent_core.workers.child import report

PIECE = 2**20
NAMES_SHOWN = 5

Version = tuple[int, int]


class WorkFolder:
    def __init__(self, inputs: Path, writable: Path) -> None:
        self.inputs = inputs
        self.path = writable / "work"
        self._output = self.path / OUTPUT
        self._linked: dict[str, Version] = {}
        self._sent: dict[Path, Version] = {}
        self._plots: list[bytes] = []
        self._present: set[str] = set()
        self.workbooks = Workbooks(self.path, writable / "originals")
        home = writable / "home"
        home.mkdir()
        folders = ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "MPLCONFIGDIR")
        os.environ.update(dict.fromkeys(folders, str(home)))

    def prepare(self, names: list[str]) -> None:
        """Folders are real and only files are links, since few ways of listing follow links."""
        self._output.mkdir(parents=True, exist_ok=True)
        os.chdir(self.path)
        for name in self._linked.keys() - names:
            del self._linked[name]
            with suppress(OSError):
                (self.path / name).unlink()
        for name in names:
            with suppress(OSError):  # the code filled the disk, or put a folder in the way
                self._link(name)
        self._present = {entry.name for entry in self.path.iterdir()}

    def add_plot(self, picture: bytes) -> None:
        self._plots.append(picture)

    def recalculate(self) -> None:
        """Each new workbook, whatever made it. The values that moved are printed."""
        for path in self._new(self._outputs()):
            for line in self.workbooks.review(path).printed:
                print(line)

    def send_outputs(self) -> list[str]:
        """Send what is new in `output/`, then the plots. Returns notes for the model."""
        notes: list[str] = []
        bytes_left, files_left = MOST_DELIVERED, MOST_FILES_DELIVERED
        outputs = self._outputs()
        sources: list[Path | bytes] = [*self._new(outputs), *self._plots]
        self._sent, self._plots = outputs, []
        too_much = []
        for source in sources:
            name = source.name if isinstance(source, Path) else "plot.png"
            facts = self.workbooks.facts(source) if isinstance(source, Path) else {}
            with _opened(source, notes) as content:
                size = content.seek(0, os.SEEK_END)
                if size > bytes_left or not files_left:
                    too_much.append(name)
                    continue
                bytes_left, files_left = bytes_left - size, files_left - 1
                _send(name, content, size, facts)
        if too_much:
            notes.append(
                f"Not saved: {_some(too_much)}. One call can save {MOST_FILES_DELIVERED} files and "
                f"{MOST_DELIVERED >> 20} MB; zip them, or save the rest in another call."
            )
        if strays := self._strays():
            notes.append(f"Not saved for the user, being outside {OUTPUT}/: {_some(strays)}.")
        return notes

    def _link(self, name: str) -> None:
        source, link = self.inputs / name, self.path / name
        version = _version(source)
        if self._linked.get(name) == version and os.path.lexists(link):
            return
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        with suppress(OSError):
            link.symlink_to(source)
        if not os.path.lexists(link):  # Windows keeps links for administrators
            import shutil

            shutil.copyfile(source, link)
        self._linked[name] = version

    def _outputs(self) -> dict[Path, Version]:
        files = (path for path in self._output.rglob("*") if path.is_file())
        return {path: _version(path) for path in files if os.access(path, os.R_OK)}

    def _new(self, outputs: dict[Path, Version]) -> list[Path]:
        return sorted(path for path in outputs if self._sent.get(path) != outputs[path])

    def _strays(self) -> list[str]:
        new = (path for path in self.path.glob("*") if path.name not in self._present)
        return sorted(path.name for path in new if path.is_file())


def _opened(source: Path | bytes, notes: list[str]) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if source.suffix.lower() not in formulas.SUFFIXES or source.stat().st_size > MOST_DELIVERED:
        return source.open("rb")
    content = source.read_bytes()
    # Whatever the code page, the marks that matter are ASCII, and all other bytes come back.
    codec = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(content[:2], "utf-8")
    errors = "surrogateescape" if codec == "utf-8" else "replace"
    text, count = formulas.keep_as_text(content.decode(codec, errors), source.suffix)
    if count:
        notes.append(f"{source.name}: {formulas.note(count)}")
    return io.BytesIO(text.encode(codec, errors) if count else content)


def _send(name: str, content: BinaryIO, size: int, facts: dict[str, Any]) -> None:
    content.seek(0)
    for start in range(0, max(size, 1), PIECE):
        piece = binascii.b2a_base64(content.read(min(PIECE, size - start)), newline=False)
        report(name=name, piece=piece.decode(), last=start + PIECE >= size, **facts)


def _version(file: Path) -> Version:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def _some(names: list[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(names[:NAMES_SHOWN]) + more
