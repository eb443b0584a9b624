"""Which sentences the local model is asked about, and what its probabilities count for."""

import math
import re
from pathlib import Path

from agent_core.checks.evidence import Evidence
from agent_core.checks.passages import Passages
from agent_core.checks.sentences import Judgement, Sentence, sentences_of, with_judgements
from agent_core.checks.terms import Terms, share_of, terms_in
from agent_core.events import Findings
from agent_core.workers.threads import in_thread
from agent_core.workers.worker import OnProgress, Worker

HELPER = "agent_core.checks.entailment.helper"

SUPPORTS, CONTRADICTS = 0.9, 0.99
"""The model's probabilities. It errs both ways, so the sentence's words must bear it out."""
SAME_TOPIC = 0.7
"""The share of a sentence's words that a passage must have, to be quoted against it."""
# Fitted on half of RAGTruth, and checked on half of WiCE. See benchmarks/sentences.py.
PER_LOG_ODDS, PER_MISSING_WORD, PER_NEW_NAME, DOUBTFUL = 0.2, 0.3, 1.3, 1.8

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+|\d[\d,.]*\d")
_ABOUT_THE_TEXT = terms_in(
    "passage article text summary source document answer question information mention provide "
    "include however additionally therefore overall following step words briefly suggests"
)


async def judge_sentences(
    findings: Findings,
    evidence: Evidence,
    model: Path,
    helper: Worker,
    on_progress: OnProgress | None = None,
) -> Findings:
    """`helper` runs `HELPER`. It is large once it has been called, so close it afterwards."""
    passages = await in_thread(Passages, evidence)
    sentences = list(filter(_is_open, await in_thread(sentences_of, findings, passages)))
    if not sentences:
        return findings
    pairs = [(_premise(one), one.statement.text) for one in sentences]
    given = {"folder": str(model), "pairs": pairs, "text": findings.text[:2000]}
    found = await helper.call("classify", on_progress, **given)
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
    terms = terms_in(sentence.statement.text) - _ABOUT_THE_TEXT
    nearest = max(sentence.passages, key=lambda one: (share_of(terms, one.terms), one.is_prose))
    if chances["entailment"] >= SUPPORTS and len(passages.unknown(terms)) <= 1:
        return Judgement("supported", "entailment", evidence=nearest.citation)
    reason = ""
    if chances["contradiction"] >= CONTRADICTS and share_of(terms, nearest.terms) >= SAME_TOPIC:
        reason = f"The source says “{nearest.text}”"
    elif _risk(sentence, terms, chances["entailment"], passages) >= DOUBTFUL:
        reason = "No passage was found that says this."
    if reason and nearest.is_prose:
        return Judgement("unsupported", "entailment", reason, nearest.citation)
    return Judgement("unchecked", "entailment")


def _risk(sentence: Sentence, terms: Terms, entailment: float, passages: Passages) -> float:
    """From the model, the words that its passages lack, and the names that no source has."""
    odds = max(1 - entailment, 1e-4) / max(entailment, 1e-4)
    stems = {term[:4] for passage in sentence.passages for term in passage.terms}
    missing = sum(term[:4] not in stems for term in terms)
    names = set(_NAME.findall(sentence.statement.text))
    new_names = min(sum(not passages.mention(name) for name in names), 2)
    return PER_LOG_ODDS * math.log(odds) + PER_MISSING_WORD * missing + PER_NEW_NAME * new_names
