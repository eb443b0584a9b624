"""Claims to have saved or changed a file, held against the journal. The wording is English."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from agent_core.events import Event, FileAttached, FileProduced, SourceFetched, SourceShown
from agent_core.markdown import CODE
from agent_core.results import changed_paths

_DONE = (
    "(?:saved|written|wrote|created|exported|generated|renamed|moved|deleted|removed|updated|"
    "edited|overwritten|overwrote)"
)
_CLAIM = re.compile(
    rf"\bI(?:['’]ve| have)?(?: (?:also|now|just|then|successfully))* {_DONE}\b"
    rf"|\b(?:has|have) (?:now |also )?been (?:successfully )?{_DONE}\b"
    r"|\b(?:is|are|was|were) (?:now |successfully )?(?:saved|exported|written) (?:as|to|in)\b"
    rf"|^\W*(?:\w+ )?(?:saved|wrote|exported)\b|^\W*{_DONE}\b(?! (?:by|on|in|at)\b|:)",
    re.IGNORECASE,
)
_UNSURE = re.compile(
    r"\b(?:not|no|never|nothing|if|once|would|could|unless|says?)\b|n['’]t|\?", re.I
)
_FILE_NAME = re.compile(r"[\w-]+\.(?!com\b|org\b|net\b)[a-z][a-z\d]{1,4}\b(?![(.]\w|\()")
_A_FILE = re.compile(
    r"\b(?:saved|exported)\b.*\b(?:files?|reports?|workbook|spreadsheet|document|folder|desktop)\b"
    r"|\b(?:file|report|workbook|spreadsheet) has been (?:saved|exported)"
    rf"|\bI\b.*{_DONE} (?:the |a |all |your |\d+ |new )*files?\b",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n")


def false_claims(body: str, events: Sequence[Event]) -> Iterator[str]:
    made = {*changed_paths(events), *(e.path for e in events if isinstance(e, FileProduced))}
    made |= {e.file for e in events if isinstance(e, SourceFetched) and e.file}
    read = {e.name for e in events if isinstance(e, FileAttached | SourceShown)}
    prose = re.sub(CODE, lambda it: "" if it["fence"] else it[0], body, flags=re.MULTILINE)
    for sentence in _SENTENCE.split(prose):
        if not _CLAIM.search(sentence) or _UNSURE.search(sentence) or sentence.startswith(">"):
            continue
        names = _FILE_NAME.findall(sentence)
        missing = [name for name in names if not _is_among(name, made)]
        # "I saved the totals of sales.xlsx to totals.csv" names a file that was only read.
        new = [name for name in missing if not _is_among(name, read)]
        if unchanged := new or (missing if missing == names and _changes(sentence) else []):
            listed = ", ".join(unchanged)
            yield f"The answer says that {listed} was saved or changed, but it was not."
        elif not names and not made and _A_FILE.search(sentence):
            yield "The answer says that a file was saved or changed, but none was."


def _changes(sentence: str) -> bool:
    """As against "I wrote a summary of notes.txt", which may well be in the answer itself."""
    return not re.search(r"\b(?:of|from|for|on|about|using) \W?[\w-]+\.\w", sentence)


def _is_among(name: str, paths: set[str]) -> bool:
    """Of a name with spaces in it, only the last word has been found."""
    return any(PurePath(path).name.casefold().endswith(name.casefold()) for path in paths)
