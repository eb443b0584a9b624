"""The speed of the mechanical checks. `claims.py` and `sentences.py` measure how right they are."""

import random
from collections.abc import Iterator

from benchmarks.harness import Figure, seconds, side_by_side, throwaway_profile
from tests.support.evidence import Trail

PAGES = 1000
FILLER = "The board reviewed the site's safety record and approved the plan for repairs. " * 22


def measure() -> Iterator[Figure]:
    draw = random.Random(0)
    plants = [
        ("".join(draw.choices("bdfklmnrstaeiou", k=8)).capitalize(), draw.randint(10**6, 10**8))
        for _ in range(PAGES)
    ]
    pages = [
        f"The {name} plant opened on 4 March 2019 and now employs {draw.randint(12, 950)} people. "
        f"Sales at {name} reached {sales:,} euros, at a margin of {draw.uniform(2, 39):.1f}%. "
        + FILLER
        for name, sales in plants
    ]
    named = draw.sample(plants, 10)
    lines = [f"{name} sold {sales:,} euros' worth." for name, sales in named]
    lines += ["In all, that makes 123,456,789 euros.[^0][^1][^2][^3]", ""]
    quotes = [*(f"The {name} plant opened" for name, _ in named[:3]), "closed for repairs"]
    lines += [f'[^{n}]: report.pdf#page=1 "{quote}"' for n, quote in enumerate(quotes)]
    with throwaway_profile() as folder:
        (trail := Trail(folder)).pages("report.pdf", *pages)
        [taken] = side_by_side(lambda: seconds(lambda: trail.check("\n".join(lines))))
    detail = f"{sum(map(len, pages)) / 1e6:.1f} million characters, all shown"
    yield Figure(
        "11 figures and 4 quotes against 1,000 pages", taken * 1000, "ms", 400, None, detail
    )
