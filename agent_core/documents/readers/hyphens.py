"""Whether the hyphen at a line's end belongs to the word, as in "evidence-based"."""

import re

from agent_core.documents.readers.geometry import SOFT_HYPHEN

_BREAK = re.compile(rf"{SOFT_HYPHEN}\n?(\w*)")
_HEAD = re.compile(r"\w*$")
_ENDING = re.compile(
    r"[a-z]?(?:ments?|[ts]ions?(?:al)?|ings?|ed|ly|ity|ities|ness|ous|ives?|ances?|ences?|ers?"
    r"|ures?|als?|bles?|ates?|ic|ung(?:en)?)"
)
_REMEMBERED = 300_000


class Hyphens:
    """Judges by how the document spells the word elsewhere, and else by whether it is one that
    breaks words at all. In doubt the hyphen stays: "re-sign" must not become "resign"."""

    def __init__(self) -> None:
        self._seen = ""
        self._broken = self._compounds = 0

    def learn(self, text: str) -> None:
        self._seen = text.lower() + self._seen[:_REMEMBERED]

    def resolved(self, text: str) -> str:
        def mend(at: re.Match[str]) -> str:
            head = _HEAD.search(text[max(at.start() - 40, 0) : at.start()])
            if head and at[1][:1].islower():
                return ("" if self._is_one_word(head[0].lower(), at[1]) else "-") + at[1]
            return f"-{at[1]}"

        return _BREAK.sub(mend, text) if SOFT_HYPHEN in text else text

    def _is_one_word(self, head: str, tail: str) -> bool:
        if f"{head}-{tail}" in self._seen:
            self._compounds += 1
            return False
        if head + tail in self._seen or _ENDING.fullmatch(tail):
            self._broken += 1
            return True
        both_words = all(len(half) > 3 and f" {half} " in self._seen for half in (head, tail))
        return self._broken > self._compounds + 1 and not both_words
