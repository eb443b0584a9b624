"""Arithmetic that a text writes out, such as (1,577 - 1,373) / 1,373 * 100."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agent_core.checks.figures import Figure

LONGEST_FORMULA = 30
CONSTANTS = frozenset([*range(13), 24, 30, 52, 60, 100, 360, 365, 1e3, 1e4, 1e6, 1e9])
"""They convert or count, and need no source."""

_SPELLINGS = {
    r"\\d?frac\{": "((",
    r"\}\{": ")/(",
    r"\\text\{[^}]*\}|\\left|\\right|\\[,;! %$]|[\s$€£¥%]|\*\*": "",
    r"\\times|\\cdot|[×x·]": "*",
    r"\\div|÷": "/",
    r"[−–]": "-",
    r"\[": "(",
    r"\]": ")",
    r"\}": "))",
    r"\^": "**",
}
_BETWEEN = re.compile(r"\)*(?:[-+*/]|\*\*)[(-]*")
_OPENING = re.compile(r"(?:\\d?frac\{|\\left|[(\[\s$€£¥]|(?<!\w)[-−](?! ))*$")
_CLOSING = re.compile(r"(?:\\right|[)\]}%])*")
_EQUALS = re.compile(r"[)\]}%\s*]*(?:=|≈|\\approx)[\s*$€£¥(+−-]*")
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


@dataclass(frozen=True)
class Formula:
    text: str
    operands: Sequence[Figure]
    values: list[float]
    """What it may come to: brackets may be a minus sign, and scale words may be left aside."""
    steps: list[float]
    """What its parts come to."""
    result: Figure | None
    """The figure after its equals sign."""
    starts_with_difference: bool

    @property
    def is_certain(self) -> bool:
        """5-10 may be a range."""
        return bool(self.result or re.search(r"[(+*×÷/{]| [-−] ", self.text))


def formulas_in(text: str, figures: Sequence[Figure]) -> Iterator[Formula]:
    chains: list[list[Figure]] = []
    for figure in (one for one in figures if one.is_amount):
        if chains and _BETWEEN.fullmatch(_plain(text[chains[-1][-1].end : figure.start][:40])):
            chains[-1].append(figure)
        else:
            chains.append([figure])
    for chain, following in zip(chains, [*chains[1:], []], strict=False):
        if 1 < len(chain) <= LONGEST_FORMULA:
            equals = len(following) == 1 and _EQUALS.fullmatch(
                text, chain[-1].end, following[0].start
            )
            if formula := _formula(text, chain, following[0] if equals else None):
                yield formula


def _formula(text: str, chain: list[Figure], result: Figure | None) -> Formula | None:
    opening = _OPENING.search(text, max(chain[0].start - 40, 0), chain[0].start)
    closing = _CLOSING.match(text, chain[-1].end)
    start, end = opening.start() if opening else 0, closing.end() if closing else 0
    edges = [start, *(at for one in chain for at in (one.start, one.end)), end]
    gaps = [_plain(text[left:right]) for left, right in zip(edges[::2], edges[1::2], strict=True)]
    template = _balanced("{}".join(gaps))
    values: list[float] = []
    steps: list[float] = []
    for form in dict.fromkeys([template, template.replace("({})", "(-{})")]):
        for readings in (
            [one.numbers[0] for one in chain],
            [one.numbers[0].unscaled for one in chain],
        ):
            with suppress(SyntaxError, ArithmeticError, ValueError, KeyError, TypeError):
                tree = ast.parse(form.format(*(repr(one.value) for one in readings)), mode="eval")
                values.append(_value(tree.body, steps))
    shown = _balanced(" ".join(text[start:end].split()))
    subtracts = gaps[1].lstrip(")").startswith("-")
    return Formula(shown, chain, values, steps, result, subtracts) if values else None


def evaluated(formula: str) -> float:
    """Of plain numbers, with commas only between thousands. Raises `ValueError`."""
    bare = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", formula.strip())
    floats = re.sub(r"[\d.]+", lambda number: repr(float(number[0])), bare)
    try:
        return _value(ast.parse(floats, mode="eval").body, [])
    except (SyntaxError, ArithmeticError, KeyError, TypeError) as error:
        raise ValueError(formula) from error


def _plain(gap: str) -> str:
    for spelling, plain in _SPELLINGS.items():
        gap = re.sub(spelling, plain, gap)
    return gap


def _balanced(expression: str) -> str:
    """The sentence around it may have brackets of its own."""
    extra = expression.count("(") - expression.count(")")
    return (
        expression.replace("(", "", extra)
        if extra >= 0
        else "".join(expression.rsplit(")", -extra))
    )


def _value(node: Any, steps: list[float]) -> float:
    if isinstance(node, ast.Constant) and isinstance(node.value, float):
        return float(node.value)
    if isinstance(node, ast.UnaryOp):
        return _value(node.operand, steps) * (-1 if isinstance(node.op, ast.USub) else 1)
    if not isinstance(node, ast.BinOp):
        raise ValueError
    steps.append(
        float(_OPERATORS[type(node.op)](_value(node.left, steps), _value(node.right, steps)))
    )
    return steps[-1]
