"""Figures held against others' tables: `python -m benchmarks.claims DATA [--misses HALF]`.

DATA holds `tatqa/` and `financebench/`. Every other table or filing was tuned on, and the rest held
out. The right values come from the data sets' own grids and text, never from our table model.
Sentences are made from templates, or from TAT-QA's questions and derivations, which people wrote.
"""

import argparse
import json
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from agent_core.checks.evidence import Evidence
from agent_core.checks.pipeline import check_text
from agent_core.documents.document import Document
from agent_core.documents.helper import ingest
from agent_core.events import Claim
from benchmarks._statements import statement_lines, statement_pages
from benchmarks.harness import HALVES, Figure, report, throwaway_profile

SEED = 2026
IN_ONE_TEXT = 8
WORDINGS = (
    "{Label} was {figure} in {year}.",
    "In {year}, {label} came to {figure}.",
    "The company reported {label} of {figure} for fiscal {year}.",
    "{Label} ({year}): {figure}",
    "For FY{year}, {label} stood at **{figure}**.",
    "{year} {label} totaled {figure}, according to the filing.",
    "| Item | {year} |\n|---|---|\n| {Label} | {figure} |",
)
FAULTS = ("Wrong year", "Wrong row", "Wrong sign")
RENAMED = "A row that is not there"
"""Nothing contradicts these, but they should get no tick. A few are synonyms, and so are true."""
_FIGURE = re.compile(r"[$€£]?(\(?-?)[$€£]?(\d[\d,]*(?:\.\d+)?)\)?(%?)\)?")
_YEAR = re.compile(r"(?<!\d)20[012]\d(?!\d)")


class Fact(NamedTuple):
    label: str
    year: str
    digits: str
    is_negative: bool
    suffix: str
    """A percent sign, or a scale word."""


class Case(NamedTuple):
    kind: str
    text: str
    figure: str = ""
    """The planted one. Empty if all is true."""
    question: str = ""


def facts_of(label: str, figures: dict[str, str], scale: str) -> Iterator[Fact]:
    label = " ".join(re.sub(r"\((?:note )?\d+\)|[:*]", "", label, flags=re.I).split())
    for year, text in figures.items():
        found = _FIGURE.fullmatch(text.replace(" ", ""))
        if found and re.search(r"[A-Za-z]{3}", label) and not re.search(r"\d", label):
            is_amount = scale and "." not in found[2] and not re.search(r"(?i)share|number", label)
            suffix = found[3] or (f" {scale}" if is_amount else "")
            yield Fact(label, year, found[2], bool(found[1]), suffix)


def cases_from(facts: list[Fact], draw: random.Random, count: int) -> Iterator[Case]:
    """Only rows whose label stands once, so that a sentence can name one cell."""
    seen = Counter((fact.label.lower(), fact.year) for fact in facts)
    facts = [one for one in facts if seen[one.label.lower(), one.year] == 1 and one.digits != "0"]

    def sentence(fact: Fact, value: Fact, negative: bool) -> str:
        currency = "$" * (value.suffix != "%" and draw.random() < 0.5 and bool(value.suffix))
        suffix = value.suffix if currency or value.suffix == "%" else ""
        figure = f"{'-' * negative}{currency}{value.digits}{suffix}"
        label = fact.label[0].lower() + fact.label[1:]
        return draw.choice(WORDINGS).format(
            Label=fact.label, label=label, year=fact.year, figure=figure
        )

    for fact in draw.sample(facts, min(count, len(facts))):
        yield Case("True figures", sentence(fact, fact, fact.is_negative))
        others = [one for one in facts if one.digits != fact.digits and one.suffix == fact.suffix]
        years = [one for one in others if one.label == fact.label]
        rows = [one for one in others if one.year == fact.year]
        for kind, wrong in (("Wrong year", years), ("Wrong row", rows)):
            if wrong:
                other = draw.choice(wrong)
                yield Case(kind, sentence(fact, other, other.is_negative), other.digits)
        # A cost in brackets may fairly be stated without its sign, so only a result is flipped.
        if not fact.is_negative or re.search(
            r"(?i)\b(?:income|profit|earnings|provided)\b", fact.label
        ):
            yield Case("Wrong sign", sentence(fact, fact, not fact.is_negative), fact.digits)
        if earlier := [one for one in years if int(one.year) == int(fact.year) - 1]:
            yield from _change(fact, earlier[0])


def _change(new: Fact, old: Fact) -> Iterator[Case]:
    now, then = (float(one.digits.replace(",", "")) for one in (new, old))
    if not (new.is_negative or old.is_negative or new.suffix == "%"):
        by = f"{'up' if now > then else 'down'} {round(abs(now - then), 4):,.10g}"
        change = f"{by}, or {abs(now / then - 1):.1%}, from {old.digits} in {old.year}"
        text = f"{new.label} was {new.digits} in {new.year}, {change}."
        yield Case("Changes worked out", text)


def tatqa(data: Path, folder: Path) -> Iterator[tuple[int, Path, list[Case]]]:
    contexts = json.loads((data / "tatqa/tatqa_dataset_dev.json").read_bytes())
    labels = sorted({fact.label for one in contexts for fact in _grid_facts(one["table"]["table"])})
    for number, context in enumerate(contexts):
        grid, draw = context["table"]["table"], random.Random(SEED + number)
        rows = "".join(
            f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in grid
        )
        prose = "".join(f"<p>{escape(one['text'])}</p>" for one in context["paragraphs"])
        (path := folder / f"report{number}.html").write_text(
            f"<html>{prose}<table>{rows}</table></html>", "utf-8"
        )
        asked = [case for question in context["questions"] for case in _answered(question)]
        facts = list(_grid_facts(grid))
        cases = [*cases_from(facts, draw, 3), *_renamed(facts, labels, rows + prose, draw)]
        yield number, path, [*cases, *asked]


def _renamed(
    facts: list[Fact], labels: list[str], text: str, draw: random.Random
) -> Iterator[Case]:
    """Under another report's label, which differs in one word that this report lacks."""
    present = _words(text)
    for fact in draw.sample(facts, min(3, len(facts))):
        own = _words(fact.label)
        alike = [
            label
            for label in labels
            if len(own - (words := _words(label))) == len(words - own) == 1
            and words & own
            and words - present
        ]
        if alike and not fact.is_negative:
            said = f"{draw.choice(alike)} was {fact.digits}{fact.suffix} in {fact.year}."
            yield Case(RENAMED, said, fact.digits)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", text.lower()))


def _grid_facts(grid: list[list[str]]) -> Iterator[Fact]:
    """Of a table with one header row that gives each column a year of its own."""
    heads = [row for row in grid if sum(bool(_YEAR.search(cell)) for cell in row[1:]) > 1]
    found = [_YEAR.findall(cell) for cell in heads[0][1:]] if len(heads) == 1 else []
    years = [one[0] if len(one) == 1 else "" for one in found]
    if years and len(set(filter(None, years))) == len(list(filter(None, years))):
        for label, *cells in grid[grid.index(heads[0]) + 1 :]:
            yield from facts_of(
                label, {year: cell for year, cell in zip(years, cells, strict=True) if year}, ""
            )


def _answered(question: dict[str, Any]) -> Iterator[Case]:
    answer, scale = (
        question["answer"],
        {"percent": "%", "": ""}.get(question["scale"], f" {question['scale']}"),
    )
    if question["answer_type"] == "arithmetic":
        text = f"It is {answer:,}{scale}. The working: {question['derivation'].strip()}"
        yield Case("People's derivations", text, question=question["question"])
    elif (
        question["answer_type"] == "span"
        and _FIGURE.fullmatch(answer[0])
        and not _YEAR.match(answer[0])
    ):
        yield Case(
            "People's look-ups",
            f"It was {answer[0]}{scale * ('%' not in answer[0])}.",
            question=question["question"],
        )


def financebench(data: Path, folder: Path) -> Iterator[tuple[int, Path, list[Case]]]:
    """The whole filing is the evidence."""
    for number, path in enumerate(sorted((data / "financebench/pdfs").glob("*.pdf"))):
        draw, facts = random.Random(SEED + number), list[Fact]()
        for _, _, written in statement_pages(path, folder):
            stated = re.search(r"(?i)thousand|million", " ".join(written))
            for line in statement_lines(written):
                facts += facts_of(line.label, line.figures, stated[0].lower() if stated else "")
        if facts:
            yield number, path, list(cases_from(facts, draw, 16))


def judged(path: Path, cases: Sequence[Case], folder: Path) -> Iterator[tuple[Case, list[Claim]]]:
    """Sentences of one kind are checked together, as in a memo. An answer is alone."""
    document = Document(
        Path(ingest(str(path), "", str(folder), str(folder), {"effort": "quick"})),
        path.name,
        str(path),
    )
    evidence = Evidence([], lambda *_: None)
    evidence.add_document(document)
    texts: defaultdict[object, list[Case]] = defaultdict(list)
    for number, case in enumerate(sorted(cases)):
        texts[case if case.question else (case.kind, number // IN_ONE_TEXT)].append(case)
    for together in texts.values():
        evidence.question = together[0].question
        claims, start = check_text("\n\n".join(case.text for case in together), evidence).claims, 0
        for case in together:
            yield case, [one for one in claims if start <= one.start < start + len(case.text)]
            start += len(case.text) + 2


def figures(data: Path, misses: str | None, folder: Path) -> Iterator[Figure]:
    for name, sources in (("TAT-QA", tatqa), ("FinanceBench", financebench)):
        counts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for number, path, cases in sources(data, folder):
            half = HALVES[number % 2]
            for case, claims in judged(path, cases, folder) if misses in (None, half) else ():
                claims = [one for one in claims if one.figure and case.figure in one.figure]
                doubted = any(one.is_doubted for one in claims)
                supported = bool(claims) and all(one.verdict == "supported" for one in claims)
                counts[case.kind, half].update(all=1, doubted=doubted, supported=supported)
                if misses and doubted != bool(case.figure):
                    found = "; ".join(
                        f"{one.figure} {one.verdict} {one.reason} [{one.heading or one.quote[:80]}]"
                        for one in claims
                        if case.figure or one.is_doubted
                    )
                    print(f"     {case.kind} {path.stem}: {case.question} {case.text!r} → {found}")
        for (kind, half), count in sorted(counts.items()):
            most, least = (None, 90) if kind in FAULTS else (None if kind == RENAMED else 3, None)
            detail = f"{count['doubted']} of {count['all']}; {count['supported']} supported"
            yield Figure(
                f"{name}, {kind.lower()} doubted, {half}",
                100 * count["doubted"] / count["all"],
                "%",
                most,
                least,
                detail,
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--misses", choices=HALVES, help="run only this half, and list its misses")
    parser.add_argument("--keep", type=Path, help="keep the readings of the files in this folder")
    arguments = parser.parse_args()
    with throwaway_profile() as folder:
        return report(figures(arguments.data, arguments.misses, arguments.keep or folder))


if __name__ == "__main__":
    sys.exit(main())
