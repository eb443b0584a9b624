"""The readers beside markitdown and bare python-calamine. markitdown takes a few minutes."""

import asyncio
import json
import random
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from agent_core.config.profile import Profile
from agent_core.documents.excerpts import first_look
from agent_core.documents.library import Library
from benchmarks.harness import Figure, seconds, throwaway_profile
from benchmarks.peers import peer_python
from tests.support.samples import pdf_of

MARKITDOWN = "markitdown[xlsx,pdf]==0.1.10"
ROWS, PAGES = 100_000, 30
LAST_WORD = "Finis"
# Ten times the size may cost this many times as much, and still count as linear.
LINEAR = 13
_WORDS = ("rent", "the", "tenant", "shall", "of", "premises", "notice", "within", "days", "and")

Reading = dict[str, float]


def measure() -> Iterator[Figure]:
    peer = peer_python("markitdown", MARKITDOWN)
    with throwaway_profile() as folder:
        yield from _workbooks(folder, peer)
        yield from _pdfs(folder, peer)


def _workbooks(folder: Path, peer: Path) -> Iterator[Figure]:
    small, tenth, full = (workbook(folder, rows) for rows in (10, ROWS // 10, ROWS))
    ours, bare, less = _in_turns(small, ("deskhand", full), ("calamine", full), ("deskhand", tenth))
    yield _ratio("workbook: overview ÷ bare python-calamine", ours["first"], bare["first"], most=2)
    yield Figure("workbook: peak memory", ours["memory"], "MB", at_most=500)
    yield from _growth("workbook", less, ours)
    yield from _second_reads("workbook", full)
    yield _beside("workbook", _probe("markitdown", small, full, peer), ours)


def _pdfs(folder: Path, peer: Path) -> Iterator[Figure]:
    small, usual, long, longer = (pdf(folder, pages) for pages in (1, PAGES, 100, 1000))
    ours, less, more = _in_turns(small, *(("deskhand", path) for path in (usual, long, longer)))
    yield from _growth("PDF", less, more)
    yield from _second_reads("PDF", longer)
    yield _beside("PDF", _probe("markitdown", small, usual, peer), ours)


def workbook(folder: Path, rows: int) -> Path:
    """Ten columns of text, dates and numbers, two of them with a format of their own."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, chance = Workbook(write_only=True), random.Random(1)
    sheet = book.create_sheet("Orders")
    labels = ("order", "day", "region", "client", "units", "price", "share", "tax", "paid", "note")
    sheet.append(labels)
    for number in range(1, rows + 1):
        price = WriteOnlyCell(sheet, round(chance.uniform(1, 5000), 2))
        share = WriteOnlyCell(sheet, round(chance.random(), 3))
        price.number_format, share.number_format = "#,##0.00 €", "0.0%"
        day = date(2022, 1, 1) + timedelta(chance.randrange(1000))
        region = chance.choice(("North", "South", "East", "West"))
        client, units = f"Client {chance.randrange(5000)}", chance.randrange(500)
        tax, paid = round(chance.uniform(0, 900), 2), chance.choice(("yes", "no"))
        note = LAST_WORD if number == rows else " ".join(chance.choices(_WORDS, k=3))
        sheet.append([number, day, region, client, units, price, share, tax, paid, note])
    book.save(path := folder / f"orders-{rows}.xlsx")
    return path


def pdf(folder: Path, pages: int) -> Path:
    """Full pages of running text."""
    chance = random.Random(1)
    texts = [
        "\n".join(" ".join(chance.choices(_WORDS, k=14)) for _ in range(48)) for _ in range(pages)
    ]
    texts[-1] += f"\n{LAST_WORD}"
    return Path(pdf_of(folder / f"lease-{pages}.pdf", *texts))


def _probe(reader: str, small: Path, path: Path, python: Path | str = sys.executable) -> Reading:
    probe = Path(__file__).with_name("_reader_probe.py")
    # Isolated, or the modules beside the probe would shadow a peer's own.
    found = json.loads(subprocess.check_output([python, "-I", probe, reader, small, path]))
    if LAST_WORD not in found.pop("ending"):
        raise RuntimeError(f"{reader} did not read {path.name} to its end.")
    return dict(found)


def _in_turns(small: Path, *readings: tuple[str, Path], rounds: int = 3) -> list[Reading]:
    taken = [[_probe(reader, small, path) for reader, path in readings] for _ in range(rounds)]
    return [
        {key: statistics.median(one[key] for one in same) for key in same[0]}
        for same in zip(*taken, strict=True)
    ]


def _ratio(name: str, one: float, other: float, most: float) -> Figure:
    return Figure(name, one / other, "×", most, detail=f"{one:.2f} s against {other:.2f} s")


def _beside(kind: str, theirs: Reading, ours: Reading) -> Figure:
    both = (f"{one['seconds']:.2f} s, {one['memory']:,.0f} MB" for one in (theirs, ours))
    ratio, detail = theirs["seconds"] / ours["seconds"], " against ".join(both)
    return Figure(f"{kind}: markitdown ÷ a full read", ratio, "×", at_least=10, detail=detail)


def _growth(kind: str, less: Reading, more: Reading) -> Iterator[Figure]:
    yield _ratio(f"{kind}: time at ten times the size", more["seconds"], less["seconds"], LINEAR)
    large, small = (max(one["memory"] - one["idle"], 1) for one in (more, less))
    detail = f"{large:.0f} MB against {small:.0f} MB, beyond an idle reader"
    yield Figure(f"{kind}: memory at ten times the size", large / small, "×", LINEAR, detail=detail)


def _second_reads(kind: str, path: Path) -> Iterator[Figure]:
    """Through the real helper: the same file again, and a copy, which is known by its content."""
    copy = path.with_stem("copy")
    copy.write_bytes(path.read_bytes())
    with asyncio.Runner() as runner, closing(Library(Profile.current())) as library:

        def read(file: Path) -> float:
            return 1000 * seconds(lambda: first_look(runner.run(library.open(file)), 32_000))

        read(path)
        yield Figure(f"{kind}: a second read", read(path), "ms", at_most=100)
        yield Figure(f"{kind}: a read of a copy", read(copy), "ms", at_most=100)
