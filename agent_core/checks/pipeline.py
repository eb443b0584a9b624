"""The one check: a text and its evidence go in, and claims with findings come out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

from agent_core.checks.citations import Verifier
from agent_core.checks.corpus import Corpus
from agent_core.checks.coverage import coverage
from agent_core.checks.evidence import Evidence, Source
from agent_core.checks.figure_claims import FigureChecker
from agent_core.checks.figures import Figure, figures_in
from agent_core.checks.findings import Finding
from agent_core.checks.footnotes import Footnote, split_footnotes, without_marks
from agent_core.checks.phrases import Phrase
from agent_core.checks.saved import false_claims
from agent_core.checks.statements import Statement, statements_in
from agent_core.documents.blocks import Block
from agent_core.events import Citation, Claim, Findings, Verdict

_ONLY_A_QUOTE = re.compile(r'[\s>*-]*(?:(.+?): )?[“"](.+ .+)[”"]')


@dataclass(frozen=True)
class Note:
    """A footnote, at the place of its mark."""

    at: int
    citation: Citation
    figures: Corpus
    """Those of its quote, if that may be taken as evidence."""


def check_answer(answer: str, evidence: Evidence, drafted: str | None = None) -> Findings:
    """With what there is to say of the run behind it."""
    findings = check_text(answer, evidence, drafted)
    cited = {one.origin for one in findings.citations}
    about_the_run = {
        "coverage": tuple(coverage(evidence.documents, evidence.events, cited)),
        "warnings": tuple(dict.fromkeys(false_claims(findings.text, evidence.events))),
    }
    return findings.model_copy(update=about_the_run)


def check_text(written: str, evidence: Evidence, drafted: str | None = None) -> Findings:
    """`written` is Markdown. `drafted` is the same with its footnotes, if those were cut off."""
    text, marks = without_marks(split_footnotes(written)[0])
    notes = _notes(split_footnotes(drafted or written)[1], marks, len(text), evidence)
    statements = list(statements_in(text))
    figures = defaultdict(list)
    for phrase, finding in FigureChecker(text, statements, evidence).findings():
        figures[phrase.statement].append((phrase, finding))

    claims: list[Claim] = []
    untraced: list[str] = []
    unused = list(notes)
    for statement, following in zip_longest(statements, statements[1:]):
        end = following.start if following else len(text)
        # A footnote at the end of a paragraph may be for any figure in it.
        line_end = max(end, text.find("\n", statement.end) % (len(text) + 1))
        near = [note for note in notes if statement.start < note.at <= line_end]
        for phrase, finding in figures[statement]:
            finding, note = _with_footnotes(phrase, finding, figures[statement], near, end)
            if whole := next((n for n in near if _is_its_whole_line(n, text, phrase.figure)), None):
                finding, note = Finding("supported", "quote", evidence=whole.citation), whole
            unused = [one for one in unused if one is not note]
            claims.append(_figure_claim(phrase, finding))
            untraced += [] if finding.is_traced else [phrase.figure.text]
        own = [note for note in unused if note.at <= end]
        unused = unused[len(own) :]
        claims += _quote_claims(statement, own)
        if statement.is_claim and evidence.used_sources and not (own or figures[statement]):
            claims.append(claim_about(statement.text, statement.start, statement.end, None))
    caveat = next((step.caveat for step in reversed(evidence.steps) if step.caveat), "")
    claims = [_held_back(one, caveat) if one.by == "arithmetic" else one for one in claims]
    cited = (
        one.evidence
        for one in claims
        if one.evidence and not (one.is_doubted and one.evidence.inferred)
    )
    return Findings(
        text=text,
        claims=tuple(claims),
        citations=tuple(dict.fromkeys([*cited, *(note.citation for note in notes)])),
        untraced=tuple(dict.fromkeys(untraced)),
    )


def claim_about(
    text: str, start: int, end: int, evidence: Citation | None, **fields: object
) -> Claim:
    cited = evidence.model_dump(include={"source", "place", "quote"}) if evidence else {}
    claim = Claim.model_validate(
        {"text": text, "start": start, "end": end, "evidence": evidence, **cited, **fields}
    )
    return _held_back(claim, evidence.caveat if evidence else "")


def _held_back(claim: Claim, caveat: str) -> Claim:
    """What rests on a model's values is no surer than they are."""
    if not caveat or claim.verdict != "supported":
        return claim
    parts = (claim.reason.rstrip("."), caveat[0].upper() + caveat[1:])
    reason = " ".join(f"{part}." for part in parts if part)
    return claim.model_copy(update={"verdict": "unchecked", "reason": reason})


def _notes(
    defined: dict[str, Footnote], marks: list[tuple[int, str]], end: int, evidence: Evidence
) -> list[Note]:
    """In order. A footnote that no mark refers to counts for the end of the text."""
    verifier, notes = Verifier(evidence), {}
    for label, footnote in defined.items():
        citation, counts, typed = verifier.verify(footnote)
        quote = [Block("", citation.quote)] if counts else []
        notes[label] = citation, Corpus([Source("", extra=quote, typed=list(typed))])
    unmarked = [(end, label) for label in defined if all(label != one for _, one in marks)]
    return [Note(at, *notes[label]) for at, label in [*marks, *unmarked] if label in notes]


def _figure_claim(phrase: Phrase, finding: Finding) -> Claim:
    figure = phrase.figure
    fields = {name: getattr(finding, name) for name in ("verdict", "by", "reason", "heading")}
    place = phrase.statement.text, figure.start, figure.end
    return claim_about(*place, finding.evidence, figure=figure.text, **fields)


def _quote_claims(statement: Statement, notes: list[Note]) -> Iterator[Claim]:
    """A true quote says nothing yet of the sentence. A false one is a doubt."""
    for citation in dict.fromkeys(note.citation for note in notes):
        is_false = citation.problem not in (None, "no_quote")
        doubt = {"verdict": "unsupported", "by": "quote"} if is_false else {}
        yield claim_about(statement.text, statement.start, statement.end, citation, **doubt)


def _with_footnotes(
    phrase: Phrase,
    finding: Finding,
    beside: list[tuple[Phrase, Finding]],
    notes: list[Note],
    end: int,
) -> tuple[Finding, Note | None]:
    """With the footnote that is the figure's own, if any. Its sentence's marks reach to `end`."""
    figure = phrase.figure
    holding = [note for note in notes if _quotes(note, figure, finding)]
    if note := min(holding, key=lambda one: (one.at < figure.end, one.at), default=None):
        return _cited_by(finding, note), note
    note = next((one for one in notes if figure.end <= one.at <= end), None)
    if note and _quotes_another(note, figure, beside):
        return _denied_by(finding, note), note
    return finding, None


def _quotes(note: Note, figure: Figure, finding: Finding) -> bool:
    """A quoted row lacks its table's scale: it has "(1,577)" for $1.6 billion."""
    cell = finding.operand.text if finding.operand and finding.by == "table" else ""
    return any(map(note.figures.holds, [figure, *figures_in(cell)]))


def _is_its_whole_line(note: Note, text: str, figure: Figure) -> bool:
    """The figure's line only quotes its source, perhaps by name, and so adds nothing to it."""
    start, cited = text.rfind("\n", 0, note.at) + 1, note.citation
    is_last = not text[note.at :].partition("\n")[0].strip()
    quoted = _ONLY_A_QUOTE.fullmatch(text[start : note.at].replace("\\", ""))
    if not (quoted and is_last and cited.verified and start <= figure.start < note.at):
        return False
    is_of_a_document = bool(cited.document) and not cited.via
    return is_of_a_document and quoted[1] in (None, cited.source) and quoted[2] == cited.quote


def _cited_by(finding: Finding, note: Note) -> Finding:
    """The footnote is the claim's one citation. That it holds the figure decides nothing more."""
    if finding.verdict == "contradicted":
        return replace(finding, is_traced=True)
    if finding.is_traced:
        return replace(finding, evidence=note.citation)
    return Finding("unchecked", "quote", evidence=note.citation)


def _quotes_another(note: Note, figure: Figure, beside: list[tuple[Phrase, Finding]]) -> bool:
    """Whether it quotes a like figure, and none that the sentence states or works from."""
    is_used = any(
        found.by == "arithmetic" or _quotes(note, one.figure, found) for one, found in beside
    )
    if is_used or not (note.figures.size and figure.is_amount):
        return False
    quoted = (one for one in figures_in(note.citation.quote) if one.is_amount)
    return any(one.is_percentage == figure.is_percentage for one in quoted)


def _denied_by(finding: Finding, note: Note) -> Finding:
    if finding.verdict == "contradicted":
        return finding
    reason = f"Its footnote says “{note.citation.quote}”."
    verdict: Verdict = "unsupported" if finding.verdict == "supported" else "contradicted"
    return Finding(verdict, "quote", reason, note.citation, is_traced=finding.is_traced)
