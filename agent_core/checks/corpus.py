"""The numbers and dates in some evidence, indexed so that a figure can be looked up."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from agent_core.checks.dates import MONTHS, Date, Dated, dates_in_figures, dates_in_words
from agent_core.checks.evidence import Source
from agent_core.checks.figures import Figure
from agent_core.checks.numbers import NUMBER, Reading, all_readings, decimal_marks
from agent_core.checks.rows import without_addresses
from agent_core.checks.spelling import spellings
from agent_core.documents.blocks import Block
from agent_core.documents.places import number_in
from agent_core.web.links import without_links
from agent_core.workers.threads import checkpoint

NEIGHBOURHOOD = 50
"""How crowded a figure is, is judged over a range this many times as wide as its rounding."""
CLOCK_SECONDS = 30

# How a table says that its figures are in thousands, millions or billions.
_DECLARED = {
    1e3: ("thousands", "'000", "’000", "(000", "000s", "teur", "tsd", "(k)", "$k", "€k", "_k"),
    1e6: ("millions", "million)", "mio", "(m)", "$m", "€m", "£m", "_m", " mn", "meur", "musd"),
    1e9: ("billions", "billion)", "mrd", "bn"),
}


class Passage(NamedTuple):
    source: Source
    block: Block
    text: str
    """The block's text without addresses, whose digits are no figures."""


class Match(NamedTuple):
    passage: Passage
    start: int
    end: int
    exact: bool = True


class Lookup(NamedTuple):
    matches: Iterator[Match]
    """The closest first."""
    chance: float
    """How many matches a made-up figure of the same size and precision would have had."""


class _Entry(NamedTuple):
    value: float
    token: str
    source: Source
    scale: float


class Corpus:
    def __init__(self, sources: Iterable[Source]) -> None:
        self.passages = [
            Passage(source, block, _values_only(source, block.text))
            for source in sources
            for block in (*source.shown.values(), *source.extra)
        ]
        self._holders: defaultdict[Source, defaultdict[str, list[Passage]]]
        self._holders = defaultdict(lambda: defaultdict(list))
        self._declared: dict[tuple[Source, float], bool] = {}

    @cached_property
    def folded(self) -> str:
        """All of the text in lower case, each passage at the offset that `passage_at` knows."""
        return "\n".join(self._folded)

    @property
    def size(self) -> int:
        return len(self._entries)

    def passage_at(self, offset: int) -> tuple[Passage, int]:
        index = bisect_right(self._offsets, offset) - 1
        return self.passages[index], offset - self._offsets[index]

    def occurrences(self, text: str) -> Iterator[Match]:
        at = -1
        while (at := self.folded.find(text, at + 1)) >= 0:
            passage, start = self.passage_at(at)
            yield Match(passage, start, start + len(text))

    def holds(self, figure: Figure) -> bool:
        return next(self.look_up(figure).matches, None) is not None

    def look_up(self, figure: Figure) -> Lookup:
        if figure.clock:
            return Lookup(self._clock(figure.text), 0)
        if figure.dates:
            return self._date(figure.dates)
        found = [one for reading in figure.numbers for one in self._alike(reading)]
        found.sort(key=lambda one: abs(one[0]))
        chance = sum(self._crowd(reading) for reading in figure.numbers)
        return Lookup(self._located(found, figure), chance)

    # Numbers

    @cached_property
    def _entries(self) -> list[_Entry]:
        for passage in self.passages:
            checkpoint()
            holders = self._holders[passage.source]
            for token in set(NUMBER.findall(passage.text)):
                holders[token].append(passage)
        entries = []
        for source, holders in self._holders.items():
            marks = decimal_marks(holders)
            for token in holders:
                for reading in all_readings(token, marks):
                    if not (source.typed and source.echoes(reading)):
                        entries.append(_Entry(reading.value, token, source, reading.scale))
        return sorted(entries, key=lambda entry: entry.value)

    @cached_property
    def _values(self) -> list[float]:
        return [entry.value for entry in self._entries]

    @cached_property
    def _scales(self) -> set[float]:
        return {entry.scale for entry in self._entries}

    def _within(self, low: float, high: float) -> list[_Entry]:
        return self._entries[bisect_left(self._values, low) : bisect_right(self._values, high)]

    def _forms(self, reading: Reading) -> Iterator[tuple[Reading, float | None, float]]:
        """How evidence may give `reading`: as what value, with what scale word (None for any),
        and under what heading."""
        yield reading, None, 1
        if reading.scale == 0.01:
            yield reading.unscaled, 1, 1
            return
        for scale in self._scales - {1} if reading.scale == 1 else ():
            yield Reading(reading.value * scale, reading.unit * scale), scale, 1
        for scale in _DECLARED:
            if reading.scale != 1 or reading.value >= scale:
                yield Reading(reading.value / scale, reading.unit / scale), 1, scale

    def _alike(self, reading: Reading) -> Iterator[tuple[float, _Entry]]:
        """Entries that it may be a rounding of, each with its distance in units of rounding."""
        for form, scale, heading in self._forms(reading):
            for entry in self._within(*form.bounds):
                # Code may have divided by the scale that the answer names.
                divided = entry.source.step is not None and heading == reading.scale
                if scale in (None, entry.scale) and (divided or self._declares(entry, heading)):
                    yield (entry.value - form.value) / form.unit, entry

    def _crowd(self, reading: Reading) -> float:
        neighbours = self._alike(reading._replace(unit=reading.unit * NEIGHBOURHOOD))
        steps = {round(away * NEIGHBOURHOOD) for away, _ in neighbours}
        return max(len(steps) - 1, 0) / NEIGHBOURHOOD

    def _declares(self, entry: _Entry, scale: float) -> bool:
        if scale != 1 and (entry.source, scale) not in self._declared:
            own = zip(self.passages, self._folded, strict=True)
            text = "\n".join(folded for passage, folded in own if passage.source is entry.source)
            self._declared[entry.source, scale] = any(sign in text for sign in _DECLARED[scale])
        return scale == 1 or self._declared[entry.source, scale]

    def _located(self, found: list[tuple[float, _Entry]], figure: Figure) -> Iterator[Match]:
        for distance, entry in found:
            for passage in self._holders[entry.source][entry.token]:
                for token in NUMBER.finditer(passage.text):
                    if token[0] == entry.token:
                        yield Match(passage, *token.span(), exact=abs(distance) < 1e-6)
        for words in spellings(figure.numbers[0].value) if figure.numbers else ():
            yield from filter(_is_whole_word, self.occurrences(words))

    # Dates and times

    @cached_property
    def _in_figures(self) -> list[tuple[Passage, Dated]]:
        return [(one, dated) for one in self.passages for dated in dates_in_figures(one.text)]

    def _in_words(self, month: int) -> Iterator[tuple[Passage, Dated]]:
        for stem in {name[:3] for name in MONTHS[month - 1].split()}:
            for passage, start, _, _ in self.occurrences(stem):
                if not passage.text[start - 1 : start].isalpha():
                    near = dates_in_words(passage.text, max(start - 20, 0), start + 30)
                    yield from ((passage, one) for one in near if one.start <= start < one.end)

    def _date(self, readings: list[Date]) -> Lookup:
        months = {date.month for date in readings}
        known = [*self._in_figures, *(one for month in months for one in self._in_words(month))]
        matches = [
            Match(passage, dated.start, dated.end)
            for passage, dated in known
            if any(date.is_given_by(other) for date in readings for other in dated.readings)
        ]
        month = readings[0]._replace(day=0)
        days = {one.day for _, dated in known for one in dated.readings if month.is_given_by(one)}
        return Lookup(iter(matches), max(len(days) - 1, 0) / 31)

    def _clock(self, text: str) -> Iterator[Match]:
        first, rest = int(text.partition(":")[0]), text.partition(":")[2]
        for hour in {first, (first + 12) % 24}:
            for spelt in (f"{hour}:{rest}", f"{hour}.{rest}"):
                yield from self.occurrences(spelt)
        seconds = sum(int(part) * 60**n for n, part in enumerate(reversed(text.split(":"))))
        timed = ((number_in(one.block.place, "t"), one) for one in self.passages)
        spoken = [(abs(at - seconds), passage) for at, passage in timed if at is not None]
        for away, passage in sorted(spoken, key=lambda one: one[0])[:1]:
            if away <= CLOCK_SECONDS:
                yield Match(passage, 0, 0)

    @cached_property
    def _folded(self) -> list[str]:
        """Lower-casing İ would make it two characters, and move every offset after it."""
        return [passage.text.replace("İ", "I").lower() for passage in self.passages]

    @cached_property
    def _offsets(self) -> list[int]:
        return [0, *accumulate(len(text) + 1 for text in self._folded)]


def _values_only(source: Source, text: str) -> str:
    if source.document and source.document.facts.kind == "workbook":
        return without_addresses(text)
    return without_links(text) if source.is_web else text


def _is_whole_word(match: Match) -> bool:
    text = match.passage.text
    edges = text[match.start - 1 : match.start] + text[match.end : match.end + 1]
    return not any(map(str.isalpha, edges))
