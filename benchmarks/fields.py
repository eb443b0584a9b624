"""Extraction on public data: `python -m benchmarks.fields DATA --model M [--half HALF]`.

DATA holds `kleister-nda/` and `sroie/`. It takes the options of a run, and so any model. A cell is
right if it equals its label, or is empty where there is none. A file that fails has wrong cells.
"""

import argparse
import asyncio
import json
import re
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from agent_core.cli.options import add_run_options, run_options
from agent_core.commands import Send
from agent_core.events import Extraction
from agent_core.extraction.columns import parse_column
from agent_core.extraction.rows import Row, listings
from agent_core.runtime import Runtime
from benchmarks.harness import HALVES, Figure, report, throwaway_profile

Labels = dict[Path, dict[str, str | float | None]]

CONTRACTS = (
    "Date:date=On what date does the agreement take effect?",
    "Jurisdiction=Which state's or country's law governs it? Give only its name.",
)
RECEIPTS = (
    "Date:date=What is the date of the receipt? It is from Malaysia, where the day comes first.",
    "Total:number=What is the total to pay?",
)


def contract_labels(data: Path) -> Labels:
    labels: Labels = {}
    for line in (data / "kleister-nda/expected.tsv").read_text("utf-8").splitlines():
        name, _, pairs = line.partition("\t")
        given = dict(pair.split("=", 1) for pair in pairs.split())
        labels[data / "kleister-nda/documents" / name] = {
            "Date": given.get("effective_date"),
            "Jurisdiction": given.get("jurisdiction"),
        }
    return labels


def receipt_labels(data: Path) -> Labels:
    """A field that its labellers left empty is not scored: each receipt has one."""
    labels: Labels = {}
    for file in sorted(data.glob("sroie/*.json")):
        given = json.loads(file.read_text("utf-8"))
        form = "%d %b %Y" if " " in given["date"] else "%d/%m/%Y"
        form = form if re.search(r"\d{4}", given["date"]) else form.replace("Y", "y")
        own = labels[file.with_suffix(".jpg")] = {}
        own["Date"] = datetime.strptime(given["date"], form).date().isoformat()
        if total := re.sub(r"[^\d.]", "", given["total"]):
            own["Total"] = float(total)
    return labels


def comparable(value: object) -> object:
    if not isinstance(value, str):
        return value
    return re.sub(r"^(the )?((state|commonwealth) of )?", "", value.replace("_", " ").casefold())


def figures(name: str, rows: list[Row], labels: Labels) -> Iterator[Figure]:
    cells = [
        (row.cells.get(column), label)
        for row in rows
        for column, label in labels[Path(row.file.path)].items()
    ]
    wrong = []
    for cell, label in cells:
        if not cell or comparable(cell.value) != comparable(label):
            wrong.append(cell)
            print(f"{name}: {label!r} is the label, not {cell!r}", file=sys.stderr)
    right = len(cells) - len(wrong)
    detail = f"{right} of {len(cells)}"
    yield Figure(f"{name}: cells right", 100 * right / len(cells), "%", None, 80, detail)
    if wrong:
        doubted = sum(bool(cell and cell.is_doubted) for cell in wrong)
        ticked = sum(bool(cell and cell.verdict == "supported") for cell in wrong)
        detail = f"{doubted} of {len(wrong)}; {ticked} were supported"
        yield Figure(
            f"{name}: wrong ones doubted", 100 * doubted / len(wrong), "%", None, 50, detail
        )


async def scored(arguments: argparse.Namespace) -> list[Figure]:
    data, found = arguments.data.resolve(), list[Figure]()
    sets = {"Kleister": (CONTRACTS, contract_labels), "SROIE": (RECEIPTS, receipt_labels)}
    async with Runtime() as runtime:
        options = run_options(arguments, runtime, arguments.model)
        for name, (columns, read_labels) in sets.items():
            labels = read_labels(data)
            files = sorted(labels)
            files = files[HALVES.index(arguments.half) :: 2] if arguments.half else files
            paths = tuple(map(str, files[: arguments.limit]))
            extraction = Extraction(paths=paths, columns=tuple(map(parse_column, columns)))
            chat = runtime.new_chat().id
            result = await runtime.send(Send(chat=chat, extraction=extraction, options=options))
            if result.status != "completed":
                raise SystemExit(result.error)
            [listing] = listings(runtime.history(chat)).values()
            found += figures(name, await runtime.extractions.rows(listing), labels)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=HALVES)
    parser.add_argument("--limit", type=int, help="only the first files of each set")
    add_run_options(parser)
    arguments = parser.parse_args()
    with throwaway_profile():  # a kept cell would not be asked of this model
        return report(asyncio.run(scored(arguments)))


if __name__ == "__main__":
    sys.exit(main())
