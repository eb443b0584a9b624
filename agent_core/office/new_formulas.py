"""Storing a formula as Excel would if it were typed in."""

import re
from functools import cache

_TEXT = re.compile(r'("[^"]*")')
_CALL = re.compile(r"(?<![\w.])[A-Za-z][\w.]*\(")
_RANGE = r"\$?[A-Z]{1,3}\$?\d*:\$?[A-Z]{1,3}\$?\d*"
_ON_A_RANGE = re.compile(rf"{_RANGE}\s*[-+*/^&=<>]|[-+*/^&=<>]\s*((\w+|'[^']+')!)?{_RANGE}")
_GIVES_ONE_VALUE = re.compile(
    r"=((ROUND|IFERROR|ABS|SQRT)\()*(_xlfn\.)?(SUM|AVERAGE|MAX|MIN|MEDIAN|COUNTA?|STDEV[.\w]*"
    r"|LARGE|SMALL|INDEX|MATCH|TEXTJOIN|AND|OR)\("
)


def with_stored_names(formula: str) -> str:
    """Without its prefix, a function newer than Excel 2007, such as XLOOKUP, gives #NAME?."""
    pieces = _TEXT.split(formula)
    pieces[::2] = (_CALL.sub(lambda call: _stored_name(call[0]), one) for one in pieces[::2])
    return "".join(pieces)


def needs_array(formula: str) -> bool:
    """Stored as an ordinary formula, `=SUM(A1:A9*B1:B9)` would take only its own row in Excel."""
    bare = _TEXT.sub("", formula)
    return bool(_GIVES_ONE_VALUE.match(bare) and _ON_A_RANGE.search(bare, 1))


@cache
def _stored_name(call: str) -> str:
    from xlsxwriter.worksheet import Worksheet

    stored = str(Worksheet()._prepare_formula(call.upper(), expand_future_functions=True))
    return stored if stored.startswith("_xl") else call
