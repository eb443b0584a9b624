"""Files that hold files: archives, mail, and documents with attachments or pictures."""

import bz2
import difflib
import gzip
import io
import lzma
import tarfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from agent_core.documents import limits
from agent_core.documents.blocks import Block, counted
from agent_core.documents.decoding import decode
from agent_core.documents.package import Package
from agent_core.documents.readers import mail, pdf
from agent_core.documents.source import Source
from agent_core.errors import DeskhandError
from agent_core.workers.child import report

_ZIPPED = ("zip", "docx", "xlsx", "pptx", "odt", "odp", "ods", "epub")
_DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f": gzip.open,
    b"B": bz2.open,
    b"\xfd": lzma.open,
}
_ENCRYPTED, _UTF8_NAME, _AES = 0x1, 0x800, 99
_CHUNK = 2**20


class Member(NamedTuple):
    name: str
    size: int | None
    open: Callable[[], Any] | None
    """None for a link or a device, which is listed and never followed."""


def read_archive(source: Source) -> Iterator[Block]:
    facts, number = source.facts, 0
    for number, member in enumerate(members(source), 1):
        if member.open is None:
            about = " (a link, not followed)"
        else:
            about = "" if member.size is None else f" ({limits.size_of(member.size)})"
            facts.members.append(member.name)
        yield Block(f"line={number}", member.name + about)
    facts.kind, facts.summary, facts.extent["line"] = "archive", counted(number, "file"), number


def members(source: Source) -> Iterator[Member]:
    """Under names that are relative and distinct. Each can be opened until the next is taken."""
    taken: set[str] = set()
    for number, member in enumerate(_members(source), 1):
        limits.require_within(number, limits.MEMBERS, "members")
        spelled = unicodedata.normalize("NFC", member.name).replace("\\", "/")
        spelled = "".join(letter if letter.isprintable() else "_" for letter in spelled)
        parts = [part for part in spelled.split("/") if part not in ("", ".", "..")]
        name = "/".join(parts) or "unnamed"
        if name in taken:
            suffix = PurePath(name).suffix
            name = f"{name.removesuffix(suffix)} ({number}){suffix}"
        taken.add(name)
        yield member._replace(name=name)


def extract(source: Source, wanted: str, target: Path) -> tuple[str, str]:
    """Write the member that `wanted` starts with. Returns its name and the rest of `wanted`."""
    wanted, names = unicodedata.normalize("NFC", wanted), []
    for member in members(source):
        names.append(member.name)
        if not f"{wanted}/".startswith(f"{member.name}/"):
            continue
        if member.open is None:
            raise DeskhandError("it is a link, and links in archives are not followed")
        with member.open() as packed, target.open("wb") as file:
            while chunk := packed.read(_CHUNK):
                file.write(chunk)
                limits.require_modest_expansion(file.tell(), source.path.stat().st_size)
        return PurePath(member.name).name, wanted[len(member.name) + 1 :]
    close = difflib.get_close_matches(wanted, names[:2000], cutoff=0.4) or names[:5]
    hint = f". It has: {', '.join(close)}" if close else ""
    raise DeskhandError(f"{source.name} holds no such file{hint}", "missing")


def _members(source: Source) -> Iterator[Member]:
    if source.kind in _ZIPPED:
        yield from _zip_members(source)
    elif source.kind in ("tar", "compressed"):
        yield from _stream_members(source)
    else:
        for name, content in _attached(source):
            yield Member(name, len(content), partial(io.BytesIO, content))


def _attached(source: Source) -> Iterator[tuple[str, bytes]]:
    if source.kind in ("eml", "msg"):
        yield from mail.attachments_of(source)
    elif source.kind == "pdf":
        with closing(pdf.open_pdf(source)) as document:
            for index in range(document.count_attachments()):
                attached = document.get_attachment(index)
                yield attached.get_name(), bytes(attached.get_data())


def _zip_members(source: Source) -> Iterator[Member]:
    with Package(source.path) as package:
        entries = [entry for entry in package.infolist() if not entry.is_dir()]
        # Windows writes names in its own code page, and does not say which.
        unmarked = [e.filename for e in entries if not e.flag_bits & _UTF8_NAME]
        respelled = {}
        with suppress(UnicodeError):
            spelled = decode("\n".join(unmarked).encode("cp437")).text.split("\n")
            respelled = dict(zip(unmarked, spelled, strict=len(spelled) == len(unmarked)))
        for entry in entries:
            if not entry.filename.startswith("__MACOSX/"):
                is_link = entry.external_attr >> 28 == 0xA
                opener = None if is_link else partial(_open_zipped, source, package, entry)
                yield Member(respelled.get(entry.filename, entry.filename), entry.file_size, opener)


def _open_zipped(source: Source, package: Package, entry: zipfile.ZipInfo) -> Any:
    if entry.compress_type == _AES:
        raise DeskhandError("the zip is encrypted with AES. Unpack it yourself", "unsupported")
    try:
        return package.open(entry, pwd=(source.options.password or "").encode() or None)
    except NotImplementedError as error:
        raise DeskhandError("its compression is not supported. Unpack it yourself") from error
    except RuntimeError:
        if entry.flag_bits & _ENCRYPTED:
            raise source.locked() from None
        raise


def _stream_members(source: Source) -> Iterator[Member]:
    with source.path.open("rb") as file:
        first = file.read(1)
    opener: Any = partial(Path.open, mode="rb") if source.kind == "tar" else _DECOMPRESSORS[first]
    with opener(source.path) as stream:
        is_tar = stream.read(262)[257:] == b"ustar"
        stream.seek(0)
        if not is_tar:
            yield Member(PurePath(source.name).stem, None, lambda: stream)
            return
        packed, unpacked = source.path.stat().st_size, 0
        with tarfile.open(fileobj=stream, mode="r:") as archive:
            for number, entry in enumerate(archive):
                # Each size is judged before the stream is unpacked past it.
                unpacked += entry.size + tarfile.BLOCKSIZE
                limits.require_modest_expansion(unpacked, packed)
                if not number % 500:
                    report(label=f"Listing {source.name}")
                if not entry.isdir():
                    inner = partial(archive.extractfile, entry) if entry.isfile() else None
                    yield Member(entry.name, entry.size, inner)
