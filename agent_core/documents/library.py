"""Opening files as documents. The parsing happens in helper processes."""

import asyncio
import hashlib
import os
import shutil
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from agent_core.config.keys import KeyStore
from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from agent_core.documents.blocks import Block, Facts
from agent_core.documents.document import (
    CONTENT_DIGITS,
    Document,
    companion,
    is_intact,
    write_document,
)
from agent_core.documents.failures import naming
from agent_core.documents.search_cache import UNUSED_SECONDS
from agent_core.documents.source import Effort, Options
from agent_core.documents.tables import corrections
from agent_core.documents.tables.model import Correction
from agent_core.errors import DeskhandError
from agent_core.events import SourceShown
from agent_core.file_names import escaped
from agent_core.workers.worker import OnProgress, WorkerPool

AskPassword = Callable[[str], Awaitable[str | None]]
"""Given what is wrong, returns a password, or None to give up."""

STALL_SECONDS = 300.0
PASSWORD_ATTEMPTS = 3
LEFTOVER_SECONDS = 24 * 3600


class Picture(NamedTuple):
    path: Path
    place: str


class Library:
    def __init__(self, profile: Profile, keys: KeyStore | None = None) -> None:
        """What `keys` knows is stored nowhere. By default, that is the environment's keys."""
        self.folder = profile.data / "documents"
        """Under data and not cache: answers cite the version that was read."""
        self.search_index = profile.cache / "search" / "index-2.sqlite"
        self.scratch = profile.cache / "reading"
        self._profile = profile
        self._keys = keys or KeyStore(SettingsFile(profile))
        self._readers = WorkerPool("agent_core.documents.helper", size=3)
        self._known: dict[tuple[object, ...], tuple[Path, object]] = {}
        """The reading of each version of a file, and its stamp when it was last found intact."""
        self._choices: dict[Path, Options] = {}
        """Passwords, encodings and the like, by file, until the app quits."""
        self._opening: dict[Path, asyncio.Lock] = {}
        _remove_older(self.search_index.parent, UNUSED_SECONDS)
        _remove_older(self.scratch, LEFTOVER_SECONDS)

    async def open(
        self,
        path: Path,
        name: str | None = None,
        on_progress: OnProgress | None = None,
        *,
        effort: Effort = "usual",
        ask_password: AskPassword | None = None,
    ) -> Document:
        """The caller has already taken `path` through the gate. It may lead into an archive."""
        name = escaped(name or path.name)
        async with self._opening.setdefault(path, asyncio.Lock()):
            with naming(name):
                for attempts_left in reversed(range(PASSWORD_ATTEMPTS + 1)):
                    try:
                        store = await self._read(path, effort, on_progress)
                        break
                    except DeskhandError as error:
                        if error.code != "password":
                            raise
                        self.choose(split_member(path)[0], password=None)
                        ask = ask_password if attempts_left else None
                        if not (password := ask and await ask(str(error))):
                            raise
                        self.choose(split_member(path)[0], password=password)
        return Document(store, name, str(path))

    def choose(self, path: Path, **choices: Any) -> None:
        """Set fields of `Options`, such as `encoding`, for each later reading of `path`."""
        self._choices[_real(path)] = replace(self._choices.get(_real(path), Options()), **choices)

    def choices(self, path: Path) -> Options:
        """A member has the password of the file that holds it."""
        own = self._choices.get(_real(path), Options())
        outer = self._choices.get(_real(split_member(path)[0]), own)
        return replace(own, password=outer.password)

    def corrections(self, document: Document) -> dict[int, Correction]:
        return corrections.read_corrections(companion(document.store, corrections.SUFFIX))

    def all_corrections(self) -> dict[str, str]:
        """As they are stored, by the start that the ids of a file's readings share."""
        files = self.folder.glob(f"*.{corrections.SUFFIX}")
        return {file.name[:CONTENT_DIGITS]: file.read_text("utf-8") for file in files}

    def correct(self, document: Document, table: int, correction: Correction) -> None:
        """It holds for each later reading of the same content. The stored ones stay as they are."""
        file = companion(document.store, corrections.SUFFIX)
        corrections.write_corrections(file, self.corrections(document) | {table: correction})
        self._known.clear()

    def stored(self, document: str, name: str, origin: str) -> Document | None:
        """The version that was read, by its id, unless it has been deleted or won't open."""
        try:
            return Document(self.folder / f"{document}.sqlite", name, origin)
        except DeskhandError:
            return None

    def texts_shown(self, shown: SourceShown) -> Iterator[str]:
        if document := self.stored(shown.document, shown.name, shown.origin):
            for start, end in shown.blocks:
                yield from (block.text for _, block in islice(document.blocks(start), end - start))

    def derive(self, document: Document, block: Block, summary: str) -> Document:
        """Keep what a machine saw in `document` as evidence of its own, with the same original."""
        block = block._replace(text=self._keys.redact(block.text))
        how = hashlib.sha256(repr((block, summary)).encode()).hexdigest()[:8]
        store = self.folder / f"{document.id[:CONTENT_DIGITS]}{how}.sqlite"
        if not is_intact(store):
            write_document(store, [block], Facts(document.facts.kind, summary))
        return Document(store, document.name, document.origin)

    async def picture(
        self, document: Document, at: float = 0, on_progress: OnProgress | None = None
    ) -> Picture:
        """An image, the page `at` of a PDF or the second `at` of a video, fit to be sent."""
        target = companion(document.store, "pictures") / f"at-{round(at * 1000)}"
        made = await self._call_on(document, "picture", on_progress, at=at, target=str(target))
        return Picture(Path(made["path"]), made["place"])

    async def recognise(
        self, document: Document, at: float = 0, on_progress: OnProgress | None = None
    ) -> str:
        """The text in that picture, by local OCR."""
        return str(await self._call_on(document, "recognise", on_progress, at=at))

    @property
    def skimming(self) -> dict[str, object]:
        """The fields of a `Skimmer`, for a helper."""
        folders = {"folder": str(self.folder), "scratch": str(self.scratch)}
        return {**folders, "speech_model": self._speech_model(), "secrets": self._keys.secrets}

    def forget_searches(self) -> None:
        _remove(self.search_index.parent)

    def delete(self, documents: Iterable[str]) -> None:
        """Remove these documents, with all that is kept of a file once its last one has gone."""
        for document in documents:
            (self.folder / f"{document}.sqlite").unlink(missing_ok=True)
            content = document[:CONTENT_DIGITS]
            if not any(self.folder.glob(f"{content}*.sqlite")):
                for path in self.folder.glob(f"{content}.*"):
                    _remove(path)

    def forget(self, content: str) -> None:
        """Delete every reading of a file or a page, given the start that their ids share."""
        stores = list(self.folder.glob("*.sqlite"))
        self.delete(store.stem for store in stores if store.stem[:CONTENT_DIGITS] == content)

    def close(self) -> None:
        self._readers.close()

    async def _read(self, path: Path, effort: Effort, on_progress: OnProgress | None) -> Path:
        stamp = _stamp(split_member(path)[0])
        options = replace(
            self.choices(path),
            effort=effort,
            speech_model=self._speech_model(),
            models=str(self._profile.models),
            secrets=self._keys.secrets,
        )
        version = (
            path,
            stamp,
            options.password,
            options.secrets,
            repr(replace(options, effort="full")),
        )
        for key in (version, (*version, effort)):
            with suppress(KeyError, OSError):
                store, checked = self._known[key]
                if _stamp(store) == checked:
                    return store
        stored = await self._call("ingest", path, options, on_progress, folder=str(self.folder))
        store = Path(stored)
        self._known[version if effort == "full" else (*version, effort)] = store, _stamp(store)
        return store

    def _speech_model(self) -> str:
        with suppress(DeskhandError):  # damaged settings are reported elsewhere
            return SettingsFile(self._profile).load().speech_model
        return "base"

    async def _call_on(
        self, document: Document, function: str, on_progress: OnProgress | None, **given: Any
    ) -> Any:
        path = Path(document.origin)
        with naming(document.name):
            return await self._call(function, path, self.choices(path), on_progress, **given)

    async def _call(
        self, function: str, path: Path, how: Options, on_progress: OnProgress | None, **given: Any
    ) -> Any:
        file, member = split_member(path)
        given |= {"path": str(file), "member": member, "scratch": str(self.scratch)}
        return await watched(
            self._readers, function, on_progress, STALL_SECONDS, options=asdict(how), **given
        )


async def watched(
    pool: WorkerPool, function: str, on_progress: OnProgress | None, seconds: float, /, **given: Any
) -> Any:
    """Call a helper, and end it if, once it has reported, it is silent for `seconds`."""
    deadline = asyncio.timeout(None)

    def progressed(**progress: Any) -> None:
        deadline.reschedule(asyncio.get_running_loop().time() + seconds)
        if on_progress:
            on_progress(**progress)

    try:
        async with deadline:
            return await pool.call(function, progressed, **given)
    except TimeoutError:
        raise DeskhandError(f"its reader stalled for {seconds:g} seconds", "stalled") from None


def split_member(path: Path) -> tuple[Path, str]:
    """`mail.eml/report.pdf` as the file and the member. An ordinary path has no member."""
    if not os.path.lexists(path):
        for holder in path.parents:
            if os.path.isfile(holder):  # noqa: PTH113 (Path.is_file raises on a very long name)
                return holder, path.relative_to(holder).as_posix()
    return path, ""


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _remove_older(folder: Path, seconds: float) -> None:
    with suppress(OSError):
        for path in folder.iterdir():
            if time.time() - path.stat().st_mtime > seconds:
                _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
