"""Which sentences the local model is asked about, and what its probabilities count for."""

from contextlib import closing
from pathlib import Path

from agent_core.checks.evidence import Evidence
from agent_core.checks.passages import Passages
from agent_core.checks.sentences import Judgement, Sentence, sentences_of, with_judgements
from agent_core.checks.terms import share_of, terms_in
from agent_core.events import Findings
from agent_core.workers.threads import in_thread
from agent_core.workers.worker import OnProgress, Worker

SUPPORTS, CONTRADICTS, UNLIKELY = 0.9, 0.98, 0.05
"""The model's probabilities. It errs both ways, so the sentence's words must bear it out."""
NEW_WORDS, SAME_TOPIC = 0.15, 0.5
"""Shares of a sentence's words: that no source has, and that its nearest passage has."""


async def judge_sentences(
    findings: Findings, evidence: Evidence, model: Path, on_progress: OnProgress | None = None
) -> Findings:
    """The helper ends with the call, since it is large."""
    passages = await in_thread(Passages, evidence)
    sentences = list(filter(_is_open, await in_thread(sentences_of, findings, passages)))
    if not sentences:
        return findings
    pairs = [(_premise(one), one.statement.text) for one in sentences]
    with closing(Worker("agent_core.checks.entailment.helper")) as worker:
        found = await worker.call(
            "classify", on_progress, folder=str(model), pairs=pairs, text=findings.text[:2000]
        )
    judgements = {
        sentence.statement.text: _judgement(sentence, chances, passages)
        for sentence, chances in zip(sentences, found, strict=True)
        if chances
    }
    return with_judgements(findings, judgements)


def _is_open(sentence: Sentence) -> bool:
    """The model reads prose. It is no judge of tables or sums."""
    decided = any(
        one.is_doubted or one.by in ("table", "arithmetic", "computed", "review")
        for one in sentence.claims
    )
    return sentence.statement.is_claim and not decided and bool(_premise(sentence))


def _premise(sentence: Sentence) -> str:
    return " ".join(one.text for one in sentence.passages if one.is_prose)


def _judgement(sentence: Sentence, chances: dict[str, float], passages: Passages) -> Judgement:
    terms = terms_in(sentence.statement.text)
    nearest = max(sentence.passages, key=lambda one: (share_of(terms, one.terms), one.is_prose))
    new = passages.unknown(terms)
    if chances["entailment"] >= SUPPORTS and len(new) <= 1:
        return Judgement("supported", "entailment", evidence=nearest.citation)
    reason = ""
    if chances["contradiction"] >= CONTRADICTS and share_of(terms, nearest.terms) >= SAME_TOPIC:
        reason = f"The source says “{nearest.text}”"
    elif chances["entailment"] < UNLIKELY and share_of(terms, new) >= NEW_WORDS:
        reason = "No passage was found that says this."
    if reason and nearest.is_prose:
        return Judgement("unsupported", "entailment", reason, nearest.citation)
    return Judgement("unchecked", "entailment")
