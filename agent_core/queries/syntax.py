"""What a query names and what it has typed in it, from DuckDB's own parse."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from agent_core.errors import DeskhandError

LARGEST_SETTING = 100
"""Up to this, a whole number in a call is a setting, as in `round(x, 2)` or `x * 100`."""

# Nothing in these reaches the result.
_ONLY_SELECTS = (
    "where_clause",
    "having",
    "qualify",
    "modifiers",
    "when_expr",
    "filter",
    "condition",
)
_NUMBER = re.compile(r"(?<![\w.])\d[\d,]*(?:\.\d+)?")


@dataclass
class Syntax:
    tables: list[str] = field(default_factory=list)
    """As written, without those that the query itself defines."""
    columns: set[str] = field(default_factory=set)
    """In lower case, with `*` if it takes them all."""
    constants: list[float] = field(default_factory=list)
    """The numbers that could reach the result as they were typed."""
    sought: list[tuple[str, str]] = field(default_factory=list)
    """Each column, with a text that it is to equal."""


def parse(connection: Any, sql: str) -> Syntax:
    """Raises unless it is one statement that only reads."""
    import duckdb

    statements = connection.extract_statements(sql)
    if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
        raise DeskhandError(
            "Only one SELECT can run, and nothing can be changed or saved. Use WITH for steps; a "
            "PIVOT needs its IN list.",
            "refused",
        )
    [(serialised,)] = connection.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()
    tree = json.loads(serialised)
    if tree["error"]:
        raise DeskhandError(f"Only a SELECT can run: {tree['error_message']}", "refused")
    syntax = Syntax()
    _walk(tree, syntax, shows=True, in_call=False)
    return syntax


def _walk(node: Any, syntax: Syntax, shows: bool, in_call: bool) -> None:
    if isinstance(node, list):
        for one in node:
            _walk(one, syntax, shows, in_call)
    elif isinstance(node, dict):
        kind = node.get("class")
        if node.get("type") == "BASE_TABLE" or node.get("table_name"):
            name = ".".join(filter(None, (node.get("schema_name"), node["table_name"])))
            syntax.tables += [name] * (name not in syntax.tables)
        if node.get("type") == "COMPARE_EQUAL" and kind == "COMPARISON":
            column, value = node["left"].get("column_names"), node["right"].get("literal", {})
            if column and value.get("kind") == "STRING":
                syntax.sought.append((column[-1], value["text"]))
        if kind == "COLUMN_REF":
            syntax.columns.add(node["column_names"][-1].lower())
        elif kind == "STAR":
            syntax.columns.add("*")
        elif kind == "CONSTANT":
            syntax.constants += _numbers(node, in_call) if shows else []
            return
        if kind and kind != "CAST":
            in_call = kind in ("FUNCTION", "WINDOW", "CASE", "OPERATOR")
        for key, child in node.items():
            hidden = kind in ("COMPARISON", "BETWEEN") or key in _ONLY_SELECTS
            _walk(child, syntax, shows and not hidden, in_call)


def _numbers(constant: dict[str, Any], in_call: bool) -> list[float]:
    text = str(constant["literal"].get("text", ""))
    try:
        numbers = [abs(float(text))] if any(map(str.isdigit, text)) else []
    except ValueError:
        numbers = [float(found.replace(",", "")) for found in _NUMBER.findall(text)]
    return [
        number
        for number in numbers
        if number < 1e300 and not (in_call and number.is_integer() and number <= LARGEST_SETTING)
    ]
