"""In a helper: the model's view of each sentence."""

from pathlib import Path

from agent_core.workers.child import report

FEW_WORDS = 10


def classify(folder: str, pairs: list[list[str]], text: str) -> list[dict[str, float] | None]:
    """`pairs` are premises with their sentences, out of `text`. None where either isn't English."""
    from agent_core.checks.entailment.deberta import Classifier

    classifier = Classifier(Path(folder))
    found: list[dict[str, float] | None] = []
    for premise, sentence in pairs:
        report(label="Checking sentences", fraction=len(found) / len(pairs))
        # A few words don't tell their language.
        known = _is_english(sentence if len(sentence.split()) > FEW_WORDS else f"{sentence} {text}")
        found.append(classifier(premise, sentence) if known and _is_english(premise) else None)
    return found


def _is_english(text: str) -> bool:
    import py3langid

    return bool(py3langid.classify(text)[0] == "en")
