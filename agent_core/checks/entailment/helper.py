"""In a helper: the model's view of each sentence."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from agent_core.workers.child import report

if TYPE_CHECKING:
    from agent_core.checks.entailment.deberta import Classifier

FEW_WORDS = 10


def classify(folder: str, pairs: list[list[str]], text: str) -> list[dict[str, float] | None]:
    """`pairs` are premises with their sentences, out of `text`. None where either isn't English."""
    found: list[dict[str, float] | None] = []
    for premise, sentence in pairs:
        report(label="Checking sentences", fraction=len(found) / len(pairs))
        # A few words don't tell their language.
        sample = sentence if len(sentence.split()) > FEW_WORDS else f"{sentence} {text}"
        is_known = _is_english(sample) and _is_english(premise)
        found.append(_classifier(folder)(premise, sentence) if is_known else None)
    return found


@cache
def _classifier(folder: str) -> "Classifier":
    from agent_core.checks.entailment.deberta import Classifier

    return Classifier(Path(folder))


def _is_english(text: str) -> bool:
    import py3langid

    return bool(py3langid.classify(text)[0] == "en")
