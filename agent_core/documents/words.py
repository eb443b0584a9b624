"""Words as SQLite's full-text search takes them, and ranking a few texts by BM25."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable
from contextlib import closing
from itertools import pairwise
from pathlib import PurePath

_MOST_TERMS = 40
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_STOP_WORDS = re.compile(
    "an?|and|are|as|at|be|by|did|do|does|for|from|how|in|is|it|of|on|or|s|that|the|to|was|were|"
    "what|when|where|which|who|why|with",
    re.I,
)
_FORM_OF_A_REQUEST = re.compile(
    r"\b(?:please|(?:can|could) you|i (?:need|want)|me|my|about"
    r"|write|make|create|draft|prepare|put together"
    r"|(?:an?|one) (?:short |brief |one-page )?(?:report|summary|note|overview|document)"
    r"|(?:short |brief |one-page )?(?:memo|deck|presentation|briefing)"
    r"|(?:(?:two|three|four|five|\d+) )?slides?|(?:(?:bar|line|pie) )?(?:chart|graph)s?"
    r"|word (?:document|file)|docx|pptx|powerpoint"
    r"|(?:over |during |across )?the (?:last|past|latest) (?:\w+ ){0,2}(?:years|quarters))\b",
    re.I,
)
TOKENIZER = "tokenize='porter unicode61 remove_diacritics 2'"


def rank(texts: Iterable[str], query: str) -> list[int]:
    """The numbers of the texts that match, best first."""
    if not terms_of(query):
        return []
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIRTUAL TABLE words USING fts5(text, {TOKENIZER})")
        rows = enumerate(map(spaced, texts))
        database.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", rows)
        found = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank"
        return [number for (number,) in database.execute(found, (any_of(query),))]


def spaced(text: str) -> str:
    """In scripts that put no spaces between words, each character is indexed as a word."""
    if text.isascii():
        return text
    return re.sub(f"[{_UNSPACED}]", r" \g<0> ", unicodedata.normalize("NFKC", text))


def unspaced(text: str) -> str:
    return text if text.isascii() else re.sub(f" ([{_UNSPACED}]) ", r"\1", text)


def squeezed(text: str) -> str:
    """Only its letters and digits, to find a cell's text however its row was laid out."""
    return re.sub(r"[\W_]+", "", text)


def terms_of(query: str) -> list[str]:
    terms = _all_terms(query)
    telling = [term for term in terms if not _STOP_WORDS.fullmatch(term)]
    return list(dict.fromkeys(telling or terms))[:_MOST_TERMS]


def without_name(query: str, name: str) -> str:
    """Less the words that only say which file is meant, as "Acme's" does of `ACME_2024.pdf`.

    They would draw a search of that file to the pages that repeat the name.
    """
    name = PurePath(name).stem.casefold()

    def unless_named(word: re.Match[str]) -> str:
        return "" if word[1][0].isupper() and word[1].casefold() in name else word[0]

    return _if_telling(re.sub(r"\b([^\W\d_]{3,})\b(?:['’]s?\b)? ?", unless_named, query), query)


def subject_of(message: str) -> str:
    """Less the words for what to make of it: "a memo with a chart", "the last three years".

    They are rare in a report, so they would outweigh the subject, which is on many pages.
    """
    return _if_telling(" ".join(_FORM_OF_A_REQUEST.sub(" ", message).split()), message)


def _if_telling(rest: str, whole: str) -> str:
    return rest if any(not _STOP_WORDS.fullmatch(term) for term in _all_terms(rest)) else whole


def any_of(query: str) -> str:
    """Quoted, so that nothing typed is query syntax. Two words in a row count once more."""
    terms = terms_of(query)
    pairs = [f"{a} {b}" for a, b in pairwise(_all_terms(query)) if a in terms and b in terms]
    return " OR ".join(f'"{phrase}"' for phrase in dict.fromkeys(terms + pairs[:_MOST_TERMS]))


def _all_terms(query: str) -> list[str]:
    terms: list[str] = []
    query = unicodedata.normalize("NFKC", query)
    for run, word in re.findall(
        f"([{_UNSPACED}]+)|((?:[^\\W_{_UNSPACED}]|(?<=\\d)[-.,/](?=\\d))+)", query
    ):
        terms += [" ".join(run[n : n + 2]) for n in range(max(len(run) - 1, 1))] if run else [word]
        terms += re.findall(r"^[A-Za-z]+((?:19|20)\d\d)$", word)  # FY2018 is also 2018
    return terms
