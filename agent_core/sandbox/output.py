"""How much may come out of the sandbox. Both sides keep to these limits."""

import re

OUTPUT = "output"
"""The folder whose files go to the user."""

LONGEST_OUTPUT = 200_000
MOST_DELIVERED = 200 * 2**20
MOST_FILES_DELIVERED = 50

_GAP = "\n[… {:,} characters left out …]\n"


class BothEnds:
    """Text of any length, of which the start and the end are kept, within `limit` in all."""

    def __init__(self, limit: int = LONGEST_OUTPUT) -> None:
        self.length = 0
        self._limit = limit
        self._start = self._end = ""

    def add(self, text: str) -> None:
        self._start += text[: self._limit - len(self._start)]
        self._end = (self._end + text)[-self._limit :]
        self.length += len(text)

    def __str__(self) -> str:
        if self.length <= self._limit:
            return self._start
        half = (self._limit - len(_GAP.format(self.length))) // 2
        return self._start[:half] + _GAP.format(self.length - 2 * half) + self._end[-half:]


def is_abridgement(shown: str, whole: str) -> bool:
    """Whether `shown` is `whole`, or what `both_ends` makes of it under some limit."""
    ends = re.split(_GAP.replace("[", r"\[").replace("{:,}", r"[\d,]+"), shown)
    return shown == whole or (
        ends[1:] != [] and whole.startswith(ends[0]) and whole.endswith(ends[-1])
    )


def both_ends(text: str, limit: int = LONGEST_OUTPUT) -> str:
    kept = BothEnds(limit)
    kept.add(text)
    return str(kept)
