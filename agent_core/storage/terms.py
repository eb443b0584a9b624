"""Text as FTS5 should see it."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

# These scripts have no spaces, so the tokenizer would take a whole sentence for one word.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]+")
_WORD = re.compile(r"[^\W_]+")
# Latin, Greek and Cyrillic accents, and Hebrew and Arabic vowels. In Japanese or Hindi, a mark
# makes another letter.
_ACCENTS = re.compile(r"[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u0655\u0670]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"}
)
_FILLER = """
a about all also an and any are as at be been but by can could did do does for from had has have
how i if in into is it its me my no not of on or our please s should so tell than that the their
them then there these they this to us user was we were what when where which who why will with
would you your
"""


def searchable(text: str) -> str:
    """Unspaced scripts become overlapping pairs of characters."""

    def pairs(found: re.Match[str]) -> str:
        run = found[0]
        return f" {' '.join(run[at : at + 2] for at in range(max(len(run) - 1, 1)))} "

    return _UNSPACED.sub(pairs, unicodedata.normalize("NFKC", text).casefold())


def words(text: str) -> list[str]:
    return _WORD.findall(searchable(text))


def keywords(text: str) -> list[str]:
    """Each as a quoted FTS5 term, so that nothing a user types is taken for syntax."""
    filler = _FILLER.split()
    return [f'"{word}"' for word in dict.fromkeys(words(text)) if word not in filler]


def folded(text: str) -> str:
    """Without case, accents or differences of width."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def indexed(text: str | None) -> str:
    """The words of the chats' index. Each unspaced character is one, so a phrase finds any run.

    The index is stored: a change here needs a migration that builds it again.
    """
    spaced = _UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", folded(text or ""))
    return " ".join(_WORD.findall(spaced))


def locate(wanted: str, text: str) -> Iterator[tuple[int, int]]:
    """Where each occurrence starts and ends in `text`, whatever its case and accents."""
    origins: range | list[int] = range(len(text))
    plain = text.lower()
    if not text.isascii():
        letters = list(map(_folded_letter, text))
        plain = "".join(letters)
        if len(plain) != len(text) or "" in letters:
            origins = [at for at, letter in enumerate(letters) for _ in letter]
    if wanted := folded(wanted):
        for found in re.finditer(re.escape(wanted), plain):
            yield origins[found.start()], origins[found.end() - 1] + 1


_folded_letter = cache(folded)
