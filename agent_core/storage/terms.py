"""Text as FTS5 should see it."""

import re
import unicodedata

# These scripts have no spaces, so the tokenizer would take a whole sentence for one word.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]+")
_WORD = re.compile(r"[^\W_]+")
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
