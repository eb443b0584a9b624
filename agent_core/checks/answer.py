"""All of the checks, on one answer."""

import re
from collections.abc import Iterator, Sequence

from agent_core.checks.citations import Verdict, Verifier, citation_of
from agent_core.checks.corpus import Corpus, Match
from agent_core.checks.coverage import coverage
from agent_core.checks.evidence import Evidence, Source, Stored
from agent_core.checks.figures import Figure, figures_in
from agent_core.checks.footnotes import replace_marks, split_footnotes
from agent_core.checks.origins import Tracer
from agent_core.checks.rows import cell_place
from agent_core.checks.saved import false_claims
from agent_core.documents.blocks import Block
from agent_core.events import Checked, Citation, Event

UNTRACED = "?"
QUOTED_AROUND = 60

_FOUND = "\ue000"
"""Starts the labels of our own marks, so that none is one of the model's."""
_REST_OF_FIGURE = re.compile(r"[^\W\d]*[*_`]*")
_SENTENCE_BREAK = re.compile(r"\n|(?<=[.!?;])\s(?=\D)")


def check_answer(
    answer: str, events: Sequence[Event], stored: Stored, drafted: str | None = None
) -> Checked:
    """`events` are the branch so far. `drafted` is the answer before exact mode cut it down."""
    evidence = Evidence(events, stored)
    body = split_footnotes(answer)[0]
    verifier = Verifier(evidence)
    notes = split_footnotes(drafted or answer)[1]
    verdicts = {label: verifier.verify(note) for label, note in notes.items()}
    citations = {label: verdict.citation for label, verdict in verdicts.items()}

    marks: dict[int, str] = {}
    untraced = []
    labels: dict[object, str] = {}
    latest: dict[str, Figure] = {}
    for figure, found in _origins(body, evidence, list(verdicts.values())):
        if found is None:
            untraced.append(figure.text)
            marks[figure.end] = UNTRACED
            continue
        passage = found.source, found.document, found.step, found.quote
        label = labels.setdefault(passage, f"{_FOUND}{len(labels)}")
        citations.setdefault(label, found)
        # Figures from one place share a mark, after the last of them in the line.
        if label in latest and "\n" not in body[latest[label].end : figure.start]:
            del marks[latest[label].end]
        marks[figure.end], latest[label] = label, figure

    marked, in_order = _numbered(_with_marks(body, marks), citations)
    return Checked(
        marked=marked,
        citations=in_order,
        untraced=tuple(dict.fromkeys(untraced)),
        coverage=tuple(coverage(evidence.documents, events, {one.origin for one in in_order})),
        warnings=tuple(dict.fromkeys(false_claims(body, events))),
    )


def _origins(
    body: str, evidence: Evidence, verdicts: list[Verdict]
) -> Iterator[tuple[Figure, Citation | None]]:
    """For each figure that neither the user nor a verified quote gave: where it was found."""
    noted = Corpus([evidence.noted])
    if not (evidence.used_sources or noted.passages):
        return
    quotes = [(one.citation, Block("", one.citation.quote)) for one in verdicts if one.shown]
    typed = {source.step: source.typed for source in evidence.steps}
    typed_in = {source.origin: source.typed for source in evidence.documents}
    quoted = [
        Source("", extra=[block], typed=typed_in[one.origin] if one.origin else typed[one.step])
        for one, block in quotes
    ]
    settled = Corpus([evidence.said, *quoted])
    tracers = [
        Tracer(Corpus(reversed(sources)), evidence.question)
        for sources in (evidence.steps, evidence.documents)
    ]
    for figure in figures_in(body):
        # From its own knowledge a model may state any figure, but none that it only remembers.
        needs_source = evidence.used_sources or noted.holds(figure)
        if needs_source and not settled.holds(figure):
            found = [one for tracer in tracers if (one := tracer.trace(figure))]
            best = min(found, key=lambda one: (not one[1].exact, one[0]), default=None)
            yield figure, best and _citation(best[1])


def _citation(match: Match) -> Citation:
    source, block, text = match.passage
    breaks = [0, *(found.end() for found in _SENTENCE_BREAK.finditer(text)), len(text)]
    start = max(at for at in breaks if at <= match.start)
    end = min(at for at in breaks if at >= max(match.end, start + 1) or at == len(text))
    if end - start > 3 * QUOTED_AROUND:
        start = max(start, text.rfind(" ", 0, max(match.start - QUOTED_AROUND, 0)) + 1)
        end = min(end, text.find(" ", match.end + QUOTED_AROUND) % (len(text) + 1))
    place = cell_place(block.place, block.text, text.count(" | ", 0, match.start))
    quote = " ".join(text[start:end].split())
    return citation_of(source, block, place=place, quote=quote, verified=True, inferred=True)


def _with_marks(body: str, marks: dict[int, str]) -> str:
    pieces, taken = [], 0
    for at, label in sorted(marks.items()):
        rest = _REST_OF_FIGURE.match(body, at)
        end = max(rest.end() if rest and rest[0].isascii() else at, taken)
        pieces += [body[taken:end], f"[^{label}]"]
        taken = end
    return "".join(pieces) + body[taken:]


def _numbered(text: str, citations: dict[str, Citation]) -> tuple[str, tuple[Citation, ...]]:
    """Marks count from 1 in the order of reading. One that was never defined is dropped."""
    numbers: dict[Citation, int] = {}

    def renumber(label: str) -> str:
        if label not in citations:
            return f"[^{UNTRACED}]" if label == UNTRACED else ""
        return f"[^{numbers.setdefault(citations[label], len(numbers) + 1)}]"

    text = replace_marks(text, renumber)
    return text, tuple(dict.fromkeys([*numbers, *citations.values()]))
