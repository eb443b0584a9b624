"""Whether a claim has a cell's sign right. A cost in brackets may fairly be stated without it."""

import re

from agent_core.checks.phrases import Phrase

_NEGATIVE = re.compile(
    r"\b(?:loss(?:es)?|lost|deficits?|outflows?|used|negative|minus|shortfall|decreas\w+|declin\w+|"
    r"fell|down|drop\w*|reduc\w+|spent|paid|charges?|expenses?|costs?|lower|less)\b",
    re.I,
)
_LOSS = re.compile(r"\b(?:loss(?:es)?|deficit|outflows?|used in)\b", re.I)
_GAIN = re.compile(
    r"\b(?:income|profits?|earnings|gains?|surplus|inflows?|provided|generated)\b", re.I
)
_COST = re.compile(
    r"\b(?:expen[sd]\w+|costs?|purchases?|\w*payments?|paid|\w*purchased?|depreciation|amorti[sz]ation|"
    r"less|allowances?|dividends?|charges?|impairments?|provisions?|acquisitions?|additions|treasury|"
    r"loss(?:es)?|deficit|used|fees?|disposals?|forfeit\w*|cancel\w*|expired|lapsed|vested|exercised)\b",
    re.I,
)
_RESULT = re.compile(
    r"\b(?:income|profit|earnings|margin|cash flows?|result|growth|change|ebit\w*|return)\b", re.I
)
_DEBITS = re.compile(r"\b(?:debits?|(?:paid|money) out|withdrawals?|soll)\b", re.I)
_DEDUCTED = re.compile(r"\b(?:tax\w*|interest|gain)\b", re.I)
_BRACKETED = re.compile(r"\(([^()]*[A-Za-z]{3}[^()]*)\)")
_SIDES = re.compile(
    rf"{_LOSS.pattern}|{_GAIN.pattern}|\b(?:expenses?|benefits?|(?:in|de)creases?|used|using|liabilit\w+|assets?|costs?|credits?|provision)\b",
    re.I,
)
_SAME_SIDE = {"using": "used", "outflow": "used", "generated": "provided", "inflow": "provided"}


def has_wrong_sign(phrase: Phrase, value: float, label: str, row: list[float]) -> bool:
    """`row` has the values of the cell's row, and `label` is what the row is called."""
    if not value:
        return False
    if phrase.sign:
        return phrase.sign * value < 0 and not (value > 0 and _is_one_sided_loss(label))
    wording = phrase.wording if phrase.own else phrase.statement.text
    if phrase.bracketed and value < 0:
        return False
    if phrase.bracketed and re.search(
        r"\b(?:was|were|is|are|of|to|at)\W*$",
        phrase.statement.text[: phrase.figure.start - phrase.statement.start],
    ):
        return not _is_one_sided_loss(label)
    if side := _side_named(wording, label):
        return side * value < 0
    added = " ".join(
        word for word in re.findall(r"\w+", wording) if word.lower() not in label.lower()
    )
    if value > 0:
        return bool(_LOSS.search(added)) and not _COST.search(label) and bool(_GAIN.search(label))
    if _NEGATIVE.search(added):
        return False
    if _is_two_sided(label) or (_GAIN.search(added) and _LOSS.search(label)):
        return True
    if _COST.search(label):
        return False
    is_result = bool(_RESULT.search(label)) and not _DEDUCTED.search(label)
    return is_result or any(other > 0 for other in row)


def is_debit(phrase: Phrase, value: float, column: str) -> bool:
    """A statement lists debits without a sign, and a ledger has the same ones with a minus."""
    return phrase.sign < 0 < value and bool(_DEBITS.search(column))


def _is_two_sided(label: str) -> bool:
    """As "Net income (loss)", and "Gain/loss"."""
    in_brackets = any(
        _SIDES.search(words) and len(words.split()) < 3 for words in _BRACKETED.findall(label)
    )
    return in_brackets or bool(_GAIN.search(label) and _LOSS.search(label))


def _is_one_sided_loss(label: str) -> bool:
    return bool(_LOSS.search(label)) and not _is_two_sided(label) and len(label.split()) < 4


def _side_named(wording: str, label: str) -> int:
    """The word in brackets is for the figures in brackets. 0 if the claim has both or neither."""
    said, inside = _sides_in(wording), _sides_in(" ".join(_BRACKETED.findall(label)))
    outside = _sides_in(_BRACKETED.sub(" ", label))
    if not (inside and outside):
        return 0
    return bool(said & outside - inside) - bool(said & inside - outside)


def _sides_in(text: str) -> set[str]:
    words = (found.lower().split()[0].rstrip("s") for found in _SIDES.findall(text))
    return {_SAME_SIDE.get(word, word) for word in words}
