"""The list of checks, and running them."""

import asyncio
import re
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from agent_core.config.profile import Profile
from agent_core.doctor import models, reading, storage, tools
from agent_core.doctor.context import REINSTALL, CheckContext
from agent_core.errors import DeskhandError, explain
from agent_core.sandbox.cell import remove_folder

LONGEST_SECONDS = 300


class Check(NamedTuple):
    run: Callable[[CheckContext], Awaitable[str]]
    """Says what it did, or raises."""
    remedy: str = ""
    """For a check whose failures don't name one themselves."""


class Finding(NamedTuple):
    name: str
    ok: bool
    detail: str


CHECKS = {
    "storage": Check(storage.storage),
    "keyring": Check(storage.keyring, "Keys can also come from variables such as OPENAI_API_KEY."),
    "window": Check(tools.window, REINSTALL),
    "readers": Check(reading.readers, REINSTALL),
    "ocr": Check(reading.ocr, f"It needs about 1 GB of free memory. {REINSTALL}"),
    "speech": Check(reading.speech),
    "sandbox": Check(tools.sandbox),
    "web": Check(tools.web, REINSTALL),
    "mcp": Check(tools.mcp, REINSTALL),
    "engine": Check(models.engine, REINSTALL),
    "model": Check(models.model),
}


async def examine(profile: Profile, names: Iterable[str] = CHECKS) -> AsyncIterator[Finding]:
    """One at a time, since several take most of a small computer's memory."""
    for name in names:
        folder = Path(tempfile.mkdtemp(prefix="deskhand-doctor-"))
        try:
            async with asyncio.timeout(LONGEST_SECONDS):
                finding = Finding(name, True, await CHECKS[name].run(CheckContext(profile, folder)))
        except Exception as error:
            finding = Finding(name, False, _advice(error, CHECKS[name].remedy))
        finally:
            await asyncio.to_thread(remove_folder, folder)
        yield finding


def _advice(error: Exception, remedy: str) -> str:
    if isinstance(error, TimeoutError):
        return f"It did not finish in {LONGEST_SECONDS} s. Close other programs, and try again."
    cause = explain(error).rstrip(".")
    if missing := re.search(r"(lib[\w.+-]+): cannot open shared object", cause):
        remedy = f"Install the system package that has {missing[1]}."
    elif not isinstance(error, DeskhandError | OSError) or "Unexpected" in cause:
        remedy = remedy or REINSTALL
    return f"{cause}. {remedy}".strip()
