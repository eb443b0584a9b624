"""From bytes to text, judged on the whole file.

Statistical detectors misjudge short files, so each code page that people really use is first
scored on whether it spells plausible words. charset-normalizer settles what is left.
"""

import codecs
import re
import unicodedata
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
"""The likelier ones come first."""

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ALPHABETS = (
    *("äöüßé", "àâçéèêëîïôùûüœ", "áéíóúñüºª", "áàâãçéêíóôõúºª", "àèéìòù", "åäöéæø", "áðéíóúýþæö"),
    *("ąćęłńóśźż", "áčďéěíňóřšťúůýžľôä", "áéíóöőúüű", "ăâîşţ", "čćđšž", "çğıiöşüâ"),
    *("āčēģīķļņšūž", "ąčęėįšųūž"),
)
_WESTERN = frozenset("".join(_ALPHABETS[:6]))
# The first bytes of the characters that everyday text is written in.
_EVERYDAY = {
    "cp932": (*range(0x81, 0x84), *range(0x87, 0x99)),
    "euc_jp": (*range(0xA1, 0xA6), *range(0xB0, 0xD0)),
    "cp949": (0xA1, *range(0xB0, 0xC9)),
    "gb18030": (0xA1, 0xA3, *range(0xB0, 0xD8)),
    "cp950": (0xA1, *range(0xA4, 0xC7)),
}
_COMMONEST_LETTERS = frozenset("оеаинтсрвлкмαοιετσνηυρπκάέίόיוהלארתבמשנاليمونرتبةานรอกเงมยลว่้ัีิ")
_PUNCTUATION = frozenset("€£¥©®°±§µ²³½¼×·–—‘’“”„«»…•™№¿¡\xa0")
_FOREIGN_WORD = re.compile(rb"[A-Za-z]{0,12}[\x80-\xff][\x40-\xff]{0,80}")
_SAMPLED_WORDS = 2000
_CONTROLS = bytes([*range(1, 8), *range(14, 26), *range(28, 32)])


class Decoded(NamedTuple):
    text: str
    encoding: str
    notice: str = ""
    """Set when the encoding is a guess, or some bytes did not fit it."""


def decode(content: bytes, encoding: str | None = None, declared: str | None = None) -> Decoded:
    """`encoding` is the user's choice. `declared` is the file's own claim, which may be false."""
    if encoding := encoding or _wide_encoding(content):
        return _decode_as(content, encoding)
    content = content.removeprefix(codecs.BOM_UTF8)
    if content.isascii() and b"\x1b$B" in content:
        return _decode_as(content, "iso2022_jp")
    with suppress(UnicodeDecodeError):
        return Decoded(content.decode(), "utf-8")
    if declared:
        with suppress(LookupError, UnicodeDecodeError):
            latin = codecs.lookup(declared).name == "iso8859-1"
            return Decoded(content.decode("cp1252" if latin else declared), declared)
    return _mended_utf8(content) or _guessed(content)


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


def _wide_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    even, odd = content[0:4096:2], content[1:4096:2]
    for zeros, letters, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > len(zeros) * 0.3 and letters.count(0) <= len(letters) * 0.02:
            sample = content[:4096].decode(encoding, "ignore")
            if "".join(sample.split()).isprintable():
                return encoding
    return None


def _decode_as(content: bytes, encoding: str) -> Decoded:
    try:
        return Decoded(content.decode(encoding).removeprefix("\ufeff"), encoding)
    except LookupError:
        raise DeskhandError(f"{encoding} is not an encoding. Try utf-8 or cp1252") from None
    except UnicodeError:
        text = content.decode(encoding, "replace")
        notice = f"Some bytes are not {encoding}; they show as \ufffd."
        return Decoded(text.removeprefix("\ufeff"), encoding, notice)


def _mended_utf8(content: bytes) -> Decoded | None:
    """UTF-8 with stray bytes, as when two exports are joined or a file is cut short."""
    text = content.decode(errors="surrogateescape")
    strays = len(text) - len(text.encode(errors="ignore").decode())
    sound = len(text) - len(text.encode("ascii", "ignore")) - strays
    if sound < strays:
        return None
    text = re.sub(
        "[\udc80-\udcff]+",
        lambda run: run[0].encode(errors="surrogateescape").decode("cp1252", "replace"),
        text,
    )
    notice = f"The text is UTF-8 but for {strays:,} of its bytes, read as cp1252, which is a guess."
    return Decoded(text, "utf-8", notice)


def _guessed(content: bytes) -> Decoded:
    words: dict[bytes, None] = {}
    for match in _FOREIGN_WORD.finditer(content):
        words[match[0]] = None
        if len(words) >= _SAMPLED_WORDS:
            break
    scores = {}
    for encoding in list(ENCODINGS)[2:]:
        with suppress(UnicodeDecodeError):
            content.decode(encoding)
            sample = [word.decode(encoding, "ignore") for word in words]
            scores[encoding] = _plausibility(sample, encoding)
    best = [encoding for encoding, score in scores.items() if score >= max(scores.values()) - 0.01]
    encoding = best[0]
    if len(best) > 1 and len(words) > 30 and encoding not in ("cp1252", "cp949"):
        from charset_normalizer import from_bytes

        judged = from_bytes(b" ".join(words), cp_isolation=best).best()
        encoding = judged.encoding if judged and judged.encoding in best else encoding
    notice = (
        f"The text is not UTF-8. It was read as {encoding} ({ENCODINGS[encoding]}), which is a "
        "guess: if letters look wrong, choose another encoding."
    )
    return Decoded(content.decode(encoding), encoding, notice)


def _plausibility(words: list[str], encoding: str) -> float:
    """From 0 to 1: how much of what is not ASCII looks like writing."""
    foreign = [letter for word in words for letter in word if not letter.isascii()]
    if not foreign or any(letter < "\xa0" for letter in foreign):
        return 0
    if encoding in _EVERYDAY:
        # An accent and the next letter also make a double-byte character, amid Latin ones.
        apart = "".join(re.sub("(?<=[a-z])[^\0-\x7f]|[^\0-\x7f](?=[a-z])", "", w) for w in words)
        codes = (letter.encode(encoding, "replace") for letter in apart if not letter.isascii())
        everyday = sum(
            1 if code[0] in _EVERYDAY[encoding] and len(code) == 2 else 0.3 for code in codes
        )
        kana = any("\u3041" <= letter <= "\u30f6" for letter in foreign)
        return everyday / len(foreign) * (1 if kana else 0.97)
    latin: list[str] = []
    score = 0.0
    for word in words:
        score += sum(
            mark in _PUNCTUATION
            for mark in re.sub(r"(?<=\w)[^\w’–—\xa0](?=\w)|(?<=\w)[²³½¼](?=\w)", "", word)
        )
        for run in re.findall(r"[^\W\d_²³½¼µ]+", word):
            letters = [letter.lower()[0] for letter in run if not letter.isascii()]
            if not letters or not (run[1:] == run[1:].lower() or run.isupper()):
                continue
            if unicodedata.name(letters[0], "").startswith(("LATIN", "MASC", "FEMI")):
                latin += letters if len(letters) <= max(len(run) * 0.8, 1) else []
            elif len(letters) == len(run):
                common = sum(letter in _COMMONEST_LETTERS for letter in letters)
                score += (0.7 * len(run) + 0.35 * common) * (0.9 if run.isupper() else 1)
    one_language: float = max(
        sum(letter in alphabet for letter in latin) for alphabet in _ALPHABETS
    )
    # Icelandic has the same bytes as Turkish, which far more people write.
    one_language -= 0.05 * sum(letter in "ðþ" for letter in latin)
    # A list of names mixes the Western languages.
    mixed = 0.93 * sum(letter in _WESTERN for letter in latin)
    return min((score + max(one_language, mixed)) / len(foreign), 1)
