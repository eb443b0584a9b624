"""Citations as a model writes them: `[^1]` in the text, and `[^1]: source#place "quote"` below."""

import re
from typing import NamedTuple

from agent_core.markdown import CODE

MARK = r"\[\^(?P<mark>[^\]\s]{1,40})\]"

_DEFINITION = (
    r"^[ \t]*(?:[-*][ \t]+)?\[\^(?P<label>[^\]\s]{1,40})\]:"
    # It goes on over indented lines, and over any line while its quote is open.
    r'(?P<note>[^"\n]*"[^"\n]*(?:\n(?!\s*\[\^)[^"\n]+)*\n(?!\s*\[\^)[^"\n]*"(?=[ \t.]*$).*'
    r"|.*(?:\n[ \t]+(?!\[\^|[-*] \[\^)\S.*)*)\n?"
)
_PIECE = re.compile(f"{CODE}|{_DEFINITION}|{MARK}", re.MULTILINE)
_LEFT_OVER = re.compile(
    r"(?:^|\n)[ \t]*(?:-{3,}|[#* ]*(?:Sources?|References|Citations|Footnotes)[:*]*)$", re.I
)
_PLACE = re.compile(r"[#\s,(\[]+((?:page|line|cell|slide|para|t|sheet|step)=.+?)[\])]?$", re.I)
_PLACE_IN_WORDS = re.compile(r"[#\s,(]+(p\.|pages?|line|slide|para|step) ?(\d+)[-–\d]*\)?$", re.I)
_QUOTE = re.compile(r"""(?:^|[\s:,])(?:["“„«](.*)["”“»]|['‘](.*)['’])[\s.]*$""", re.DOTALL)
_LINK = re.compile(r"\[[^\]]*\]\((\S+)\)")


class Footnote(NamedTuple):
    source: str
    place: str = ""
    quote: str = ""


def split_footnotes(text: str) -> tuple[str, dict[str, Footnote]]:
    """The text without the definitions, and those by their labels. Code is left as it is."""
    notes: dict[str, Footnote] = {}

    def take(found: re.Match[str]) -> str:
        if found["label"] is None:
            return found[0]
        notes.setdefault(found["label"], _parse(found["note"].strip()))
        return ""

    body = _PIECE.sub(take, text.replace("\r\n", "\n")).strip()
    while notes and (heading := _LEFT_OVER.search(body[-60:])) and heading.start():
        body = body[: -len(heading[0])].rstrip()
    return body, notes


def without_marks(body: str) -> tuple[str, list[tuple[int, str]]]:
    """The text alone, and the place and the label of each mark that it had."""
    text, marks, taken = "", [], 0
    for found in _PIECE.finditer(body):
        if found["mark"]:
            text, taken = text + body[taken : found.start()], found.end()
            marks.append((len(text), found["mark"]))
    return text + body[taken:], marks


def _parse(note: str) -> Footnote:
    quote = ""
    if quoted := _QUOTE.search(note):
        note, quote = note[: quoted.start()], quoted[1] or quoted[2] or ""
    note = _LINK.sub(r"\1", note).strip(" \t\n,:;—–-").replace("`", "").strip("<>*")
    place = ""
    if found := _PLACE.search(note):
        unit, _, value = found[1].partition("=")
        note, place = note[: found.start()], f"{unit.lower()}={value}"
    elif found := _PLACE_IN_WORDS.search(note):
        unit = {"p.": "page", "pages": "page"}.get(found[1].lower(), found[1].lower())
        note, place = note[: found.start()], f"{unit}={found[2]}"
    return Footnote(note.strip('<>*" '), place, quote.strip())
