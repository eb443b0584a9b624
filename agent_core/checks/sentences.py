"""Verdicts on whole sentences, which take a model, put together with the mechanical findings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from agent_core.checks.passages import Passages, SourceSentence
from agent_core.checks.pipeline import claim_about
from agent_core.checks.statements import Statement, statements_in
from agent_core.checks.terms import terms_in
from agent_core.events import Citation, Claim, Findings, Verdict


@dataclass(frozen=True)
class Sentence:
    """One of the text's, with what is known of it so far."""

    statement: Statement
    claims: list[Claim]
    passages: list[SourceSentence]


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict | Literal["no_claim"]
    by: Literal["review", "entailment"]
    reason: str = ""
    evidence: Citation | None = None


def sentences_of(findings: Findings, passages: Passages) -> list[Sentence]:
    """Those that claim something, and the rows of its tables."""
    return [
        Sentence(statement, claims, passages.about(terms_in(statement.text)))
        for statement in statements_in(findings.text)
        if (claims := _claims_in(statement, findings))
    ]


def with_judgements(findings: Findings, judgements: Mapping[str, Judgement]) -> Findings:
    """`judgements` go by the sentence's text. None of them lifts a doubt."""
    claims: list[Claim] = []
    for statement in statements_in(findings.text):
        own = _claims_in(statement, findings)
        judgement = judgements.get(statement.text)
        is_open = own and not any(one.is_doubted for one in own)
        claims += _judged(statement, own, judgement) if judgement and is_open else own
    return findings.model_copy(update={"claims": tuple(claims)})


def _claims_in(statement: Statement, findings: Findings) -> list[Claim]:
    return [one for one in findings.claims if statement.start <= one.start < statement.end]


def _judged(statement: Statement, claims: list[Claim], judgement: Judgement) -> list[Claim]:
    """A figure keeps its own verdict: models let a wrong year or sign pass."""
    figures, wholes = (
        [one for one in claims if one.figure],
        [one for one in claims if not one.figure],
    )
    if judgement.verdict == "no_claim":
        return [*figures, *(one for one in wholes if one.evidence)]
    if judgement.verdict == "unchecked" or (judgement.verdict == "supported" and not wholes):
        return claims
    cited = wholes[0].evidence if wholes else None
    evidence = cited if cited and judgement.verdict == "supported" else judgement.evidence or cited
    found = {"verdict": judgement.verdict, "by": judgement.by, "reason": judgement.reason}
    return [
        *figures,
        claim_about(statement.text, statement.start, statement.end, evidence, **found),
        *wholes[1:],
    ]
