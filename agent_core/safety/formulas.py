"""Keeping text from becoming a formula when a spreadsheet program opens a CSV file."""

import re

SUFFIXES = (".csv", ".tsv")

_LOOKS_LIKE_A_FORMULA = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(
    r"\s*[+-]+\s*|\s*[+-]\s?[$€£¥]?(?:[\d.,' \xa0\u202f]+(?:e[+-]?\d+)?|inf)\s?[%$€£¥]?\s*",
    re.IGNORECASE,
)
_QUOTED = r'"[^"]*(?:""[^"]*)*"'


def keep_as_text(table: str, suffix: str, before: str = "") -> tuple[str, int]:
    """Put an apostrophe before each cell that would run, and count them. All else is unchanged.

    Numbers are left alone, and so are cells that the file held `before`: those are the user's.
    """
    start = re.sub(_QUOTED, "", table[:8192])
    separator = "\t" if suffix.lower() == ".tsv" else max(",;\t", key=start.count)
    cells = re.compile(rf"(?:{_QUOTED})[^{separator}\r\n]*|[^{separator}\r\n\ufeff]+")
    theirs = {cell for cell in map(_unquoted, cells.findall(before)) if _would_run(cell)}
    count = 0

    def guarded(found: re.Match[str]) -> str:
        nonlocal count
        cell, text = found[0], _unquoted(found[0])
        if not _would_run(text) or text in theirs:
            return cell
        count += 1
        return f"\"'{cell[1:]}" if cell.startswith('"') else f"'{cell}"

    return cells.sub(guarded, table), count


def as_text(cell: str) -> str:
    return f"'{cell}" if _would_run(cell) else cell


def note(count: int) -> str:
    return f"Cells given a leading ' so that they stay text and don't run as formulas: {count:,}."


def _unquoted(cell: str) -> str:
    return cell.replace('"', "") if cell.startswith('"') else cell


def _would_run(text: str) -> bool:
    return bool(_LOOKS_LIKE_A_FORMULA.match(text)) and not _SIGNED_NUMBER.fullmatch(text)
