"""Leases to extract from, and a fake model that reads them."""

import json
import re

from agent_core.commands import RunOptions, Send
from agent_core.events import Extraction
from agent_core.extraction.columns import parse_column
from agent_core.extraction.rows import listings
from tests.support.turns import say

RENT, START = "Rent:number=What is the monthly rent?", "Start:date=When does it begin?"
TENANT = "Tenant=Who is the tenant?"
LINES = {
    "rent": r"The monthly rent is (.+) euros",
    "start": r"The lease begins on (.+)\.",
    "tenant": r"The tenant is (.+)\.",
}


def write_leases(folder, count, first=0):
    folder.mkdir(exist_ok=True)
    for n in range(first, first + count):
        (folder / f"{n:04}.txt").write_text(
            f"The tenant is Firm {n}.\nThe lease begins on 20 May 2014.\n"
            f"The monthly rent is {1000 + n:,} euros.\n"
        )
    return folder


def asked_for(seen):
    return re.findall(r"^- (\w+) \(", seen.last, re.MULTILINE)


def file_of(seen):
    return re.search(r'<data source="(.+?)">', seen.last)[1]


def reader(seen, **answers):
    """Answers from the text that it was sent, except as `answers` say."""
    reply = {}
    for key in asked_for(seen):
        found = re.search(LINES.get(key, "$^"), seen.last)
        value, quote = answers.get(key) or ((found[1], found[0]) if found else ("", ""))
        reply[key] = {"quote": quote, "value": value}
    return say(json.dumps(reply), piece=1000)


async def extract(desk, path, *columns, row_per="", **options):
    """The run's result and its rows."""
    wanted = Extraction(paths=[str(path)], columns=map(parse_column, columns), row_per=row_per)
    options = RunOptions(tiers=desk.tiers, **options)
    result = await desk.runtime.send(Send(chat=desk.chat, extraction=wanted, options=options))
    return result, await rows_of(desk)


async def rows_of(desk):
    *_, listing = listings(desk.events()).values()
    return await desk.runtime.extractions.rows(listing)
