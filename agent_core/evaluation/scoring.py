"""Whether a prediction is the true answer, and if not, what went wrong."""

import re
import string
from collections.abc import Callable
from typing import Literal

Scorer = Callable[[str, str], bool]
Failure = Literal["format", "wrong", "gave up", "error"]

UNANSWERABLE = "unanswerable"
"""The true answer of a task on which giving up is right."""
WITHHELD = "?"
"""What GAIA's test split has for a true answer. Such a task is run, but not scored."""

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


def gaia_match(prediction: str, answer: str) -> bool:
    """GAIA's rules. The true answer picks among them: a number, a list, or else text."""
    if _as_float(answer) is not None:
        return _same_number(prediction, answer)
    if len(wanted := re.split("[,;]", answer)) > 1:
        given = re.split("[,;]", prediction)
        return len(given) == len(wanted) and all(map(_same_item, given, wanted))
    return _bare(prediction) == _bare(answer)


def plain_match(prediction: str, answer: str) -> bool:
    return prediction.strip().lower() == answer.strip().lower()


SCORERS: dict[str, Scorer] = {"gaia": gaia_match, "plain": plain_match}


def judge(
    prediction: str | None, is_solvable: bool | None, answer: str, scorer: Scorer
) -> tuple[bool | None, Failure | None]:
    """`prediction` is None where the solver failed."""
    if prediction is None:
        return (None if answer == WITHHELD else False), "error"
    if answer == WITHHELD:
        return None, None
    if scorer(prediction, answer) or (answer == UNANSWERABLE and is_solvable is False):
        return True, None
    if is_solvable is False:
        return False, "gave up"
    return False, "format" if _holds(prediction, answer) else "wrong"


def _holds(prediction: str, answer: str) -> bool:
    """Whether the true answer is there, but with more round it or put another way."""
    if _as_float(answer) is not None:
        return any(_same_number(found, answer) for found in _NUMBER.findall(prediction))
    words = set(re.findall(r"\w+", prediction.lower()))
    wanted = set(re.findall(r"\w+", answer.lower())) - {"the", "a", "an"}
    return bool(wanted) and wanted <= words


def _same_item(given: str, wanted: str) -> bool:
    if _as_float(wanted) is not None:
        return _same_number(given, wanted)
    return _squeezed(given) == _squeezed(wanted)


def _same_number(prediction: str, answer: str) -> bool:
    return _as_float(re.sub("[$%,]", "", prediction)) == _as_float(answer)


def _as_float(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _squeezed(text: str) -> str:
    return "".join(text.split()).lower()


def _bare(text: str) -> str:
    return _squeezed(text).translate(_NO_PUNCTUATION)
