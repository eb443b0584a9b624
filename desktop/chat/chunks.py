"""Cutting Markdown into pieces that can each be drawn alone, and quickly.

A piece never changes once the next has begun, so a streaming message redraws only its last one.
"""

import re

MOST_LINES = 40
MOST_CODE_LINES = 12
MOST_CHARACTERS = 4000

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+$")
_LIST_ITEM = re.compile(r"([-*+]|\d+[.)])\s")


class Chunker:
    def __init__(self) -> None:
        self.closed: list[str] = []
        self.joints: set[int] = set()
        """The numbers of the pieces that carry on a code block or a table."""
        self._lines: list[str] = []
        self._size = 0
        self._unfinished = ""
        self._fence = ""
        self._fence_indent = 0
        self._code_lines = 0
        self._reopening: list[str] = []
        """What the next piece starts with if this one is cut here: a fence or a table's head."""

    @property
    def open(self) -> str:
        return "".join(self._lines) + self._dedented(self._unfinished)

    def feed(self, text: str) -> None:
        text, position = self._unfinished + text, 0
        while (end := _line_end(text, position)) is not None:
            self._add(text[position:end])
            position = end
        self._unfinished = text[position:]

    def _add(self, line: str) -> None:
        closes_fence = bool(self._fence) and line.strip().startswith(self._fence)
        closes_fence = closes_fence and not line.strip().strip(self._fence[0])
        if self._lines and not closes_fence and self._should_cut_before(line):
            self.closed.append("".join(self._lines))
            self._lines = list(self._reopening) if self._fence or line.strip() else []
            self._size = self._code_lines = 0
            if self._lines:
                self.joints.add(len(self.closed))
        self._lines.append(self._dedented(line))
        self._size += len(line)
        self._code_lines += 1
        if closes_fence:
            self._fence, self._reopening = "", []
        elif not self._fence:
            self._track(line)

    def _dedented(self, line: str) -> str:
        """Code from a list item goes on at the margin, since the next piece has no list."""
        if self._fence and self._lines[:1] == self._reopening and len(self.closed) in self.joints:
            return line[min(self._fence_indent, len(line) - len(line.lstrip(" "))) :]
        return line

    def _track(self, line: str) -> None:
        if fence := _FENCE.match(line):
            self._fence, self._reopening = fence[1], [line.lstrip()]
            self._fence_indent, self._code_lines = fence.start(1), 0
        elif not line.strip():
            self._reopening = []
        elif len(self._lines) > 1 and _TABLE_RULE.match(line):
            self._reopening = self._lines[-2:]

    def _should_cut_before(self, line: str) -> bool:
        fullness = max(len(self._lines) / MOST_LINES, self._size / MOST_CHARACTERS)
        if self._fence:
            return self._code_lines >= MOST_CODE_LINES or (self._code_lines > 0 and fullness >= 1)
        if not line.strip():
            return False
        at_margin = not line[0].isspace()
        # A list is kept together while it is short, since its items may all be numbered 1.
        if at_margin and not self._lines[-1].strip() and not _LIST_ITEM.match(line):
            return True
        return fullness >= (1 if at_margin else 3)


def _line_end(text: str, start: int) -> int | None:
    """A line that is far too long is broken at a space."""
    limit = start + MOST_CHARACTERS
    if (newline := text.find("\n", start, limit)) >= 0:
        return newline + 1
    if len(text) < limit:
        return None
    return text.rfind(" ", start, limit) + 1 or limit
