"""What benchmarks share. A benchmark is a module here with `measure() -> Iterator[Figure]`."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HALVES = ("tuned on", "held out")
"""Of a public data set: every other file or item, from the first, and the rest."""


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    detail: str = ""

    @property
    def met(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        too_low = self.at_least is not None and self.value < self.at_least
        return not (too_high or too_low)

    def __str__(self) -> str:
        bounds = (("≤", self.at_most), ("≥", self.at_least))
        target = " ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
        verdict = "    " if not target else "met " if self.met else "MISS"
        value = f"{self.value:,.2f} {self.unit}"
        return f"{verdict} {self.name:<52} {value:>14}  {target:<8} {self.detail}".rstrip()


def report(figures: Iterable[Figure]) -> int:
    """Print them as they come. Returns the exit code: 1 if any missed its target."""
    all_met = True
    for figure in figures:
        print(figure, flush=True)
        all_met &= figure.met
    return 0 if all_met else 1


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def side_by_side(*measures: Callable[[], float], rounds: int = 5) -> list[float]:
    """Each measure's median. They take turns, so that a busy machine slows all of them alike."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(one) for one in zip(*results, strict=True)]


@contextmanager
def throwaway_profile() -> Iterator[Path]:
    """A scratch folder, with `DESKHAND_HOME` inside it for this process and its children."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DESKHAND_HOME"] = str(Path(folder) / "profile")
        try:
            yield Path(folder)
        finally:
            os.environ.clear()
            os.environ.update(before)
