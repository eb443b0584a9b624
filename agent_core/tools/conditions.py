"""Conditions on records, as `filter_entities` takes them: a field, an operator and a value."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from agent_core.errors import DeskhandError

Entity = dict[str, Any]

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NEGATIONS = {"!=": "=", "!contains": "contains", "not contains": "contains"}
_CONDITION = re.compile(
    r"\s*(.+?)\s*(<=|>=|!=|==|=|<|>|!contains\b|\b(?:not )?contains\b)\s*(.*?)\s*", re.S
)
_NUMBER = re.compile(r"-?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?")
_DAY = re.compile(r"\d{4}-\d\d(-\d\d)?")


class Condition(NamedTuple):
    field: str
    relation: str
    value: str
    negated: bool


def matching(entities: Sequence[Entity], texts: Sequence[str]) -> tuple[list[Entity], int]:
    """Those that meet every condition, and how many others failed only for want of a field."""
    fields = list(dict.fromkeys(field for entity in entities for field in entity))
    conditions = [_parse(text, fields) for text in texts] if entities else []
    verdicts = [{_holds(condition, entity) for condition in conditions} for entity in entities]
    kept = [one for one, verdict in zip(entities, verdicts, strict=True) if verdict <= {True}]
    return kept, sum(None in verdict and False not in verdict for verdict in verdicts)


def _parse(text: str, fields: list[str]) -> Condition:
    if not (found := _CONDITION.fullmatch(text)):
        raise DeskhandError(
            f"“{text}” is not a condition. Write a field, then one of = != < <= > >= contains "
            "!contains, then a value."
        )
    name, relation, value = found.groups()
    field = next((field for field in fields if field.casefold() == name.casefold()), None)
    if field is None:
        raise DeskhandError(
            f"No record has the field {name}. Use one of: {', '.join(fields[:30])}."
        )
    plain = _NEGATIONS.get(relation, relation.replace("==", "="))
    return Condition(field, plain, value.strip("\"'").casefold(), relation in _NEGATIONS)


def _holds(condition: Condition, entity: Entity) -> bool | None:
    """None where it can't be told. A list meets a condition if any of its items does."""
    given = entity.get(condition.field)
    items = [
        one for one in (given if isinstance(given, list) else [given]) if one not in (None, "")
    ]
    if not items:
        return condition.negated or None
    verdicts = {_compare(str(item).casefold(), condition) for item in items}
    return None if verdicts == {None} else (True in verdicts) != condition.negated


def _compare(given: str, condition: Condition) -> bool | None:
    wanted = condition.value
    if condition.relation == "contains":
        return wanted in given
    compare = _COMPARISONS[condition.relation]
    if _DAY.match(given) or _DAY.match(wanted):
        # A day is compared with a year as its year. A year alone can't be placed within itself.
        vague = len(given) < len(wanted) and wanted.startswith(given)
        return None if vague else compare(given[: len(wanted)], wanted)
    if _NUMBER.fullmatch(wanted):
        if _NUMBER.fullmatch(given):
            return compare(float(given.replace(",", "")), float(wanted.replace(",", "")))
        if condition.relation != "=":
            return None
    return compare(given, wanted)
