"""Pairing the clauses of two drafts. A clause is a paragraph, or a table's row."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Literal, NamedTuple

from agent_core.documents.blocks import Block
from agent_core.documents.document import piece_spans
from agent_core.office.wording import edits, words

# The share of their words that two clauses must have in common to be versions of one.
ALIKE = 0.45
_LINE = re.compile(r"\S[^\r\n]*")
_NUMBER = re.compile(
    r"^(#+ )?(\d{1,3}(\.\d{1,3})*\.|\d{1,3}(\.\d{1,3})+(?= [A-Z“\"])|\(?\w{1,4}\))\s+"
)


class Piece(NamedTuple):
    """What one stored block has of a clause. A long paragraph is stored in several."""

    block: int
    place: str
    text: str


class Clause(NamedTuple):
    place: str
    text: str
    pieces: list[Piece]

    def piece_at(self, offset: int) -> Piece:
        """`offset` leaves out white space, which a cut may have taken."""
        ends = list(accumulate(_length(piece.text) for piece in self.pieces[:-1]))
        return self.pieces[bisect_right(ends, offset)]


Sides = tuple[Piece | None, Piece | None]


class Difference(NamedTuple):
    kind: Literal["changed", "moved", "renumbered", "added", "removed"]
    old: Clause | None
    new: Clause | None

    def described(self) -> Iterator[tuple[str, Sides]]:
        """A line for each pair of pieces that shows a part of it."""
        lead = f"{self.kind} [{' → '.join(one.place for one in (self.old, self.new) if one)}]"
        if self.old and self.new:
            for sides, changes in _changes(self.old, self.new).items():
                yield f"{lead}: {'; '.join(changes)}", sides
        elif only := self.old or self.new:
            for piece in only.pieces:
                yield f"{lead}: {piece.text[:60]}…", (piece, None) if self.old else (None, piece)


def clauses(whole_blocks: Iterable[tuple[int, Block]]) -> list[Clause]:
    found = []
    for first, (place, text, via) in whole_blocks:
        spans = list(piece_spans(text))
        for line in _LINE.finditer(text) if via != "note" else ():
            start, end = line.span()
            pieces = [
                Piece(number, place, " ".join(text[max(left, start) : min(right, end)].split()))
                for number, (left, right) in enumerate(spans, first)
                if left < end and start < right
            ]
            found.append(Clause(place, " ".join(line[0].split()), pieces))
    return found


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


def _changes(old: Clause, new: Clause) -> dict[Sides, list[str]]:
    found: dict[Sides, list[str]] = {}
    before, growth = words(old.text), 0
    for start, end, text in edits(before, words(new.text)):
        gone, offset = "".join(before[start:end]), _length("".join(before[:start]))
        sides = old.piece_at(offset), new.piece_at(offset + growth)
        found.setdefault(sides, []).append(f"“{gone.strip()}” → “{text.strip()}”")
        growth += _length(text) - _length(gone)
    return found or {(old.pieces[0], new.pieces[0]): ["the same words"]}


def _length(text: str) -> int:
    return sum(map(len, text.split()))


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
