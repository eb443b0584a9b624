"""A text cut into sentences and table rows, and which of those claim anything."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agent_core.checks.terms import terms_in
from agent_core.markdown import CODE

FEWEST_TERMS = 2

_ITEM = re.compile(r"[ \t>]*(?:[-*+•]|\d{1,3}[.)])[ \t]+(?:\[[ xX]\] )?")
_HEADING = re.compile(r"[ \t]*(?:#+ |\*\*[^*]+\*\*:?[ \t]*$)")
_RULE = re.compile(r"[ \t|:=_-]*")
_END = re.compile(r"""(?<=[.!?])[*_"”’)]*(?=\s+[^a-z\s])|(?<=[。！？])""")
_ABBREVIATED = re.compile(
    r"\b(?:[A-Z]|Inc|Ltd|Co|Corp|Mr|Ms|Mrs|Dr|St|Nos?|vs|e\.g|i\.e|approx|ca|Mio|Mrd|Rs|pp?|Fig|Art|"
    r"Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.$"
)
_RUNS_ON = re.compile(r"(?:,|\b(?:of|in|to|and|the|a|by|for|was|were|from|at|on|with))$")
_PRONOUN = re.compile(r"\W*(?:Its?|They|Their)\b")
_SUBJECT = re.compile(r"(.+?) (?:is|are|was|were|ha[sd]|have|grew|rose|fell|led|beat|\w{3,}ed)\b")
_NO_CLAIM = re.compile(
    r"[?:]\W*$|^!\[[^\]]*\]\([^)]*\)$|^Chart: \w+$"
    r"|^\W*(?:I|let me|let['’]s|here (?:is|are)|here['’]s|sure|hello|hi|thanks?|thank you|sorry|"
    r"please|consider|try|note that you|feel free|hope|good luck|to sum up)\b"
    r"|\b(?:you (?:should|could|may|might|can)|we (?:should|could|recommend|suggest)|"
    r"in (?:my|our) (?:view|opinion)|(?:I|we) (?:think|believe|suggest|recommend|would)|"
    r"it (?:is|may be|might be|would be) (?:worth|wise|advisable)|let me know|seems? to me)\b"
    # What the sources lack can't be found in them.
    r"|\b(?:unable to|(?:not|n['’]t) (?:\w+ )?(?:provide|mention|specif|state|say|contain|give)\w*|"
    r"no (?:\w+ )?(?:information|mention))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Statement:
    text: str
    start: int
    lead: str = ""
    """The line that introduces its list or table, and the heading above it."""
    header: tuple[str, ...] | None = None
    """Of a table's row: the table's header, which is empty for the header itself."""
    is_heading: bool = False
    antecedent: str = ""
    """If it opens with "It" or "Their": the subject of the sentence before."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_claim(self) -> bool:
        """Opinions, advice, questions and small talk are none. The wording is English."""
        is_prose = self.header is None and not self.is_heading
        return (
            is_prose
            and len(terms_in(self.text)) >= FEWEST_TERMS
            and not _NO_CLAIM.search(self.text)
        )


def statements_in(text: str) -> Iterator[Statement]:
    heading = lead = ""
    header: tuple[str, ...] = ()
    for start, line in _lines(text):
        if _RULE.fullmatch(line):
            header = header if line.strip() else ()
            continue
        if is_row(line):
            yield Statement(line, start, f"{heading} {lead}", header)
            header = header or tuple(cells_of(line))
        elif _HEADING.match(line):
            heading, lead, header = line, "", ()
            yield Statement(line, start, is_heading=True)
        else:
            item, header = _ITEM.match(line), ()
            yield from _sentences(
                line, start, item.end() if item else 0, f"{heading} {lead * bool(item)}"
            )
            if line.rstrip("*_ ").endswith(":"):
                lead = line
            elif not item:
                lead = ""


def is_row(line: str) -> bool:
    return " | " in line or (line.lstrip().startswith("|") and line.count("|") > 1)


def cells_of(row: str) -> list[str]:
    return row.lstrip().removeprefix("|").split("|")


def sentence_around(text: str, at: int) -> tuple[int, int]:
    """In a source's text, whose lines may be wrapped."""
    near = max(text.rfind("\n", 0, max(at - 500, 0)) + 1, at - 1000)
    for statement in statements_in(text[near : at + 600]):
        if near + statement.start <= at <= near + statement.end:
            return near + statement.start, near + statement.end
    return at, min(at + 200, len(text))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """A line that was only wrapped is joined to the next. Blocks of code are left out."""
    prose = re.sub(
        CODE, lambda it: re.sub(r".", " ", it[0]) if it["fence"] else it[0], text, flags=re.M
    )
    start = position = 0
    lines = prose.split("\n")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        position += len(line) + 1
        if not _is_wrapped(line.rstrip(), following):
            yield start, prose[start : position - 1].rstrip()
            start = position


def _is_wrapped(line: str, following: str) -> bool:
    if not (line and following.strip()) or is_row(line) or is_row(following):
        return False
    if _ITEM.match(following) or _HEADING.match(line) or line[-1] in ".!?:":
        return False
    is_long = len(line) > 60 and not following.lstrip()[0].isupper()
    return is_long or bool(_RUNS_ON.search(line))


def _sentences(line: str, offset: int, start: int, lead: str) -> Iterator[Statement]:
    ends = [
        it.end()
        for it in _END.finditer(line)
        if not _ABBREVIATED.search(line, max(it.start() - 8, 0), it.start())
    ]
    subject = ""
    for end in (*ends, len(line)):
        sentence = line[start:end].lstrip()
        refers_back = bool(_PRONOUN.match(sentence))
        if sentence:
            place = sentence.rstrip(), offset + end - len(sentence)
            yield Statement(*place, lead.strip(), antecedent=subject * refers_back)
        if not refers_back:
            subject = opening[1] if (opening := _SUBJECT.match(sentence)) else ""
        start = max(start, end)
