"""Checks of the window, and of what tools rest on: Python, the web's libraries and MCP."""

import asyncio
import json
from contextlib import closing
from functools import partial

from agent_core.assets import asset
from agent_core.config.keys import KeyStore
from agent_core.config.mcp import MCPServer
from agent_core.config.settings import Settings, SettingsFile
from agent_core.doctor.context import HELPER, REINSTALL, CheckContext
from agent_core.doctor.reading import SAMPLES, WORDS
from agent_core.errors import DeskhandError
from agent_core.mcp.connection import Connection
from agent_core.runtime.services import NOTEBOOK
from agent_core.safety.network import NetworkPolicy
from agent_core.sandbox.inputs import Inputs
from agent_core.sandbox.sandbox import Sandbox
from agent_core.workers.process import worker_command
from agent_core.workers.worker import call_once

PYTHON_SECONDS = 180
_CODE = """\
import bs4, decimal, docx, pypdf, sqlite3, statistics, trafilatura, zoneinfo
table = load_table("a.xlsx")
table.plot.bar(x="Item")
table.to_excel("output/table.xlsx")
report = docx.Document()
report.sections[0].header.paragraphs[0].text = str(zoneinfo.ZoneInfo("Europe/Paris"))
report.save("output/report.docx")
book = open_workbook("a.xlsx")
book.worksheets[0]["H1"] = formula(f"={table['Amount'].sum()}*2")
book.save("output/a.xlsx")
open_workbook("output/a.xlsx", data_only=True).worksheets[0]["H1"].value
"""
_PRINTED, _FILES = "30", [".docx", ".png", ".xlsx", ".xlsx"]


async def window(context: CheckContext) -> str:
    if not await call_once("agent_core.typesetting", "typeset", tex="x^2", display=False):
        raise DeskhandError("Formulas can't be drawn.")
    return str(await call_once("desktop.doctor", "try_window"))


async def sandbox(context: CheckContext) -> str:
    settings = context.settings.sandbox
    inputs = Inputs({"a.xlsx": asset(f"{SAMPLES}/documents/a.xlsx")})
    with closing(Sandbox(NOTEBOOK, context.profile.cache / "sandbox")) as python:
        health = await python.check(settings)
        if not health.backend:
            raise DeskhandError(health.detail)
        session = await python.session("doctor", settings)
        outcome = await session.run(_CODE, inputs, PYTHON_SECONDS, context.folder.joinpath)
    printed = outcome.printed.strip()
    if not printed.endswith(_PRINTED) or sorted(file.suffix for file in outcome.files) != _FILES:
        cause = outcome.stopped or f"said “{printed[-300:]}”"
        raise DeskhandError(f"Python {cause}. Check its limits in the settings. {REINSTALL}")
    worked = "Python read, edited and recalculated a workbook, drew a plot and wrote files."
    if not health.isolated and settings.backend != "process":
        remedy = "Mend that, or install Docker and build the sandbox's image."
        raise DeskhandError(f"{worked} {health.detail} {remedy}")
    return f"{worked} {health.detail}"


async def web(context: CheckContext) -> str:
    await call_once(HELPER, "try_web", words=WORDS)
    return "Extracted a page's text, and loaded the certificates and clients. No site was asked."


async def mcp(context: CheckContext) -> str:
    """With a server of our own. The user's may use the network, and have their own page."""
    keys = KeyStore(SettingsFile(context.scratch_profile))
    program, *words = worker_command("agent_core.doctor.mcp_server")
    server = MCPServer(command=program, args=(*words, "stdio"))
    network = partial(asyncio.to_thread, NetworkPolicy.of, Settings().network, keys)
    connection = Connection("doctor", server, keys, network, context.scratch_profile.locks)
    try:
        result = await connection.call("shout", {"text": WORDS})
    finally:
        await connection.stop()
    if WORDS.upper() not in json.dumps(result):
        raise DeskhandError(f"The test server's tool gave {result}.")
    return "Started a test server, and called its tool."
