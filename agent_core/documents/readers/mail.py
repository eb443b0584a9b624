"""Mail: .eml, and Outlook's .msg, which is first turned into the same kind of message."""

import email
import email.policy
import mimetypes
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from typing import Any

from agent_core.documents.blocks import Block, counted
from agent_core.documents.decoding import decode
from agent_core.documents.html import parse_html
from agent_core.documents.limits import size_of
from agent_core.documents.readers.markup import html_blocks
from agent_core.documents.readers.prose import Prose
from agent_core.documents.source import Source

_HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject")
_PROPERTIES = "__properties_version1.0"
# MAPI's numbers for a message's properties.
_SUBJECT, _BODY, _HTML, _SENDER, _SENDER_ADDRESSES = (
    "0037",
    "1000",
    "1013",
    "0C1A",
    ("5D01", "0C1F"),
)
_NAME, _ADDRESSES, _FILE_NAMES, _DATA = "3001", ("39FE", "3003"), ("3707", "3704", "3001"), "3701"
_SENT, _RECIPIENT_KIND, _CODE_PAGE = 0x0039, 0x0C15, 0x3FFD


def read_mail(source: Source) -> Iterator[Block]:
    facts, message = source.facts, message_of(source)
    text = Prose(facts, "mail")
    for name in _HEADERS:
        for value in message.get_all(name, ()):
            yield from text.paragraph(f"{name}: {value}")
    bodies = [part for part in _parts(message) if _is_body(part)]
    for part in bodies:
        decoded = decode(_content(part), source.options.encoding, part.get_content_charset())
        source.noting(decoded)
        if part.get_content_subtype() == "html" and decoded.text.strip():
            yield from html_blocks(parse_html(decoded.text.encode(), "utf-8")[0], text)
        else:
            for paragraph in decoded.text.replace("\r\n", "\n").split("\n\n"):
                yield from text.paragraph(paragraph)
    if not bodies:
        facts.left_out("It has no body in plain text or HTML")
    attached = list(attachments(message))
    for name, content in attached:
        yield from text.paragraph(f"[attachment: {name}, {size_of(len(content))}]")
    text.pictures.clear()
    text.finish()
    facts.summary = (
        f"1 message, {counted(len(attached), 'attachment')}" if attached else "1 message"
    )


def message_of(source: Source) -> EmailMessage:
    if source.kind == "eml":
        content = source.content().removeprefix(b"\xef\xbb\xbf").lstrip()
        return email.message_from_bytes(content, EmailMessage, policy=email.policy.default)
    import olefile

    with olefile.OleFileIO(str(source.path)) as compound:
        return _Outlook(compound, "", header=32).message()


def attachments(message: EmailMessage) -> Iterator[tuple[str, bytes]]:
    for part in _parts(message):
        if not _is_body(part):
            kind = part.get_content_type()
            suffix = ".eml" if kind == "message/rfc822" else mimetypes.guess_extension(kind)
            yield part.get_filename() or f"attachment{suffix or ''}", _content(part)


def _parts(part: Any) -> Iterator[Any]:
    """Of alternatives, HTML is taken: the plain one loses tables, and is often only a stub."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        if part.get_payload():
            yield part
        return
    children = part.get_payload()
    if part.get_content_subtype() == "alternative":
        rich = [c for c in children if c.is_multipart() or c.get_content_subtype() == "html"]
        children = [c for c in children if not (rich and c.get_content_type() == "text/plain")]
    for child in children:
        yield from _parts(child)


def _is_body(part: Any) -> bool:
    kind = part.get_content_type()
    readable = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
    return readable and not part.get_filename() and not part.is_attachment()


def _content(part: Any) -> bytes:
    if part.is_multipart():
        return b"".join(inner.as_bytes() for inner in part.get_payload())
    return bytes(part.get_payload(decode=True) or b"")


class _Outlook:
    """One storage of a .msg file: the message, a recipient or an attachment."""

    def __init__(self, compound: Any, prefix: str, header: int = 8) -> None:
        self._compound, self._prefix = compound, prefix
        fixed = self._stream(_PROPERTIES)[header:]
        rows = struct.iter_unpack("<HHIQ", fixed[: len(fixed) // 16 * 16])
        self._numbers = {key: value for _, key, _, value in rows}

    def message(self) -> EmailMessage:
        message = EmailMessage()
        people: dict[str, list[str]] = {"From": [self._person(_SENDER, _SENDER_ADDRESSES)]}
        for one in self._children("__recip"):
            role = {2: "Cc", 3: "Bcc"}.get(one._numbers.get(_RECIPIENT_KIND, 1) & 3, "To")
            people.setdefault(role, []).append(one._person(_NAME, _ADDRESSES))
        for header, values in (*people.items(), ("Subject", [self._text(_SUBJECT)])):
            if any(values):
                message[header] = " ".join(", ".join(values).split())
        if ticks := self._numbers.get(_SENT):
            with suppress(OverflowError):
                message["Date"] = datetime(1601, 1, 1, tzinfo=UTC) + timedelta(
                    seconds=ticks // 10**7
                )
        if html := self._text(_HTML):
            message.set_content(html, subtype="html")
        elif body := self._text(_BODY):
            message.set_content(body)
        for attached in self._children("__attach"):
            name = " ".join(attached._text(*_FILE_NAMES).split()) or "attachment"
            inner = f"{attached._prefix}__substg1.0_{_DATA}000D/"
            if self._compound.exists(inner + _PROPERTIES):
                content = _Outlook(self._compound, inner, header=24).message().as_bytes()
                name += ".eml"
            else:
                content = attached._stream(f"__substg1.0_{_DATA}0102")
            message.add_attachment(content, "application", "octet-stream", filename=name)
        return message

    def _person(self, name: str, addresses: tuple[str, ...]) -> str:
        called = self._text(name).replace('"', "")
        address = next((a for a in map(self._text, addresses) if "@" in a), "")
        return f'"{called}" <{address}>' if called and address else address or called

    def _children(self, kind: str) -> list["_Outlook"]:
        depth = self._prefix.count("/")
        storages = self._compound.listdir(streams=False, storages=True)
        paths = ("/".join(parts) for parts in storages if len(parts) == depth + 1)
        wanted = sorted(path for path in paths if path.startswith(self._prefix + kind))
        return [_Outlook(self._compound, f"{path}/") for path in wanted]

    def _text(self, *keys: str) -> str:
        for key in keys:
            name = f"__substg1.0_{key}"
            if wide := self._stream(f"{name}001F"):
                return wide.decode("utf-16-le", "replace").rstrip("\0")
            if narrow := self._stream(f"{name}001E") or self._stream(f"{name}0102"):
                code_page = f"cp{self._numbers.get(_CODE_PAGE, 0) & 0xFFFF}"
                return decode(narrow.rstrip(b"\0"), declared=code_page).text
        return ""

    def _stream(self, name: str) -> bytes:
        path = self._prefix + name
        return bytes(self._compound.openstream(path).read()) if self._compound.exists(path) else b""
