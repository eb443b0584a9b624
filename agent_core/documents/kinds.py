"""What a file is, judged by its content. The name only tells kinds of plain text apart."""

import re
import zipfile
from pathlib import Path

from agent_core.documents.decoding import is_text, peek
from agent_core.documents.package import Package
from agent_core.errors import DeskhandError

HEAD_BYTES = 16384
COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

_SIGNATURES = {
    "image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II[*+]\0|MM\0[*+]|RIFF....WEBP|BM....\0\0\0\0"
    rb"|....ftyp(?:hei[cxms]|hev[cx]|m[is]f1|avi[fs])|\0\0\0\x0cjP  |\0\0\x01\0.\0",
    "recording": rb"(?:RIFF|RF64)....(?:WAVE|AVI )|ID3[\x02-\x04]|OggS\0|fLaC|FORM....AIF|#!AMR"
    rb"|\0...(?:ftyp|moov|mdat|wide)|\x1aE\xdf\xa3|0&\xb2u|caff\0|FLV\x01|\0\0\x01[\xba\xb3]"
    rb"|\xff[\xe2\xe3\xf0-\xf3\xf8-\xfd]",
    "tar": rb".{257}ustar[\0 ]",
    "compressed": rb"\x1f\x8b\x08|BZh[1-9]1AY|\xfd7zXZ\0",
    "sqlite": rb"SQLite format 3\0",
    "parquet": rb"PAR1\x15",
    "rtf": rb"\s*\{\\rtf",
}
_UNSUPPORTED = {
    rb"7z\xbc\xaf|Rar!\x1a": "it is a 7z or RAR archive. Unpack it, or pack it as a zip",
    rb"MZ.{0,62}\0|\x7fELF|\xcf\xfa\xed\xfe": "it is a program, not a document",
}
_BY_PART = {
    "xl/workbook.xml": "xlsx",
    "xl/workbook.bin": "xlsb",
    "word/document.xml": "docx",
    "word/document2.xml": "docx",
    "ppt/presentation.xml": "pptx",
    "meta-inf/container.xml": "epub",
}
_OPEN_DOCUMENTS = {b".spreadsheet": "ods", b".text": "odt", b".presentation": "odp"}
_BY_STREAM = {
    "encryptedpackage": "locked",
    "workbook": "xls",
    "book": "xls",
    "worddocument": "doc",
    "__properties_version1.0": "msg",
}
_NEVER_TEXT = {".pdf", ".docx", ".pptx", ".odt", ".epub", ".zip", ".png", ".jpg", ".mp3", ".wav"}
_TABLE_NAMES = {".csv", ".tsv", ".tab", ".psv", ".xls", ".xlsx"}
_MAIL_HEADER = re.compile(r"^(from|to|subject|date|received|mime-version|message-id):", re.I | re.M)
_HTML = re.compile(
    r"(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*<(?:!doctype\s+html|html|head|body|table|meta|style)\b",
    re.I | re.S,
)


def kind_of(path: Path, name: str | None = None) -> str:
    """Raises if it is nothing that can be read. `name` stands in for the path's own."""
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise DeskhandError("it is empty")
    suffix = Path(name or path.name).suffix.lower()
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zipped_kind(path)
    if head.startswith(COMPOUND_FILE):
        return _compound_kind(path)
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.S):
            return kind
    if re.search(rb"%PDF-\d\.\d\s*%?.{0,200}?\d+ \d+ obj|\A\s*%PDF-", head[:1300], re.S):
        return "pdf"
    for signature, cause in _UNSUPPORTED.items():
        if re.match(signature, head, re.S):
            raise DeskhandError(cause, "unsupported")
    if not is_text(head):
        raise DeskhandError(
            "it is damaged, or not a kind of file that Deskhand reads", "unsupported"
        )
    return _text_kind(peek(head).lstrip(), suffix)


def _zipped_kind(path: Path) -> str:
    try:
        package = Package(path)
    except zipfile.BadZipFile as error:
        raise DeskhandError("it is damaged or cut short. Save or download it again") from error
    with package:
        if package.has("mimetype") and package.has("content.xml"):
            declared = package.part("mimetype")
            for ending, kind in _OPEN_DOCUMENTS.items():
                if ending in declared:
                    return kind
        if package.has("index/document.iwa"):
            raise DeskhandError(
                "it is a Pages, Numbers or Keynote file. Export it as PDF or for Office",
                "unsupported",
            )
        return next((kind for part, kind in _BY_PART.items() if package.has(part)), "zip")


def _compound_kind(path: Path) -> str:
    import olefile

    with olefile.OleFileIO(str(path)) as compound:
        for stream, kind in _BY_STREAM.items():
            if compound.exists(stream):
                return kind
    raise DeskhandError(
        "it is in an old Office format. Save it as pptx, docx, xlsx or PDF", "unsupported"
    )


def _text_kind(start: str, suffix: str) -> str:
    if start.startswith("<") and "urn:schemas-microsoft-com:office:spreadsheet" in start:
        return "html" if _HTML.match(start) else "xml-workbook"
    if _HTML.match(start) and suffix not in (".md", ".vue", ".svelte", ".php", ".jinja"):
        return "html"
    if suffix in (".html", ".htm", ".xhtml") or (suffix == ".xls" and "<table" in start.lower()):
        return "html"
    if start.startswith("{") and (suffix == ".ipynb" or re.match(r'\{\s*"cells"\s*:', start)):
        return "notebook"
    if _is_mail(start, suffix):
        return "eml"
    if suffix in _NEVER_TEXT:
        return "misnamed"
    return "csv" if suffix in _TABLE_NAMES else "text"


def _is_mail(start: str, suffix: str) -> bool:
    headers = re.sub(r"\r\n?", "\n", start).partition("\n\n")[0]
    found = {name.lower() for name in _MAIL_HEADER.findall(headers)}
    if not re.match(r"[\w-]+:|From ", headers):
        return False
    is_mailbox = re.match(r"From \S.*\d\d:\d\d.*\d{4}", headers)
    if is_mailbox or suffix in (".eml", ".mbox", ".mbx", ".mht", ".mhtml"):
        return bool(found)
    return "from" in found and bool(found & {"received", "mime-version", "message-id"})
