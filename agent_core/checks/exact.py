"""Cutting an answer down to what an exact match wants. Chat answers never come here."""

import re

_FOOTNOTE = re.compile(r"^[ \t]*\[\^[^\]\n]+\]:.*$|\[\^[^\]\n]+\]", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*```\w*[ \t\r]*$", re.MULTILINE)
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|`)(?=\S)([^*`\n]+)(?<=\S)\1(?![\w*])")
_LEAD_IN = re.compile(
    r"(?:^|[.!,:]\s+|\b(?:so|thus|therefore|think|believe)\s+)[#>\s]*"
    r"(?:(?:the|my)\s+)?(?:(?:final|correct|short)\s+)?answer(?:\s+to\s+(?:the|your)\s+question)?"
    r"(?:\s*[:=]|\s+(?:is|would\s+be)\b:?)\s*",
    re.IGNORECASE | re.MULTILINE,
)
_WRAPPED = re.compile(
    r"""\$*\\(?:boxed|text)\{(.*)\}\$*|"([^"]*)"|“([^“”]*)”|'([^']*)'|_{1,2}([^_]+)_{1,2}"""
)
_REMARK = re.compile(r"^([-+]?[\d.,]+)\s+\([^()\d]*\)$")
_ENDS_IN_INITIALS = re.compile(r"(?:\b[^\W\d]\.){2,}$")
_ARTICLE = re.compile(r"\b(?:a|an|the)\s+(?=\S)")


def finalize(answer: str, *, strip_articles: bool = False) -> str:
    """Drop prefixes, markup, wrapping prose and closing punctuation. The value is left as it is.

    `strip_articles` also lower-cases. It is off by default because GAIA's scorer keeps articles.
    """
    text, previous = answer, None
    while text != previous:
        previous = text
        text = _FENCE.sub("", _FOOTNOTE.sub("", text))
        text = _without_punctuation(_after_lead_in(_EMPHASIS.sub(r"\2", text.strip())))
        text = _REMARK.sub(r"\1", " ".join(text.split()))
        if wrapped := _WRAPPED.fullmatch(text):
            text = wrapped[wrapped.lastindex or 0] or text
    return _ARTICLE.sub("", text.lower()) if strip_articles else text


def _after_lead_in(text: str) -> str:
    """The line that follows the last "Final answer:" or "the answer is"."""
    for lead_in in reversed(list(_LEAD_IN.finditer(text))):
        if rest := text[lead_in.end() :].strip():
            return rest.splitlines()[0]
    return text


def _without_punctuation(text: str) -> str:
    return text if _ENDS_IN_INITIALS.search(text) else text.rstrip(".,;:! 。") or text
