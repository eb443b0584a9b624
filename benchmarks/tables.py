"""Loading, attaching and querying large tables, beside pandas and bare DuckDB."""

import json
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

from benchmarks.harness import Figure

_ROWS = """
SELECT n AS id, DATE '2020-01-01' + (n % 1800)::INT AS day, 'Region ' || hash(n) % 12 AS region,
       'Customer ' || hash(n + 1) % 50000 AS customer, 1 + hash(n + 2) % 40 AS qty,
       (hash(n + 3) % 1000000 / 100)::DECIMAL(9, 2) AS amount
FROM range(1, {} + 1) t(n)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure() -> Iterator[Figure]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        for part in (_loading, _attaching, _workbooks, _querying):
            yield from part(folder)


def _loading(folder: Path) -> Iterator[Figure]:
    for rows in (200_000, 1_000_000):
        ours, theirs = _in_turns(folder, _csv(folder, rows), "load", "pandas")
        yield _ratio(f"load_table ÷ pandas.read_csv, {rows:,} rows", ours, theirs, 3)


def _attaching(folder: Path) -> Iterator[Figure]:
    ours, theirs = _in_turns(folder, _csv(folder, 2_000_000), "attach", "duckdb-read")
    yield _ratio("Attaching 2 million rows ÷ DuckDB's read", ours, theirs, 3)
    yield Figure("  peak memory", ours.megabytes, "MB", at_most=500)


def _querying(folder: Path) -> Iterator[Figure]:
    file, kept = _csv(folder, 20_000_000), Path(mkdtemp(dir=folder))
    attached = _probe("attach", file, kept)
    yield Figure("Attaching 20 million rows", attached.seconds, "s", detail=f"{attached[1]:.0f} MB")
    for key, groups in (("customer", "50,000"), ("id", "20 million")):
        ours, theirs = (_probe(job, file, kept, key) for job in ("query", "duckdb-query"))
        yield _ratio(f"Their sum in {groups} groups ÷ bare DuckDB", ours, theirs, 2)
        yield Figure("  peak memory", ours.megabytes, "MB", at_most=1500)


def _workbooks(folder: Path) -> Iterator[Figure]:
    from openpyxl import Workbook

    costs = []
    for count in (75, 300):
        book = Workbook(write_only=True)
        for sheet in map(book.create_sheet, map("Shop {}".format, range(count))):
            for row in (["item", "amount"], *([f"item {n}", n * 7 % 31] for n in range(30))):
                sheet.append(row)
        book.save(folder / "sheets.xlsx")
        costs += _in_turns(folder, folder / "sheets.xlsx", "sheets", key=str(count))
    yield _ratio("Loading each of 300 sheets ÷ each of 75", costs[1], costs[0], 6)
    for cell in ("C3", "AU1048576"):
        book = Workbook()
        book.worksheets[0].append(["item", "amount"])
        book.worksheets[0].append(["rent", 5])
        book.worksheets[0][cell] = 1
        book.save(folder / "far.xlsx")
        costs += _in_turns(folder, folder / "far.xlsx", "attach")
    yield _ratio("A workbook with a cell at AU1048576 ÷ at C3", costs[3], costs[2], 2)
    yield Figure("  peak memory", costs[3].megabytes, "MB", at_most=costs[2].megabytes + 20)


def _csv(folder: Path, rows: int) -> Path:
    import duckdb

    duckdb.connect().sql(_ROWS.format(rows)).write_csv(str(folder / "sales.csv"))
    return folder / "sales.csv"


def _in_turns(folder: Path, file: Path, *jobs: str, key: str = "") -> list[Cost]:
    """Each job's median of three."""
    rounds = [[_probe(job, file, Path(mkdtemp(dir=folder)), key) for job in jobs] for _ in range(3)]
    by_job = zip(*rounds, strict=True)
    return [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in by_job]


def _probe(job: str, file: Path, folder: Path, key: str = "") -> Cost:
    command = [sys.executable, "-m", "benchmarks._table_probe", job, str(file), str(folder), key]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return Cost(*json.loads(printed.splitlines()[-1]))


def _ratio(name: str, ours: Cost, theirs: Cost, most: float) -> Figure:
    detail = f"{ours.seconds:.2f} s against {theirs.seconds:.2f} s"
    return Figure(name, ours.seconds / theirs.seconds, "×", at_most=most, detail=detail)
