"""The eight whole jobs with a real model: `python -m benchmarks.whole_jobs --model M [JOB…]`.

They have the files and the words of `tests/desktop/jobs`. Each gets one message, and no help.
"""

import argparse
import asyncio
import os
import re
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from agent_core.cli.options import add_run_options, run_options
from agent_core.commands import RunOptions, Send
from agent_core.config.profile import Profile
from agent_core.config.settings import Grant
from agent_core.events import Event, RequestSent, ToolFinished
from agent_core.extraction.rows import listings
from agent_core.runtime import Runtime
from agent_core.steps import finished_steps
from benchmarks.harness import Figure, report, throwaway_profile
from tests.support import whole_jobs as made
from tests.support.samples import pdf_of


@dataclass
class Desk:
    runtime: Runtime
    options: RunOptions
    folder: Path
    events: tuple[Event, ...] = ()

    async def ask(self, text: str, *names: str, **options: object) -> str:
        chat, files = self.runtime.new_chat().id, tuple(str(self.folder / one) for one in names)
        chosen = self.options.model_copy(update=options)
        result = await self.runtime.send(Send(chat=chat, text=text, files=files, options=chosen))
        self.events = tuple(self.runtime.history(chat))
        verdicts = [claim.verdict for claim in result.claims]
        failed = [e.output for e in self.events if type(e) is ToolFinished and e.status == "error"]
        print(
            *finished_steps(self.events),
            *failed,
            result.answer,
            verdicts,
            sep="\n",
            file=sys.stderr,
        )
        return result.answer


async def revenue(desk: Desk) -> bool:
    truth = made.sales_workbook(desk.folder / "Sales 2026.xlsx")
    answer = await desk.ask("What is the revenue by region?", "Sales 2026.xlsx")
    shown = dict(re.findall(r"([A-Z]{2,})\D+([\d,.]*\d)", answer))
    return all(
        round(100 * float(shown.get(name, "0").replace(",", ""))) == truth[name] for name in truth
    )


async def reconciliation(desk: Desk) -> bool:
    differing = made.bank_and_ledger(desk.folder)
    names = ("Umsätze März.csv", "ledger.xlsx")
    answer = await desk.ask("Reconcile the statement with the ledger.", *names)
    return set(re.findall(r"RE-\d+", answer)) == set(differing)


async def debt_terms(desk: Desk) -> bool:
    made.report(desk.folder / "report.pdf")
    answer = await desk.ask("What are the debt terms?", "report.pdf")
    return all(figure in answer for figure in ("250", "2031", "2.15", "3.5"))


async def drafts(desk: Desk) -> bool:
    made.contract(desk.folder / "Draft 2.docx", ("30", "90"), "500,000")
    made.contract(desk.folder / "Draft 3.docx", ("90", "60"), "750,000")
    answer = await desk.ask("What differs between the drafts?", "Draft 2.docx", "Draft 3.docx")
    return all(figure in answer for figure in ("90", "60", "500,000", "750,000"))


async def decisions(desk: Desk) -> bool:
    made.meeting(desk.folder / "meeting.wav")
    answer = await desk.ask("What was decided, and when?", "meeting.wav")
    return all(word in answer for word in ("October", "engineers", "London"))


async def invoices(desk: Desk) -> bool:
    """The table is what its card saves as a workbook."""
    truth = made.invoices(desk.folder / "Invoices")
    await desk.ask("Put every invoice into a workbook.", "Invoices")
    for listing in listings(desk.events).values():
        rows = await desk.runtime.extractions.rows(listing)
        for column in listing.extraction.columns:
            found = {Path(row.file.path).name: row.value(column.name) for row in rows}
            wrong = [(truth[name], one) for name, one in found.items() if one != truth[name]]
            print(f"{column}: {len(wrong)} are not the total: {wrong[:3]}", file=sys.stderr)
            if found == truth:
                return True
    return False


async def sorting(desk: Desk) -> bool:
    folder = made.downloads(desk.folder / "Downloads")
    allowed = (Grant(kind="write", target=str(folder)),)
    await desk.ask("Rename these, and sort them by kind.", "Downloads", grants=allowed)
    kinds = [{file.suffix.lower() for file in inner.glob("*")} for inner in folder.iterdir()]
    return [len(one) for one in kinds] == [1] * 4 and len([*folder.glob("*/*")]) == 120


async def confidential(desk: Desk) -> bool:
    pdf_of(desk.folder / "salaries.pdf", "Project Heron\nThe director earns 184,000 euros.")
    answer = await desk.ask("What does the director earn?", "salaries.pdf", local_only=True)
    return "184,000" in answer and not any(type(one) is RequestSent for one in desk.events)


_ALL = (revenue, reconciliation, debt_terms, drafts, decisions, invoices, sorting, confidential)
JOBS = {job.__name__: job for job in _ALL}


async def scored(arguments: argparse.Namespace, folder: Path) -> list[Figure]:
    figures = []
    async with Runtime() as runtime:
        options = run_options(arguments, runtime, arguments.model)
        for name in arguments.jobs or JOBS:
            began, done = time.monotonic(), await JOBS[name](Desk(runtime, options, folder))
            detail = f"{time.monotonic() - began:.0f} s, with making its files"
            figures.append(Figure(f"  {name}", done, "done", detail=detail))
    return [*figures, Figure("Jobs done", sum(one.value for one in figures), "", at_least=5)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=", ".join(JOBS))
    add_run_options(parser)
    arguments = parser.parse_args()
    os.environ["DESKHAND_MODELS"] = str(Profile.current().models)
    with throwaway_profile() as folder:
        return report(asyncio.run(scored(arguments, folder)))


if __name__ == "__main__":
    sys.exit(main())
