"""Numbers that the model wrote itself. Getting one back from a tool shows nothing."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from agent_core.checks.numbers import NUMBER, all_readings

LARGEST_SETTING = 100
"""Up to this, a whole number in a sum or a call is a setting, as in `head(10)` or `x * 100`."""

_STANDS_ALONE = re.compile(rf"(?<![^\W\d])(?<![\d_]){NUMBER.pattern}")
_SHOWS_ITS_ARGUMENT = {"print", "display", "str", "int", "float", "repr", "write", "append"}


def typed_in_code(code: str) -> Iterator[float]:
    """The constants that could reach the output. One that is only compared with can't."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
        yield from _constants(tree, None)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        yield from typed_in_text(code)


def typed_in_text(text: str) -> Iterator[float]:
    for token in _STANDS_ALONE.findall(text):
        yield from (reading.value for reading in all_readings(token))


def typed_in_arguments(arguments: Any) -> list[float]:
    return list(typed_in_text("\n".join(map(str, leaves(arguments)))))


def large(numbers: Iterable[float]) -> list[float]:
    """Without those that are likely to be settings."""
    return [one for one in numbers if one > LARGEST_SETTING or not one.is_integer()]


def leaves(arguments: Any) -> Iterator[Any]:
    if isinstance(arguments, dict | list | tuple):
        for one in arguments.values() if isinstance(arguments, dict) else arguments:
            yield from leaves(one)
    else:
        yield arguments


def _constants(node: ast.AST, parent: ast.AST | None) -> Iterator[float]:
    match node:
        case ast.Compare():
            return
        case ast.Subscript() | ast.FormattedValue():
            yield from _constants(node.value, node)
        case ast.Constant(value=str(text)):
            yield from typed_in_text(re.sub(r"\{[^{}]*\}|%[-+\d.,]*[a-z]", " ", text))
        case ast.Constant(value=int() | float() as number):
            if not _is_setting(number, parent) and number < 1e300:
                yield float(number)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _constants(child, parent if isinstance(node, ast.UnaryOp) else node)


def _is_setting(number: float, parent: ast.AST | None) -> bool:
    if isinstance(parent, ast.Call):
        name = getattr(parent.func, "id", None) or getattr(parent.func, "attr", None)
        if name in _SHOWS_ITS_ARGUMENT:
            return False
    if isinstance(parent, ast.BinOp | ast.AugAssign | ast.Call | ast.keyword):
        return isinstance(number, int) and number <= LARGEST_SETTING
    return number in (0, 1) and not isinstance(parent, ast.Expr)  # where a count starts
