"""Planted false quotes, and the speed of the checks. `claims.py` has figures, on public data."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks._claims import KINDS, Claim, Sample, report
from benchmarks.harness import Figure, seconds, side_by_side, throwaway_profile
from tests.support.evidence import Trail

DOCUMENTS_OF_A_KIND = 5
ANSWERS_ON_A_DOCUMENT = 10
QUOTED_WORDS = 12


def measure() -> Iterator[Figure]:
    draw = random.Random(0)
    planted, flagged = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    with throwaway_profile() as folder:
        for make in KINDS * DOCUMENTS_OF_A_KIND:
            sample = make(draw)
            trail = _having_read(sample, folder)
            for _ in range(ANSWERS_ON_A_DOCUMENT):
                for what, marked in _quotes(draw, sample, trail):
                    planted[what, make.__name__] += 1
                    flagged[what, make.__name__] += marked
        for what, least, most in (
            ("False quotes caught", 100, None),
            ("True quotes rejected", None, 0),
        ):
            keys = [key for key in planted if key[0] == what]
            share = sum(flagged[key] for key in keys) / sum(planted[key] for key in keys)
            detail = ", ".join(f"{key[1]} {flagged[key]}/{planted[key]}" for key in keys)
            yield Figure(what, share * 100, "%", most, least, detail)
        yield _speed(draw, folder)


def _having_read(sample: Sample, folder: Path) -> Trail:
    for old in folder.glob("*.sqlite"):
        old.unlink()
    trail = Trail(folder)
    trail.document(sample.name, sample.blocks, sample.facts)
    return trail


def _quotes(draw: random.Random, sample: Sample, trail: Trail) -> Iterator[tuple[str, bool]]:
    claims = draw.sample(sample.claims, 3)
    true, for_digit, for_word = (_quote(claim) for claim in claims)
    word = draw.choice(re.findall(r"[^\W\d]{4,}", for_word))
    quotes = [true, _with_another_digit(draw, for_digit), for_word.replace(word, "Other", 1)]
    notes = [
        f'[^{n}]: {sample.name}#{claim.block.place} "{quote}"'
        for n, (claim, quote) in enumerate(zip(claims, quotes, strict=True))
    ]
    found = trail.check("\n".join(["One.[^0] Two.[^1] Three.[^2]", "", *notes])).citations
    for number, citation in enumerate(found):
        yield "False quotes caught" if number else "True quotes rejected", not citation.verified


def _quote(claim: Claim) -> str:
    words = re.sub(r"[A-Z]\d+: ", "", claim.block.text).split()
    return " ".join(words[:QUOTED_WORDS]).rstrip(" |")


def _with_another_digit(draw: random.Random, text: str) -> str:
    at = draw.choice([found.start() for found in re.finditer(r"\d", text)])
    return f"{text[:at]}{draw.choice([d for d in '123456789' if d != text[at]])}{text[at + 1 :]}"


def _speed(draw: random.Random, folder: Path) -> Figure:
    sample = report(draw, pages=1000)
    trail, claims = _having_read(sample, folder), draw.sample(sample.claims, 10)
    lines = [claim.sentence.format(claim.writers[0](claim.value)) for claim in claims]
    lines += ["In all, that makes 123,456,789 euros.[^0][^1][^2][^3]", ""]
    lines += [f'[^{n}]: report.pdf#page=1 "{_quote(one)}"' for n, one in enumerate(claims[:3])]
    lines.append('[^3]: report.pdf#page=9 "the plant was closed for repairs"')
    [taken] = side_by_side(lambda: seconds(lambda: trail.check("\n".join(lines))))
    size = sum(len(block.text) for block in sample.blocks)
    detail = f"{len(sample.blocks):,} pages, {size / 1e6:.1f} million characters, all shown"
    return Figure(
        "11 figures and 4 quotes against 1,000 pages", taken * 1000, "ms", 400, None, detail
    )
