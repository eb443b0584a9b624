"""Columns as people write them, and the limits of an extraction."""

from collections import Counter
from typing import get_args

from agent_core.errors import DeskhandError
from agent_core.events import Column, Extraction, ValueType

MOST_COLUMNS = 40
LONGEST_NAME, LONGEST_QUESTION = 80, 1000
TYPES: tuple[ValueType, ...] = get_args(ValueType)


def parse_column(text: str) -> Column:
    """`NAME[:TYPE]=QUESTION`"""
    head, _, question = text.partition("=")
    name, colon, given = head.rpartition(":")
    name, given = (name, given.strip().lower()) if colon else (head, "text")
    if not (name.strip() and question.strip()):
        raise DeskhandError(
            f"“{text}” is not a column. Write NAME[:TYPE]=QUESTION, as in "
            "'Start:date=When does it take effect?'.",
            "usage",
        )
    if given not in TYPES:
        raise DeskhandError(f"“{given}” is not a type. Use one of: {', '.join(TYPES)}.", "usage")
    return Column(name=name.strip(), type=given, question=question.strip())


def require_valid(extraction: Extraction) -> None:
    if problem := _problem(extraction.columns):
        raise DeskhandError(problem, "usage")


def _problem(columns: tuple[Column, ...]) -> str | None:
    if not 0 < len(columns) <= MOST_COLUMNS:
        return f"A table takes from 1 to {MOST_COLUMNS} columns."
    names = Counter(column.name.casefold() for column in columns)
    for column in columns:
        if not (column.name.strip() and column.question.strip()):
            return "Each column needs a name and a question."
        if len(column.name) > LONGEST_NAME or len(column.question) > LONGEST_QUESTION:
            return (
                f"A column's name may have {LONGEST_NAME} characters, and its question "
                f"{LONGEST_QUESTION:,}."
            )
        if column.name.startswith("_"):
            return f"Rename {column.name}: names that start with _ are the table's own."
        if names[column.name.casefold()] > 1:
            return f"Two columns are named {column.name}. Rename one."
    return None
