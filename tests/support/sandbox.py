"""Driving the sandbox without a model."""

import asyncio
import sys
from contextlib import suppress
from functools import partial

import psutil

from agent_core.config.sandbox import SandboxSettings
from agent_core.safety.scratch import unused_path
from agent_core.sandbox.inputs import Inputs
from agent_core.sandbox.sandbox import Sandbox


class Bench:
    def __init__(self, profile, home):
        self.sandbox = Sandbox("agent_core.sandbox.notebook.helper", profile.cache / "sandbox")
        self.settings = SandboxSettings()
        self.delivered = home / "delivered"
        self.session = None

    def set(self, **fields):
        self.settings = SandboxSettings(**{**self.settings.model_dump(), **fields})

    async def run(self, code, *files, seconds=60):
        self.session = await self.sandbox.session("chat", self.settings)
        inputs = Inputs({file.name: file for file in files})
        return await self.session.run(code, inputs, seconds, partial(unused_path, self.delivered))


def put_on_path(folder, monkeypatch, name=None, script=""):
    """Leave on PATH only a program `name` of our own, written in Python, or nothing."""
    folder.mkdir(exist_ok=True)
    if name:
        (folder / name).write_text(f"#!{sys.executable}\nimport json, os, sys\n{script}")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))


def descendants(named):
    """Those whose command line has that word."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error, OSError):
            found += [process] if named in process.cmdline() else []
    return found


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def until(condition):
    async with asyncio.timeout(30):
        while not (found := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return found
