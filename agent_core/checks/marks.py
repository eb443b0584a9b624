"""Findings are spans beside their text. For drawing or copying, this puts their marks into it."""

import re
from collections.abc import Callable, Iterable, Iterator

from agent_core.checks.statements import is_row
from agent_core.events import Checked, Claim, Findings
from agent_core.markdown import BEGINS, DOUBTED, SUPPORTED, unbreakable

_BEFORE = re.compile(r"[*_]*[-−+]?[$€£¥]?\(?[$€£¥]?$")
_AFTER = re.compile(r"[a-zA-Z]*[*_]*")


def listed(findings: Findings) -> list[Claim]:
    """The claims of which there is something to say. Marks number them from 1."""
    return [one for one in findings.claims if one.evidence or one.reason or one.is_doubted]


def for_drawing(findings: Findings) -> str:
    """With the marks that `agent_core.markdown` draws. Doubts and cells are marked at both ends."""

    def marks(number: int, claim: Claim) -> tuple[str, str]:
        label = (
            f"{number}{DOUBTED if claim.is_doubted else SUPPORTED * (claim.verdict == 'supported')}"
        )
        is_span = claim.is_doubted or is_row(claim.text)
        return f"[^{BEGINS}{label}]" * is_span, f"[^{label}]"

    return _spliced(
        findings.text, ((one, *marks(n, one)) for n, one in enumerate(listed(findings), 1))
    )


def with_marks(findings: Findings, mark: Callable[[int], str] = "[^{}]".format) -> str:
    return _spliced(
        findings.text, ((one, "", mark(n)) for n, one in enumerate(listed(findings), 1))
    )


def as_event(findings: Findings) -> Checked:
    def mark(claim: Claim) -> str:
        if claim.figure in findings.untraced:
            return "[^?]"
        cited = claim.evidence in findings.citations
        return f"[^{findings.citations.index(claim.evidence) + 1}]" if cited else ""

    marked = _spliced(findings.text, ((one, "", mark(one)) for one in findings.claims))
    return Checked(**dict(findings), marked=marked)


def _spliced(text: str, marks: Iterable[tuple[Claim, str, str]]) -> str:
    pieces, taken = [], 0
    for at, mark in sorted(_placed(text, marks), key=lambda one: one[0]):
        pieces += [text[taken:at], mark]
        taken = at
    return "".join(pieces) + text[taken:]


def _placed(text: str, marks: Iterable[tuple[Claim, str, str]]) -> Iterator[tuple[int, str]]:
    whole = list(unbreakable(text))
    for claim, opening, closing in marks:
        start, end = _with_its_signs(text, claim) if claim.figure else (claim.start, claim.end)
        for left, right, is_block in whole:
            if is_block and left <= start < right:
                opening = ""
            if is_block and left < end <= right and closing:
                closing = f"\n{closing.strip()}"
            start = left if left < start < right else start
            end = right if left < end < right else end
        yield from ((start, opening), (end, closing))


def _with_its_signs(text: str, claim: Claim) -> tuple[int, int]:
    """A figure with its sign, its currency, the brackets around it, its unit and its emphasis."""
    before = _BEFORE.search(text, max(claim.start - 8, 0), claim.start)
    start, end = before.start() if before else claim.start, claim.end
    if "(" in text[start : claim.start]:
        if text.startswith(")", end):
            end += 1
        else:
            start = text.index("(", start) + 1
    after = _AFTER.match(text, end)
    return start, after.end() if after else end
