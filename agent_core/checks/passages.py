"""The sentences and rows of the evidence that bear on a claim, chosen by their words."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from agent_core.checks.citations import citation_of
from agent_core.checks.evidence import Evidence, Source
from agent_core.checks.statements import statements_in
from agent_core.checks.terms import Terms, terms_in
from agent_core.documents.blocks import Block
from agent_core.events import Citation
from agent_core.workers.threads import checkpoint

MOST_SENTENCES = 5
ROOM = 800
"""Characters for one claim."""
CANDIDATES = 40
REPEATED = 0.2
"""What a word still counts for, once a chosen sentence has it."""


@dataclass(frozen=True)
class SourceSentence:
    source: Source
    block: Block
    text: str
    terms: Terms
    header: str = ""
    """Of the table, if this is one of its rows."""

    @property
    def is_prose(self) -> bool:
        return not self.header and not self.source.computed

    @property
    def citation(self) -> Citation:
        found = {"place": self.block.place, "quote": self.text, "verified": True, "inferred": True}
        return citation_of(self.source, self.block, **found)


class Passages:
    def __init__(self, evidence: Evidence) -> None:
        sources = [*evidence.documents, *evidence.steps]
        self._sentences = [sentence for source in sources for sentence in _sentences(source)]
        self._having: defaultdict[str, list[int]] = defaultdict(list)
        for number, sentence in enumerate(self._sentences):
            for term in sentence.terms:
                self._having[term].append(number)

    def unknown(self, terms: Terms) -> Terms:
        return frozenset(term for term in terms if term not in self._having)

    def mention(self, name: str) -> bool:
        """A year is no term, so it is looked for as it is written."""
        if terms := terms_in(name):
            return not self.unknown(terms)
        return not name.isdigit() or any(name in one.text for one in self._sentences)

    def about(self, terms: Terms) -> list[SourceSentence]:
        """In their own order. Each is chosen for the words that those before it lack."""
        total = len(self._sentences)
        worth = {
            term: math.log(1 + total / len(self._having[term]))
            for term in sorted(terms - self.unknown(terms))
        }
        scores: Counter[int] = Counter()
        for term, value in worth.items():
            scores.update(dict.fromkeys(self._having[term], value))
        candidates = [number for number, _ in scores.most_common(CANDIDATES)]
        chosen: list[int] = []
        room = ROOM

        def gain(number: int) -> float:
            sentence = self._sentences[number]
            shared = sum(value for term, value in worth.items() if term in sentence.terms)
            is_next = any(abs(number - one) == 1 for one in chosen)
            return shared * (1.3 if is_next else 1) / (1 + len(sentence.terms) / 200)

        while candidates and room > 0 and len(chosen) < MOST_SENTENCES:
            candidates.remove(best := max(candidates, key=gain))
            sentence = self._sentences[best]
            if all(sentence.text != self._sentences[one].text for one in chosen):
                chosen.append(best)
                room -= len(sentence.text)
                worth.update(
                    {term: worth[term] * REPEATED for term in sentence.terms & worth.keys()}
                )
        return [self._sentences[number] for number in sorted(chosen)]


def _sentences(source: Source) -> Iterator[SourceSentence]:
    """Blocks are joined, since a sentence may run over several lines."""
    blocks = [*source.shown.values(), *(one for one in source.extra if one.via != "note")]
    starts = [0, *accumulate(len(block.text) + 1 for block in blocks)]
    # A section's title interrupts a table's text, so the text alone does not show its header.
    headers = {
        source.shown.get(row.block): " | ".join(" ".join(one.tiers) for one in table.columns)
        for table, rows in source.tables
        for row in rows
        if row.block is not None
    }
    for statement in statements_in("\n".join(block.text for block in blocks)):
        checkpoint()
        block = blocks[bisect_right(starts, statement.start) - 1]
        text = " ".join(statement.text.split())[:ROOM]
        header = ""
        if statement.header is not None:
            header = headers.get(block) or "|".join(statement.header) or text
        yield SourceSentence(source, block, text, terms_in(text), header)
