"""How two versions of a passage differ, word by word."""

import re
from difflib import SequenceMatcher

_WORD = re.compile(r"\d+(?:[.,]\d+)+|\w+|\s+|.", re.DOTALL)


def words(text: str) -> list[str]:
    """Words, figures, spaces and marks. Joined, they give `text` back."""
    return _WORD.findall(text)


def edits(old: list[str], new: list[str]) -> list[tuple[int, int, str]]:
    """Each range of `old` with the text that takes its place. A lone space parts no two edits."""
    found: list[tuple[int, int, str]] = []
    for kind, start, end, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
        if kind == "equal":
            continue
        text = "".join(new[first:last])
        if found and (between := "".join(old[found[-1][1] : start])) == " ":
            start, _, earlier = found.pop()
            text = earlier + between + text
        found.append((start, end, text))
    return found


def redline(old: str, new: str) -> str:
    """One text with both versions, as `[-gone-]{+new+}`."""
    pieces = words(old)
    for start, end, text in reversed(edits(pieces, words(new))):
        gone = "".join(pieces[start:end])
        pieces[start:end] = [(gone and f"[-{gone}-]") + (text and f"{{+{text}+}}")]
    return "".join(pieces)
