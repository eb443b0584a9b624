"""Finding the conversations in a ChatGPT or Claude export, however it is packed."""

import json
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from agent_core.transfer.backup import MANIFEST
from agent_core.transfer.restore import ZIP_FAULTS

LARGEST_JSON = 2_000_000_000
DEEPEST = 3

# Only by name: the user's own uploads are in an export too, and may be any zip or JSON.
_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json|conversations.*\.zip", re.I)
_LISTED_ZIP = re.compile(r"conversations[\w-]*\.zip")


class ExportFile(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]

    @classmethod
    def at(cls, path: Path) -> "ExportFile":
        return cls(path.name, path.stat().st_size, lambda: path.open("rb"))


class Export:
    """Iterates over the conversations. An inner file that fails is noted in `faults`."""

    def __init__(self, source: Path) -> None:
        self._source = source
        self.faults: list[str] = []

    def __iter__(self) -> Iterator[object]:
        return self._entries(ExportFile.at(self._source), 0)

    def _entries(self, file: ExportFile, depth: int) -> Iterator[object]:
        if depth > DEEPEST:
            raise ValueError("its zip files are nested too deeply")
        if not file.size:
            raise ValueError("it is empty")
        with file.open() as stream:
            if stream.read(2) == b"PK":
                with zipfile.ZipFile(stream) as archive:
                    yield from self._inside(_members(archive, required=not depth), depth)
                return
            if file.size > LARGEST_JSON:
                raise ValueError(f"its conversations take more than {LARGEST_JSON / 1e9:g} GB")
            stream.seek(0)
            parsed = json.load(stream)
        if isinstance(parsed, dict) and "data_files" in parsed and not depth:
            yield from self._inside(self._downloaded(parsed["data_files"]), depth)
            return
        if isinstance(parsed, dict):
            parsed = parsed.get("conversations", parsed)
        yield from parsed if isinstance(parsed, list) else [parsed]

    def _inside(self, files: list[ExportFile], depth: int) -> Iterator[object]:
        for file in files:
            try:
                yield from self._entries(file, depth + 1)
            except (*ZIP_FAULTS, ValueError) as error:
                self.faults.append(f"{file.name}: {cause_of(error)}")

    def _downloaded(self, data_files: object) -> list[ExportFile]:
        """Claude's manifest only links to the zips. Those that the user saved beside it count."""
        names = sorted(set(_LISTED_ZIP.findall(json.dumps(data_files))))
        paths = [self._source.with_name(name) for name in names]
        missing = [path.name for path in paths if not path.is_file()]
        if len(missing) == len(paths):
            raise ValueError(
                "it only lists the files of a Claude export. Download "
                f"{', '.join(missing) or 'the zip of conversations'} from the links in it, and "
                "import that"
            )
        self.faults += [f"{name}: it has not been downloaded to that folder" for name in missing]
        return [ExportFile.at(path) for path in paths if path.name not in missing]


def _members(archive: zipfile.ZipFile, *, required: bool) -> list[ExportFile]:
    """A large export's later zips may hold only pictures, so an inner one can have none."""
    if MANIFEST in archive.namelist():
        raise ValueError("it is a Deskhand backup. Restore it instead")
    members = [
        ExportFile(name, entry.file_size, partial(archive.open, entry))
        for entry in sorted(archive.infolist(), key=lambda entry: entry.filename)
        if _CONVERSATIONS.fullmatch(name := PurePosixPath(entry.filename).name)
    ]
    if required and not members:
        raise ValueError("it has no conversations.json, so it is no ChatGPT or Claude export")
    return members


def cause_of(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"it is not JSON, or it is cut short (line {error.lineno}, column {error.colno})"
    if isinstance(error, UnicodeDecodeError | RecursionError):
        return "it is neither a zip file nor JSON that can be read"
    if isinstance(error, ZIP_FAULTS):
        return f"the zip file is damaged or cut short ({error})"
    return str(error)
