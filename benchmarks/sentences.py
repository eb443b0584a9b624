"""Sentences against others' sources, with no chat model: `python -m benchmarks.sentences DATA`.

DATA holds `ragtruth/` and `wice/`, which people labelled. The thresholds were fitted on every other
source, and this measures the rest. A text counts as doubted if any of its claims is. It needs
`deskhand models download local/checker`, and about half a second for each sentence.
"""

import argparse
import asyncio
import json
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from agent_core.checks.entailment.checker import HELPER, judge_sentences
from agent_core.checks.passages import Passages
from agent_core.checks.pipeline import check_text
from agent_core.checks.statements import statements_in
from agent_core.checks.terms import terms_in
from agent_core.config.profile import Profile
from agent_core.models.addons import CHECKER, Addons
from agent_core.workers.worker import Worker
from benchmarks.harness import Figure, report, throwaway_profile
from tests.support.evidence import Trail

SEED = 2026
NEW_WORDS = 5
"""The baseline doubts a sentence with this many words that its source lacks: its best setting."""
SWAPS = {" rose ": " fell ", " won ": " lost ", " before ": " after ", " was ": " was not "}


class Source(NamedTuple):
    text: str
    texts: list[tuple[str, bool]]
    """What was written about it, each with whether it is unfaithful."""


def _held_out(path: Path) -> list[str]:
    return path.read_text("utf-8").splitlines()[1::2]


def ragtruth(data: Path) -> Iterator[Source]:
    for task in ("qa", "summary"):
        for item in map(json.loads, _held_out(data / f"ragtruth/ragtruth_{task}.jsonl")):
            source = item["source"]["passages"] if task == "qa" else item["source"]
            yield Source(
                source, [(one["response"], bool(one["labels"])) for one in item["responses"]]
            )


def wice(data: Path) -> Iterator[Source]:
    """A claim that is only partly supported counts as unsupported."""
    for item in map(json.loads, _held_out(data / "wice/dev.jsonl")):
        yield Source("\n\n".join(item["evidence"]), [(item["claim"], item["label"] != "supported")])


def one_word_pairs(data: Path) -> Iterator[Source]:
    """A news article's own sentence, and the same with one word changed."""
    for item in map(json.loads, _held_out(data / "ragtruth/ragtruth_summary.jsonl")):
        sentences = [one.text for one in statements_in(item["source"]) if one.is_claim]
        swapped = (
            (one, one.replace(old, new, 1)) for old, new in SWAPS.items() for one in sentences
        )
        if pair := next((pair for pair in swapped if pair[0] != pair[1]), None):
            yield Source(item["source"], [(pair[0], False), (pair[1], True)])


async def _judged(sources: Sequence[Source], folder: Path, model: Path) -> list[tuple[bool, ...]]:
    """For each text: the truth, whether we doubt it, and whether the baseline does."""
    found: list[tuple[bool, ...]] = []
    with closing(Worker(HELPER)) as helper:
        for source in sources:
            trail = Trail(folder, question="")
            trail.pages("source.pdf", source.text)
            passages = Passages(evidence := trail.evidence)
            for text, is_unfaithful in source.texts:
                findings = await judge_sentences(
                    check_text(text, evidence), evidence, model, helper
                )
                claims = (terms_in(one.text) for one in statements_in(text) if one.is_claim)
                has_new = any(len(passages.unknown(terms)) >= NEW_WORDS for terms in claims)
                found.append((is_unfaithful, bool(findings.doubts), has_new))
    return found


def _accuracy(name: str, pairs: Sequence[tuple[bool, bool]], target: float | None) -> Figure:
    bad, good = ([doubted for truth, doubted in pairs if truth is side] for side in (True, False))
    balanced = 50 * (sum(bad) / len(bad) + 1 - sum(good) / len(good))
    detail = f"doubted {sum(bad)} of {len(bad)} unfaithful, {sum(good)} of {len(good)} faithful"
    return Figure(f"{name}, balanced accuracy", balanced, "%", at_least=target, detail=detail)


def figures(data: Path, model: Path, most: int | None) -> Iterator[Figure]:
    sets = (
        ("One-word pairs", one_word_pairs, None),
        ("WiCE", wice, 70),
        ("RAGTruth", ragtruth, 78),
    )
    for name, load, target in sets:
        sources = list(load(data))
        if most and load is ragtruth:
            sources = random.Random(SEED).sample(sources, min(most, len(sources)))
        with throwaway_profile() as folder:
            found = asyncio.run(_judged(sources, folder, model))
        yield _accuracy(name, [(truth, ours) for truth, ours, _ in found], target)
        yield _accuracy(f"{name}, counting new words", [(one[0], one[2]) for one in found], None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sources", type=int, help="draw this many of RAGTruth's 72")
    arguments = parser.parse_args()
    model = Addons(Profile.current().models).folder(CHECKER)
    return report(figures(arguments.data, model, arguments.sources))


if __name__ == "__main__":
    sys.exit(main())
