"""Finding the right page: `python -m benchmarks.finding DATA [--half HALF] [--profile DIR]`.

DATA holds `financebench/`. Each question, as it was written, is the query of one search of its
10-K or 10-Q filing. Filings are taken in the order of their names: the first, third and so on
are the first half. DIR keeps the model, the readings and the vectors.
"""

import argparse
import asyncio
import json
import re
import sys
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

from agent_core.config.profile import Profile
from agent_core.documents.finding import Finder, selected
from agent_core.documents.hits import Selection
from agent_core.documents.library import Library
from agent_core.models.addons import MEANING, Addons
from agent_core.tools.search import FOOTER_CHARACTERS, MOST_CHARACTERS
from benchmarks.harness import Figure

HALVES = ("first", "second")
TARGET = 80
BOTH, WORDS = "words and meaning", "words alone"
_INDEXING_SECONDS = 600


async def outcomes(data: Path, folder: Path, only: str | None) -> dict[tuple[str, str], list[bool]]:
    lines = (data / "financebench/financebench_open_source.jsonl").read_text("utf-8").splitlines()
    questions = defaultdict(list)
    for question in map(json.loads, lines):
        if re.search("_10[KQ]$", question["doc_name"]):
            questions[question["doc_name"]].append(question)
    profile, found = Profile.under(folder), defaultdict(list)
    addons = Addons(profile.models)
    await addons.install(MEANING, lambda **_: None)
    with (
        closing(Library(profile)) as library,
        closing(Finder(profile.cache, lambda: addons.installed(MEANING))) as both,
        closing(Finder(profile.cache, lambda: None)) as words,
    ):
        for number, name in enumerate(sorted(questions)):
            if only not in (None, half := HALVES[number % 2]):
                continue
            path = data.resolve() / f"financebench/pdfs/{name}.pdf"
            document = await library.open(path, effort="quick")
            for question in questions[name]:
                query, budget = question["question"], MOST_CHARACTERS - FOOTER_CHARACTERS
                for way, finder in ((BOTH, both), (WORDS, words)):
                    hits = (await finder.in_document(document, query, _INDEXING_SECONDS))["hits"]
                    shown = selected(document, query, hits, budget)
                    found[way, half].append(_has_evidence(shown, question))
                whole = await both.best_passages(document, query, budget)
                found["whole passages", half].append(_has_evidence(whole, question))
    return found


def _has_evidence(shown: Selection, question: dict[str, Any]) -> bool:
    if len(shown.excerpt().text) > MOST_CHARACTERS:
        raise AssertionError(f"The result is too long for: {question['question']}")
    pages = {f"page={one['evidence_page_num'] + 1}" for one in question["evidence"]}
    return not pages.isdisjoint(shown.places)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=HALVES)
    parser.add_argument("--profile", type=Path, default=Path("build/finding"))
    arguments = parser.parse_args()
    found = asyncio.run(outcomes(arguments.data, arguments.profile.resolve(), arguments.half))
    all_met = True
    for way in dict.fromkeys(way for way, _ in found):
        parts = {half: right for (own, half), right in found.items() if own == way}
        if len(parts) > 1:
            parts["all"] = [one for right in parts.values() for one in right]
        for part, right in parts.items():
            share, detail = 100 * sum(right) / len(right), f"{sum(right)} of {len(right)}"
            target = TARGET if way == BOTH else None
            figure = Figure(f"Evidence page: {way}, {part}", share, "%", None, target, detail)
            print(figure)
            all_met &= figure.met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
