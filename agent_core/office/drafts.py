"""Pairing the clauses of two drafts. A clause is a paragraph, or a table's row."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from agent_core.documents.blocks import Block
from agent_core.office.wording import edits, words

# The share of their words that two clauses must have in common to be versions of one.
ALIKE = 0.45
_NUMBER = re.compile(
    r"^(#+ )?(\d{1,3}(\.\d{1,3})*\.|\d{1,3}(\.\d{1,3})+(?= [A-Z“\"])|\(?\w{1,4}\))\s+"
)


class Clause(NamedTuple):
    block: int
    place: str
    text: str


class Difference(NamedTuple):
    kind: Literal["changed", "moved", "renumbered", "added", "removed"]
    old: Clause | None
    new: Clause | None

    def __str__(self) -> str:
        places = " → ".join(one.place for one in (self.old, self.new) if one)
        if not (self.old and self.new):
            only = self.old or self.new
            return f"{self.kind} [{places}]: {only and only.text[:60]}…"
        before = words(self.old.text)
        changes = (
            f"“{''.join(before[start:end]).strip()}” → “{text.strip()}”"
            for start, end, text in edits(before, words(self.new.text))
        )
        return f"{self.kind} [{places}]: {'; '.join(changes) or 'the same words'}"


def clauses(blocks: Iterable[tuple[int, Block]]) -> list[Clause]:
    return [
        Clause(number, block.place, " ".join(line.split()))
        for number, block in blocks
        for line in block.text.splitlines()
        if line.strip() and block.via != "note"
    ]


def differences(old: list[Clause], new: list[Clause]) -> list[Difference]:
    """In the new draft's order, with each removed clause where it stood."""
    matcher = SequenceMatcher(None, [*map(_wording, old)], [*map(_wording, new)], False)
    steps = matcher.get_opcodes()
    loose = [step for step in steps if step[0] != "equal"]
    gap_of = {n: step for step in loose for n in range(step[1], step[2])}
    arrived = [n for step in loose for n in range(step[3], step[4])]
    earlier = dict(_pairs({n: old[n] for n in gap_of}, {n: new[n] for n in arrived}))
    paired, found = set(earlier.values()), []
    for step in steps:
        kind, start, end, first, last = step
        if kind == "equal":
            both = zip(old[start:end], new[first:last], strict=True)
            found += [Difference("renumbered", a, b) for a, b in both if a.text != b.text]
            continue
        found += [Difference("removed", old[n], None) for n in range(start, end) if n not in paired]
        for number in range(first, last):
            if (was := earlier.get(number)) is None:
                found.append(Difference("added", None, new[number]))
            else:
                in_place = gap_of[was] == step
                found.append(Difference("changed" if in_place else "moved", old[was], new[number]))
    return found


def _pairs(old: dict[int, Clause], new: dict[int, Clause]) -> Iterator[tuple[int, int]]:
    """Each new clause with the old one that it is most like, the likest first."""
    sets = [
        {n: set(re.findall(r"\w+", _wording(c).casefold())) for n, c in one.items()}
        for one in (old, new)
    ]
    scores = [
        (-share, abs(was - now), was, now)
        for was, before in sets[0].items()
        for now, after in sets[1].items()
        if (share := 2 * len(before & after) / (len(before) + len(after) or 1)) >= ALIKE
    ]
    for _, _, was, now in sorted(scores):
        if was in sets[0] and now in sets[1]:
            del sets[0][was], sets[1][now]
            yield now, was


def _wording(clause: Clause) -> str:
    """Without its number, which changes whenever a clause is added above it."""
    return _NUMBER.sub("", clause.text)
