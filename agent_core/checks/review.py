"""What a reviewing model is shown of a text's claims, and how far its verdicts are believed."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel

from agent_core.checks.citations import Verifier
from agent_core.checks.evidence import Evidence
from agent_core.checks.footnotes import Footnote
from agent_core.checks.passages import Passages, SourceSentence
from agent_core.checks.sentences import Judgement, Sentence, sentences_of
from agent_core.checks.terms import terms_in
from agent_core.checks.wording import note, reference
from agent_core.events import Citation, Findings


class ClaimReview(BaseModel):
    number: int
    verdict: Literal["supported", "contradicted", "unsupported", "no_claim"]
    quote: str = ""
    reason: str = ""


class Dossier:
    """The numbered claims, each with its findings and its passages, as far as `room` goes."""

    def __init__(self, findings: Findings, evidence: Evidence, room: int) -> None:
        self._evidence = evidence
        self._sentences: list[Sentence] = []
        passages = Passages(evidence)
        asked = passages.about(terms_in(evidence.question))
        parts = ["\n".join(["On the question:", *map(_line, asked)])] if asked else []
        seen = set(asked)
        for sentence in sentences_of(findings, passages):
            entry = "\n".join(_entry(len(self._sentences) + 1, sentence, seen))
            if (room := room - len(entry)) < 0:
                break
            parts.append(entry)
            seen.update(sentence.passages)
            self._sentences.append(sentence)
        self.text = "\n\n".join(parts)

    def judgements(self, reviews: Sequence[ClaimReview]) -> dict[str, Judgement]:
        """Without a quote that is really there, support counts for nothing."""
        verifier, judged = Verifier(self._evidence), {}
        for review in reviews:
            if 0 < review.number <= len(self._sentences):
                quote = self._found(verifier, review.quote)
                lesser = {"supported": "unchecked", "contradicted": "unsupported"}
                verdict = review.verdict if quote else lesser.get(review.verdict, review.verdict)
                reason = "" if review.verdict == "supported" else review.reason
                text = self._sentences[review.number - 1].statement.text
                judged[text] = Judgement(verdict, "review", reason, quote)  # type: ignore[arg-type]
        return judged

    def _found(self, verifier: Verifier, quote: str) -> Citation | None:
        sources = [*self._evidence.documents, *self._evidence.steps] if terms_in(quote) else []
        for name in dict.fromkeys(source.name for source in sources):
            if (found := verifier.verify(Footnote(name, "", quote))).counts:
                return found.citation.model_copy(update={"inferred": True})
        return None


def _entry(number: int, sentence: Sentence, seen: set[SourceSentence]) -> Iterator[str]:
    yield f"Claim {number}: {sentence.statement.text}"
    for claim in sentence.claims:
        if claim.evidence or claim.reason:
            yield f"- Checked {claim.figure or 'its footnote'}: {note(claim)}"
    yield from (_line(one) for one in sentence.passages if one not in seen)


def _line(sentence: SourceSentence) -> str:
    header = f" (columns: {sentence.header})" if sentence.header not in ("", sentence.text) else ""
    return f"- {reference(sentence.citation)}{header}"
