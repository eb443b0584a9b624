"""Help for a weak model, which loses its place among rows and can't count columns."""

import re
from itertools import count, takewhile

from agent_core.documents.blocks import Block, Facts
from agent_core.documents.document import Document
from agent_core.documents.excerpts import as_data
from agent_core.documents.readers.prose import DELETED, INSERTED
from agent_core.documents.tables.sheet import letters
from agent_core.documents.words import rank

MOST_LINES = 3
FEWEST_TO_CHOOSE_FROM = 4
MOST_NESTED = 6

_ADDRESSED = re.compile(r"([A-Z]{1,3})\d+: (.*)", re.S)
_CHANGE = re.compile(rf"\[({DELETED}|{INSERTED})[^:\]]*: ([^\]]*)\]")


def pointing_at(lines: list[str]) -> str:
    return as_data("\n".join(map(_both_wordings, lines)), "lines that match the question")


def with_column_names(block: Block, facts: Facts) -> Block:
    """A table's row as `Item: desk | Price: 180`. Any other block is left as it is."""
    cells = block.text.split(" | ")
    if facts.kind == "table":
        sheet, pairs = "", list(zip(map(letters, count()), cells, strict=False))
    elif block.place.startswith("cell="):
        sheet, _, first = block.place.removeprefix("cell=").rpartition("!")
        found = [_ADDRESSED.fullmatch(cell) for cell in (f"{first}: {cells[0]}", *cells[1:])]
        pairs = [(one[1], one[2]) for one in found if one]
    else:
        return block
    names = facts.columns.get(sheet, {})
    # A cell that holds the separator itself would shift every name after it.
    if len(pairs) != len(cells) or not all(letter in names for letter, _ in pairs):
        return block
    return block._replace(text=" | ".join(f"{names[letter]}: {cell}" for letter, cell in pairs))


def closest_lines(document: Document, question: str) -> list[str]:
    """In a small document, the few lines that have the question's rarer words, the best last."""
    blocks = [block for _, block in document.blocks() if block.via != "note"]
    lines = [
        line
        for block in blocks
        if not _is_header(block, document.facts)
        for line in with_column_names(block, document.facts).text.splitlines()
    ]
    best, holders = rank(lines, question)
    telling = {number for numbers in holders if len(numbers) <= MOST_LINES for number in numbers}
    chosen = [_with_nested(lines[number:]) for number in best if number in telling]
    return [*filter(None, chosen)][:MOST_LINES][::-1] if len(lines) >= FEWEST_TO_CHOOSE_FROM else []


def _both_wordings(line: str) -> str:
    """A line with tracked changes, once without them and once with them."""
    old = _CHANGE.sub(lambda change: change[2] if change[1] == DELETED else "", line)
    new = _CHANGE.sub(lambda change: change[2] if change[1] == INSERTED else "", line)
    return line if old == new else f"Old wording: {old}\nProposed wording: {new}"


def _with_nested(lines: list[str]) -> str:
    """The first line and what is indented under it, unless that is too much to point at."""
    nested = list(takewhile(lambda line: _indent(line) > _indent(lines[0]), lines[1:]))
    return " ".join(map(str.strip, [lines[0], *nested])) if len(nested) <= MOST_NESTED else ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_header(block: Block, facts: Facts) -> bool:
    named = with_column_names(block, facts)
    pairs = [cell.partition(": ") for cell in named.text.split(" | ")]
    return named != block and all(name == value for name, _, value in pairs)
