"""From bytes to text. Where a file is not UTF-8 and does not say what it is, chardet guesses."""

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

from agent_core.errors import DeskhandError

ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp1254": "Turkish",
    "cp1253": "Greek",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "euc_jp": "Japanese (EUC)",
    "iso8859_2": "Central European (ISO)",
    "koi8_r": "Cyrillic (KOI8)",
    "cp866": "Cyrillic (DOS)",
    "mac_roman": "Western European (Mac)",
    "cp850": "Western European (DOS)",
}
"""Those that the user is offered, and that a guess chooses from."""

_ALSO_GUESSED = ("utf-8-sig", "utf-16-le", "utf-16-be", "utf-32", "iso2022_jp", "cp1258")
_CONTROLS = bytes([*range(1, 8), *range(14, 26), *range(28, 32)])


class Decoded(NamedTuple):
    text: str
    encoding: str
    notice: str = ""
    """Set when the encoding is a guess, or some bytes did not fit it."""


def decode(content: bytes, encoding: str | None = None, declared: str | None = None) -> Decoded:
    """`encoding` is the user's choice. `declared` is the file's own claim, which may be false."""
    if encoding:
        return _decode_as(content, encoding)
    # Zeros and escapes are valid UTF-8, but UTF-16 and ISO-2022 are made of them.
    if b"\0" not in content[:4096] and b"\x1b$" not in content:
        with suppress(UnicodeDecodeError):
            return Decoded(content.decode("utf-8-sig"), "utf-8")
        if declared and not content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            with suppress(LookupError, UnicodeDecodeError):
                latin = codecs.lookup(declared).name == "iso8859-1"
                return Decoded(content.decode("cp1252" if latin else declared), declared)
    decoded = _decode_as(content, guess := _detected(content))
    if guess.startswith("utf"):
        return decoded
    notice = (
        f"The text is not UTF-8. It was read as {guess} ({ENCODINGS.get(guess, 'a code page')}), "
        "which is a guess: if letters look wrong, choose another encoding."
    )
    return decoded._replace(notice=notice)


def is_text(head: bytes) -> bool:
    if _wide_encoding(head):
        return True
    head = head.rstrip(b"\0")
    head = re.sub(rb"(?<=[^\0])\0+(?=[,;\t\r\n])", b"", head)  # a fixed-width export's padding
    controls = len(head) - len(head.translate(None, _CONTROLS))
    return bool(head) and (controls + 5 * head.count(0)) * 50 <= len(head)


def peek(head: bytes) -> str:
    """The start of a file, well enough to see its syntax."""
    return head.decode(_wide_encoding(head) or "utf-8-sig", "replace")


def _detected(content: bytes) -> str:
    import chardet

    found = chardet.detect(
        content,
        max_bytes=len(content),
        include_encodings=[*ENCODINGS, *_ALSO_GUESSED],
        prefer_superset=True,
        compat_names=False,
    )
    return (found["encoding"] or "utf-8").removesuffix("-sig")


def _wide_encoding(head: bytes) -> str | None:
    if b"\0" not in head and not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return None
    encoding = _detected(head)
    return encoding if encoding.startswith(("utf-16", "utf-32")) else None


def _decode_as(content: bytes, encoding: str) -> Decoded:
    try:
        return Decoded(content.decode(encoding).removeprefix("\ufeff"), encoding)
    except LookupError:
        raise DeskhandError(f"{encoding} is not an encoding. Try utf-8 or cp1252") from None
    except UnicodeError:
        text = content.decode(encoding, "replace")
        notice = f"Some bytes are not {encoding}; they show as \ufffd."
        return Decoded(text.removeprefix("\ufeff"), encoding, notice)
