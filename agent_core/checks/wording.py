"""What the checks found, in the words that the terminal and exports use.

"Verified" is kept to what it means: the source says it. Whether it is true, nobody has checked.
"""

from agent_core.events import Checked, Citation
from agent_core.results import RunResult

UNTRACED = "Not found in your words, the sources or a result"

_PROBLEMS = {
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


def verdict(citation: Citation) -> str:
    if not citation.verified:
        return f"unverified: {_PROBLEMS[citation.problem or 'not_found']}"
    what = "figure" if citation.inferred else "quote"
    where = "the source" if citation.step is None else "the step's result"
    return ", ".join(filter(None, [f"{what} found in {where}", _VIA.get(citation.via)]))


def findings(checked: Checked | RunResult) -> list[str]:
    """All but the citations, a line each: what is wrong first, then what was read."""
    untraced = [f"{UNTRACED}: {'; '.join(checked.untraced)}"] if checked.untraced else []
    return [*untraced, *checked.warnings, *checked.coverage]


def with_footnotes(checked: Checked) -> str:
    """The answer as Markdown that stands alone, with its citations as they were found to be."""
    notes = [
        f"[^{number}]: {reference(citation)} ({verdict(citation)})"
        for number, citation in enumerate(checked.citations, 1)
    ]
    notes += [f"[^?]: {UNTRACED}."] if checked.untraced else []
    return "\n\n".join(filter(None, [checked.marked, "\n".join(notes)]))
