"""Choosing a backend, and keeping each chat's Python."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

from agent_core.config.sandbox import BackendChoice, SandboxSettings
from agent_core.errors import DeskhandError, explain
from agent_core.sandbox.backend import Backend, PlainProcess
from agent_core.sandbox.cell import Cell, remove_abandoned
from agent_core.sandbox.docker import Docker
from agent_core.sandbox.selftest import self_test
from agent_core.sandbox.session import Session

MOST_KEPT = 4
RETRY_SECONDS = 300.0


@dataclass(frozen=True)
class Health:
    """What the self-test found, for the settings page and `deskhand doctor`."""

    backend: str | None
    """None if no code can run."""
    isolated: bool
    detail: str


def backends_for(choice: BackendChoice) -> list[Backend]:
    """In the order in which they are tried."""
    kinds: dict[str, list[Backend]] = {
        "native": _native_backends(),
        "docker": [Docker()],
        "process": [PlainProcess()],
    }
    return [backend for kind in kinds if choice in (kind, "auto") for backend in kinds[kind]]


class Sandbox:
    def __init__(self, module: str, folder: Path) -> None:
        """`module` is the helper that runs inside."""
        self._module = module
        self._folder = folder
        self._sessions: dict[str, Session] = {}
        self._closing: list[Session] = []
        self._failures: dict[str, tuple[float, str]] = {}
        remove_abandoned(folder)

    async def session(
        self, chat: str, settings: SandboxSettings, after: int | None = None
    ) -> Session:
        """The chat's Python if its last call was `after`, and otherwise a new one.

        So variables never cross from one branch of a chat to another.
        """
        kept = self._sessions.get(chat)
        if kept and kept.alive and (kept.cell.limits, kept.last_call) == (settings, after):
            self._sessions[chat] = self._sessions.pop(chat)  # the most recently used come last
            return kept
        self.forget(chat)
        session = await self._start(settings)
        idle = [other for other in self._sessions if not self._sessions[other].busy]
        for other in idle[: 1 - MOST_KEPT]:
            self.forget(other)
        self._sessions[chat] = session
        return session

    async def check(self, settings: SandboxSettings) -> Health:
        """Run the self-test afresh, on the backends that `settings` choose."""
        self._failures.clear()
        try:
            session = await self._start(settings)
        except DeskhandError as error:
            return Health(None, False, str(error))
        self._end(session)
        backend = session.backend
        if backend.isolates:
            found = "it ran code, and could neither read a test file nor reach the network"
            return Health(backend.name, True, f"Isolated by {backend.name}: {found}.")
        detail = "This is not isolation: code can reach your files and the network, so each call "
        return Health(backend.name, False, f"{detail}needs your approval. {self._why()}".strip())

    def forget(self, chat: str) -> None:
        if session := self._sessions.pop(chat, None):
            self._end(session)

    def close(self) -> None:
        for chat in list(self._sessions):
            self.forget(chat)
        for session in self._closing:
            session.wait_until_gone()

    async def _start(self, settings: SandboxSettings) -> Session:
        backends = backends_for(settings.backend)
        for backend in backends:
            failed_at = self._failures.get(backend.name, (-RETRY_SECONDS, ""))[0]
            if backend is not backends[-1] and time.monotonic() - failed_at < RETRY_SECONDS:
                continue
            try:
                return await self._tested(backend, settings)
            except (DeskhandError, OSError) as error:
                self._failures[backend.name] = time.monotonic(), _cause(error)
        raise DeskhandError(
            f"Python can't run with the sandbox set to {settings.backend}. "
            f"{self._why([backend.name for backend in backends])} "
            "Mend that, or choose another sandbox in the settings.",
            "no_sandbox",
        )

    async def _tested(self, backend: Backend, settings: SandboxSettings) -> Session:
        session = Session(self._module, backend, Cell.create(self._folder, settings))
        try:
            await self_test(session)
        except BaseException:
            self._end(session)
            raise
        return session

    def _end(self, session: Session) -> None:
        session.end()
        self._closing = [*(one for one in self._closing if one.cell.folder.exists()), session]

    def _why(self, names: list[str] | None = None) -> str:
        failed = [name for name in self._failures if names is None or name in names]
        return " ".join(f"{name} failed: {self._failures[name][1]}." for name in failed)


def _native_backends() -> list[Backend]:
    if sys.platform == "win32":
        from agent_core.sandbox.appcontainer import AppContainer

        return [AppContainer()]
    if sys.platform == "darwin":
        from agent_core.sandbox.seatbelt import Seatbelt

        return [Seatbelt()]
    from agent_core.sandbox.linux import Bubblewrap, Landlock

    return [Bubblewrap(), Landlock()]


def _cause(error: Exception) -> str:
    """A launcher's own last words, less the advice to read its help."""
    said = getattr(error, "details", {}).get("stderr", "").splitlines()
    lines = [line for line in said if line.strip() and "--help" not in line]
    return (lines[-1] if lines else explain(error)).rstrip(".")
