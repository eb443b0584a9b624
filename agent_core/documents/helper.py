"""In a helper process: read a file, and keep the result under its content's hash."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from agent_core.config.atomic import replacing
from agent_core.config.keys import REDACTED
from agent_core.documents import limits
from agent_core.documents.document import (
    CONTENT_DIGITS,
    Document,
    bulk_file,
    companion,
    is_intact,
    write_document,
)
from agent_core.documents.failures import explained
from agent_core.documents.kinds import kind_of
from agent_core.documents.readers.choice import read, unlocked
from agent_core.documents.readers.containers import extract
from agent_core.documents.readers.layout import Layout
from agent_core.documents.readers.pictures import picture_at, recognised_at, save_for_model
from agent_core.documents.readers.scans import text_of
from agent_core.documents.redaction import holds_any, redacted
from agent_core.documents.source import PROVISIONAL, Options, Source
from agent_core.documents.tables import corrections
from agent_core.errors import DeskhandError
from agent_core.file_names import escaped
from agent_core.workers.child import report

# Raise this when readers change what they yield, so that files are read again.
READERS_VERSION = 15
# Their members may hold keys unseen, and a member that is read gets a copy of its own.
_PACKED = ("zip", "tar", "compressed", "eml", "msg")


def ingest(path: str, member: str, folder: str, scratch: str, options: dict[str, Any]) -> str:
    """Read `path`, or its `member`, unless an intact reading of it is kept. Returns the store."""
    report(label=f"Reading {Path(member or path).name}")
    with opened(Path(path), member, Path(scratch), Options(**options)) as (source, work):
        original, before = source.path, _version(source.path)
        whole, partial = stores(source, Path(folder))
        secrets = source.options.secrets
        # A reading may be older than a key.
        usable = (one for one in (whole, partial) if is_intact(one) and not holds_any(one, secrets))
        if not (store := next(usable, None)) or Document(store, "", "").extra(PROVISIONAL):
            if not source.options.password:
                source.recognised = companion(whole, "ocr")
            draft, source.bulk = work / "draft.sqlite", work / "bulk.parquet"
            blocks = redacted(read(unlocked(source, work)), source)
            write_document(draft, blocks, source.facts, source.extras, source.tables, secrets)
            if _version(original) != before:
                raise DeskhandError("it changed while it was being read. Try again")
            deferred = any(one.deferred for one in source.facts.unread)
            store = partial if deferred or PROVISIONAL in source.extras else whole
            if "bulk" in source.extras:
                with replacing(bulk_file(store)) as kept:
                    shutil.move(source.bulk, kept)
            with replacing(store) as kept:
                shutil.move(draft, kept)
        if source.kind not in _PACKED:
            _keep_original(original, store, secrets)
        return str(store)


def picture(
    path: str, member: str, scratch: str, options: dict[str, Any], at: float, target: str
) -> dict[str, Any]:
    """Save an image, page or frame for a vision model to see, as `target` with a suffix."""
    report(label="Preparing the picture")
    with opened(Path(path), member, Path(scratch), Options(**options)) as (source, _):
        image, place = picture_at(source, at)
        return {"path": str(save_for_model(image, Path(target))), "place": place}


def recognise(path: str, member: str, scratch: str, options: dict[str, Any], at: float) -> str:
    report(label="Recognising text")
    with opened(Path(path), member, Path(scratch), Options(**options)) as (source, _):
        found = recognised_at(source, at)
        return text_of(found, Layout(), "") + (f"\n[{found.unread}]" if found.unread else "")


@contextmanager
def opened(
    path: Path, member: str, scratch: Path, options: Options
) -> Iterator[tuple[Source, Path]]:
    """The file or its member, and a folder for what must not outlast the reading."""
    limits.cap_memory()
    if not path.is_file():
        path.stat()  # raises with the cause, if there is nothing there
        raise DeskhandError("it is not an ordinary file")
    with ExitStack() as stack:
        stack.enter_context(explained())
        scratch.mkdir(parents=True, exist_ok=True)
        work = Path(
            stack.enter_context(TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True))
        )
        name = escaped(path.name)
        if escaped(str(path)) != str(path):  # most parsers take a path only as valid text
            path = _alias(path, work / "alias")
        source = _source(path, name, options)
        for depth in range(limits.NESTING):
            if member:
                # A member's own name never becomes a path, so it can't land anywhere else.
                target = work / f"member-{depth}"
                name, member = extract(unlocked(source, work), member, target)
                source = _source(target, name, options)
        if member:
            raise DeskhandError(f"it is nested more than {limits.NESTING} deep", "too_large")
        yield source, work


def _alias(path: Path, alias: Path) -> Path:
    try:
        alias.symlink_to(path)
    except OSError:  # Windows lets few users make links
        shutil.copyfile(path, alias)
    return alias


def _source(path: Path, name: str, options: Options) -> Source:
    kind = kind_of(path, name)
    limit = limits.RECORDING_BYTES if kind == "recording" else limits.FILE_BYTES
    if kind in ("text", "html", "notebook", "rtf", "eml", "xml-workbook"):
        limit = limits.TEXT_BYTES
    limits.require_within(path.stat().st_size, limit, "bytes")
    return Source(path, name, kind, options)


def content_of(path: Path) -> str:
    """How the id of each reading of this file starts."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:CONTENT_DIGITS]


def stores(source: Source, folder: Path) -> tuple[Path, Path]:
    """Where a whole reading is kept, and where one that left something for later.

    It also gives `source` the user's corrections, since a reading depends on them.
    """
    options, content = source.options, content_of(source.path)
    how: list[object] = [READERS_VERSION, source.kind, Path(source.name).suffix.lower()]
    if source.kind == "recording":
        how += [options.speech_model, options.language]
    if source.kind == "compressed":  # its one member is named after it
        how.append(source.name)
    if corrected := corrections.read_corrections(folder / f"{content}.{corrections.SUFFIX}"):
        source.corrections = corrected
        how.append(repr(corrected))
    if options.password:
        # So that it opens only with the password, which the id must not give away.
        salt = content.encode()
        how.append(hashlib.pbkdf2_hmac("sha256", options.password.encode(), salt, 200_000).hex())
    ways = ([*how, options.encoding], [*how, options.encoding, options.effort, options.ocr_pages])
    whole, partial = (hashlib.sha256(json.dumps(way).encode()).hexdigest()[:8] for way in ways)
    return folder / f"{content}{whole}.sqlite", folder / f"{content}{partial}.sqlite"


def _keep_original(path: Path, store: Path, secrets: Sequence[str]) -> None:
    """Not if it holds a key. In a compressed format, only the mark in its reading shows that."""
    snapshot = companion(store, "original")
    size = path.stat().st_size
    if size > limits.SNAPSHOT_BYTES:
        return
    if holds_any(store, [REDACTED]) or holds_any(path, secrets):
        snapshot.unlink(missing_ok=True)
    elif not (snapshot.exists() and snapshot.stat().st_size == size):
        with replacing(snapshot) as draft:
            shutil.copyfile(path, draft)


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
