"""The front ends' only door to the core."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from agent_core.agents.turn import Turn
from agent_core.commands import Answer, Send
from agent_core.config.models import ModelSpec
from agent_core.config.profile import Profile
from agent_core.documents.blocks import Facts
from agent_core.errors import DeskhandError
from agent_core.events import ChangesUndone, Event, RunFinished
from agent_core.models.embedded.manager import OnNotice
from agent_core.models.probe import Probe, probe
from agent_core.results import RunResult
from agent_core.safety.sandbox.sandbox import Health
from agent_core.storage.chats import Chat, Listener, branch_to
from agent_core.storage.ownership import Ownership
from agent_core.tools.services import Services
from agent_core.workers.worker import OnProgress, Worker

# An incognito chat is deleted on quitting. One that a crash left behind goes after this long.
INCOGNITO_SECONDS = 24 * 3600
BACKGROUND_SECONDS = 30


class Runtime:
    """Use it with `async with`, on one thread: that thread owns the database."""

    def __init__(self, profile: Profile | None = None, *, litellm: Worker | None = None) -> None:
        self.services = Services(profile or Profile.current(), litellm)
        self.settings = self.services.settings
        self.keys = self.services.keys
        self.chats = self.services.chats
        locks = self.services.profile.data / "locks"
        self._ownership = Ownership(self.chats, locks, self.services.changes.catch_up)
        self._turns: dict[str, tuple[Turn, asyncio.Task[RunFinished]]] = {}
        self._background: set[asyncio.Task[None]] = set()
        self._incognito: list[str] = []

    async def __aenter__(self) -> Self:
        self._ownership.recover()
        await asyncio.to_thread(self.keys.conceal_stored)
        with suppress(DeskhandError):  # a full disk must not keep old chats from opening
            self.chats.delete_incognito(before=time.time() - INCOGNITO_SECONDS)
        return self

    async def __aexit__(self, *exception: object) -> None:
        for chat in list(self._turns):
            self.cancel(chat)
        # Each run's sender began waiting before this, and so closes its log before this returns.
        await asyncio.gather(*(work for _, work in self._turns.values()), return_exceptions=True)
        await self.settle(seconds=0)
        with suppress(DeskhandError):
            for chat in self._incognito:
                self.chats.delete(chat)
        self.services.close()

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Hear each event of this process's runs, once it is stored. Returns the way to stop."""
        return self.chats.subscribe(listener)

    def new_chat(self, *, local_only: bool = False, incognito: bool = False) -> Chat:
        chat = self.chats.create(local_only=local_only, incognito=incognito)
        if incognito:
            self._incognito.append(chat.id)
        return chat

    def history(self, chat: str) -> list[Event]:
        """The branch in view, with what its runs did in the background or are streaming now."""
        self._ownership.recover()
        found = self.chats.get(chat)
        events = self.chats.events(chat, passing=False)
        branch = branch_to(found.head, events)
        closings = {event.seq: event.run for event in branch if isinstance(event, RunFinished)}
        afterwards = [e for e in events if e.parent and closings.get(e.parent) == e.run]
        live = self.chats.events(chat, after=found.head or 0) if found.open_run else []
        return sorted(
            {e.seq: e for e in [*branch, *afterwards, *live]}.values(), key=lambda e: e.seq
        )

    async def send(self, command: Send) -> RunResult:
        """Run one turn to its end. This raises only if the turn could not begin."""
        with self._ownership.own(command.chat):
            turn = Turn(self.services, command)
            work = asyncio.create_task(turn.work())
            self._turns[command.chat] = turn, work
            closing = RunFinished(status="cancelled")
            try:
                closing = await work
            except asyncio.CancelledError:
                if (caller := asyncio.current_task()) and caller.cancelling():
                    raise
            finally:
                del self._turns[command.chat]
                turn.log.close(closing)
        result = RunResult.of(turn.log.own_events)
        if result.status not in ("failed", "cancelled"):
            reflecting = asyncio.create_task(turn.reflect())
            self._background.add(reflecting)
            reflecting.add_done_callback(self._background.discard)
        return result

    async def settle(self, seconds: float = BACKGROUND_SECONDS) -> None:
        """Give titles and memories this long to be written, and then give them up."""
        with suppress(TimeoutError):
            await asyncio.wait_for(
                asyncio.gather(*self._background, return_exceptions=True), seconds
            )

    def answer(self, answer: Answer) -> None:
        for turn, _ in self._turns.values():
            turn.answer(answer)

    def cancel(self, chat: str) -> None:
        if chat in self._turns:
            self._turns[chat][1].cancel()

    async def undo(self, chat: str, run: str | None = None) -> ChangesUndone:
        """Take back the file changes of `run`, or of the chat's last run that made any."""
        with self._ownership.own(chat):
            return await self.services.changes.undo(chat, run)

    async def check_sandbox(self) -> Health:
        """The self-test, on the backends that the settings choose."""
        return await self.services.sandbox.check(self.settings.load().sandbox)

    async def preview(
        self, path: Path, on_progress: OnProgress, encoding: str | None = None
    ) -> Facts:
        """Read a file ahead of the question. An `encoding` holds for its later readings too."""
        if path.is_dir():
            return Facts("folder", "Folder")
        library = self.services.library
        if encoding:
            library.choose(path, encoding=encoding)
        return (await library.open(path, on_progress=on_progress)).facts

    async def keep_pasted(self, name: str, content: Callable[[], bytes]) -> Path:
        """Give pasted content a file, so that it can be attached. `content` runs in a thread."""
        path = self.services.profile.pasted / name
        while path.exists():
            path = path.with_stem(f"{path.stem}+")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        await asyncio.to_thread(lambda: path.write_bytes(content()))
        return path

    async def check_model(
        self, spec: ModelSpec, on_progress: OnProgress, on_notice: OnNotice
    ) -> Probe:
        """The connection test. It downloads an embedded model that is not here yet."""
        gateway = self.services.gateway
        return await probe(gateway, await gateway.connect(spec, on_progress, on_notice))
