"""Keeping text from becoming a formula when a spreadsheet program opens a CSV file."""

import re

from agent_core.documents.tables.delimited import DECLARED_SEPARATOR, find_separator

SUFFIXES = (".csv", ".tsv")

_LOOKS_LIKE_A_FORMULA = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(
    r"\s*[+-]+\s*|\s*[+-]\s?[$€£¥]?(?:[\d.,' \xa0\u202f]+(?:e[+-]?\d+)?|inf)\s?[%$€£¥]?\s*",
    re.IGNORECASE,
)
_QUOTED = r'"[^"]*(?:""[^"]*)*"'
_QUOTED_START = re.compile(_QUOTED)
# A spreadsheet splits by its country's separator, so a cell may begin inside one of ours. Lists
# such as "@ann;@bo" are common there, so a sign counts only before a call or a link to a program.
_AFTER_ANOTHER_SEPARATOR = re.compile(r'[,;\t]"?(?==|[+\-@][^,;\t(|]*(?:[A-Za-z]\d*\(|\|))')


def keep_as_text(table: str, suffix: str, before: str = "") -> tuple[str, int]:
    """Put an apostrophe before each cell that would run, and count them. All else is unchanged.

    Numbers are left alone, and so are cells that the file held `before`: those are the user's.
    """
    is_tsv = suffix.lower() == ".tsv"
    separator = re.escape("\t" if is_tsv else _separator_of(table.removeprefix("\ufeff")))
    cells = re.compile(rf"(?:{_QUOTED})[^{separator}\r\n]*|[^{separator}\r\n\ufeff]+")
    theirs = set(map(_unquoted, cells.findall(before)))
    count = 0

    def guarded(found: re.Match[str]) -> str:
        nonlocal count
        cell, text = found[0], _unquoted(found[0])
        if text in theirs:
            return cell
        quoted = whole.end() if (whole := _QUOTED_START.match(cell)) else 0
        if not is_tsv:
            rest, inside = _AFTER_ANOTHER_SEPARATOR.subn(r"\g<0>'", cell[quoted:])
            cell, count = cell[:quoted] + rest, count + inside
        if not _would_run(text):
            return cell
        count += 1
        return f"\"'{cell[1:]}" if cell.startswith('"') else f"'{cell}"

    return cells.sub(guarded, table), count


def as_text(cell: str) -> str:
    return f"'{cell}" if _would_run(cell) else cell


def note(count: int) -> str:
    return f"Cells given a leading ' so that they stay text and don't run as formulas: {count:,}."


def _separator_of(table: str) -> str:
    declared = DECLARED_SEPARATOR.match(table)
    return declared[1] if declared else find_separator(table, agreement=0) or ","


def _unquoted(cell: str) -> str:
    return cell.replace('"', "") if cell.startswith('"') else cell


def _would_run(text: str) -> bool:
    return bool(_LOOKS_LIKE_A_FORMULA.match(text)) and not _SIGNED_NUMBER.fullmatch(text)
