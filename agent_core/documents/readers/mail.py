"""Mail: .eml, mailboxes, and Outlook's .msg, which is first turned into a message like theirs."""

import email
import email.policy
import mimetypes
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from itertools import groupby
from typing import Any

from agent_core.documents.blocks import Block, counted
from agent_core.documents.decoding import decode
from agent_core.documents.html import parse_html
from agent_core.documents.limits import size_of
from agent_core.documents.readers.markup import html_blocks
from agent_core.documents.readers.prose import QUOTED, Prose, marked
from agent_core.documents.source import Source
from agent_core.documents.tables.running import RowText
from agent_core.workers.child import report

_HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject")
_SEPARATOR = re.compile(rb"^From (?:\S+@\S+\s*?|\S.*\d\d:\d\d.*)\n(?=[\w-]+:)", re.M)
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.M)
# Outlook marks no lines: all that follows the earlier message's header is quoted.
_EARLIER_MESSAGE = re.compile(
    r"^(?:-{2,} ?(?:Original|Forwarded|Ursprüngliche|Message d'origine|Mensaje original).*-{2,}"
    r"|(?:From|Von|De|Van|Da) ?: .+\n"
    r"(?:Sent|Date|Gesendet|Envoyé|Enviado|Verzonden|Inviato).{0,3}: )",
    re.M,
)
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
    text = _MailText(source.facts, "mail")
    number = attached = 0
    for number, (message, total) in enumerate(_messages(source), 1):
        if total > 1:
            report(label=f"Reading message {number} of {total}", fraction=number / total)
            yield from text.paragraph(f"Message {number}: {message.get('Subject', '')}", 1)
        for name in _HEADERS:
            for value in message.get_all(name, ()):
                yield from text.paragraph(f"{name}: {value}")
        if not (bodies := [part for part in _parts(message) if _is_body(part)]):
            which = f"Message {number}" if total > 1 else "It"
            source.facts.left_out(f"{which} has no body in plain text or HTML")
        for part in bodies:
            yield from _body(part, source, text)
        for name, content in _attachments(message, number, total):
            attached += 1
            yield from text.paragraph(f"[attachment: {name}, {size_of(len(content))}]")
    text.pictures.clear()
    text.finish()
    source.facts.notices[:] = dict.fromkeys(source.facts.notices)
    source.facts.summary = counted(number, "message")
    if attached:
        source.facts.summary += f", {counted(attached, 'attachment')}"


def attachments_of(source: Source) -> Iterator[tuple[str, bytes]]:
    for number, (message, total) in enumerate(_messages(source), 1):
        yield from _attachments(message, number, total)


class _MailText(Prose):
    in_earlier_message = False

    def paragraph(self, text: str, level: int = 0) -> Iterator[Block]:
        if not isinstance(text, RowText) and not text.startswith(f"[{QUOTED}: "):
            if not self.in_earlier_message and (earlier := _EARLIER_MESSAGE.search(text)):
                yield from super().paragraph(text[: earlier.start()], level)
                text, self.in_earlier_message = text[earlier.start() :], True
            if self.in_earlier_message:
                text = marked([(QUOTED, text)])
        yield from super().paragraph(text, level)


def _body(part: Any, source: Source, text: _MailText) -> Iterator[Block]:
    decoded = decode(_content(part), source.options.encoding, part.get_content_charset())
    source.noting(decoded)
    if part.get_content_subtype() == "html" and decoded.text.strip():
        root = parse_html(decoded.text.encode(), "utf-8")[0]
        yield from html_blocks(root, text, {"blockquote": QUOTED})
    else:
        for quoted, run in groupby(decoded.text.splitlines(), key=lambda line: line[:1] == ">"):
            lines = (re.sub("^> ?", "", line) for line in run)
            for paragraph in "\n".join(lines).split("\n\n"):
                yield from text.paragraph(marked([(QUOTED * quoted, paragraph.strip())]))
    text.in_earlier_message = False


def _messages(source: Source) -> Iterator[tuple[EmailMessage, int]]:
    """Each message, with how many there are."""
    if source.kind == "msg":
        import olefile

        with olefile.OleFileIO(str(source.path)) as compound:
            yield _Outlook(compound, "", header=32).message(), 1
        return
    contents = [source.content().removeprefix(b"\xef\xbb\xbf").lstrip()]
    if b"\n" not in contents[0]:  # as old Macs kept mail
        contents = [contents[0].replace(b"\r", b"\n")]
    if contents[0].startswith(b"From "):
        contents = [_ESCAPED_FROM.sub(rb"\1", one) for one in _SEPARATOR.split(contents[0]) if one]
    for one in contents:
        yield (
            email.message_from_bytes(one, EmailMessage, policy=email.policy.default),
            len(contents),
        )


def _attachments(message: EmailMessage, number: int, total: int) -> Iterator[tuple[str, bytes]]:
    folder = f"message {number}/" if total > 1 else ""
    for part in _parts(message):
        if not _is_body(part):
            kind = part.get_content_type()
            suffix = ".eml" if kind == "message/rfc822" else mimetypes.guess_extension(kind)
            yield folder + (part.get_filename() or f"attachment{suffix or ''}"), _content(part)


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
