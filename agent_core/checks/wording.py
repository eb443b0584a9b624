"""What the checks found, in the words that the terminal, exports and the model are given."""

from collections import Counter
from collections.abc import Sequence

from agent_core.checks.marks import listed, with_marks
from agent_core.documents.blocks import counted
from agent_core.events import Citation, Claim, Findings

LONGEST_CLAIM = 200

QUOTE_PROBLEMS = {
    "not_opened": "this source was never opened",
    "not_found": "the source does not hold this quote",
    "no_quote": "there is no quote to check",
    "typed": "the model typed this itself",
}
_VIA = {
    "ocr": "as read by OCR",
    "speech": "as transcribed from speech",
    "vision": "as a vision model saw it",
    "note": "in the reader's description",
}


def reference(citation: Citation) -> str:
    """As in a footnote: `lease.pdf#page=3 "monthly rent is 1,450 euros"`."""
    place = f"#{citation.place}" if citation.place else ""
    quote = f' "{" ".join(citation.quote.split())}"' if citation.quote else ""
    return f"{citation.source}{place}{quote}"


def about_quote(citation: Citation) -> str:
    """Only whether the words are there. What they support is a claim's verdict."""
    if not citation.verified:
        return QUOTE_PROBLEMS[citation.problem or "not_found"]
    where = "the source" if citation.step is None else "the step's result"
    return ", ".join(filter(None, [f"found in {where}", _VIA.get(citation.via)]))


def verdict(claim: Claim) -> str:
    """ "contradicted: 1,373 is Freight in 2023. In 2024 it is 1,577." """
    name: str = (
        "may not be supported" if claim.by == "entailment" and claim.is_doubted else claim.verdict
    )
    via = _VIA.get(claim.evidence.via) if claim.evidence else None
    name = f"{name}, {via}" if via else name
    problem = claim.evidence and claim.evidence.problem
    reason = claim.reason or (QUOTE_PROBLEMS[problem] if problem else "")
    return f"{name}: {reason}" if reason else name


def note(claim: Claim) -> str:
    """The text of its footnote."""
    return f"{reference(claim.evidence)} ({verdict(claim)})" if claim.evidence else verdict(claim)


def in_context(claim: Claim) -> str:
    """For where its mark can't be seen: the claim, and then its note."""
    words = " ".join(claim.text.split())
    said = f"“{words[:LONGEST_CLAIM]}{'…' * (len(words) > LONGEST_CLAIM)}”"
    where = f" [{reference(claim.evidence)}]" if claim.evidence else ""
    return f"{f'{claim.figure} in ' * bool(claim.figure)}{said} — {verdict(claim)}{where}"


def tally(claims: Sequence[Claim]) -> str:
    """ "3 claims: 2 supported, 1 doubted" """
    counts = Counter("doubted" if one.is_doubted else one.verdict for one in claims)
    parts = (
        f"{counts[name]:,} {name}" for name in ("supported", "doubted", "unchecked") if counts[name]
    )
    return f"{counted(len(claims), 'claim')}: {', '.join(parts)}" if claims else ""


def with_footnotes(findings: Findings) -> str:
    """The text as Markdown that stands alone, with a footnote for each finding."""
    notes = [f"[^{number}]: {note(claim)}" for number, claim in enumerate(listed(findings), 1)]
    return "\n\n".join(filter(None, [with_marks(findings), "\n".join(notes)]))
