"""The front ends' only door to the core."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from agent_core.agents.base import BaseAgent
from agent_core.agents.catalog import Catalog
from agent_core.commands import Answer, RunSpec, Send
from agent_core.config.models import ModelSpec
from agent_core.config.profile import Profile
from agent_core.documents.blocks import Facts
from agent_core.errors import DeskhandError
from agent_core.events import ChangesUndone, Event, PythonRan
from agent_core.extraction.tables import ExtractedTables
from agent_core.models.addons import Addons
from agent_core.models.embedded.manager import OnNotice
from agent_core.models.gateway import Endpoint
from agent_core.models.listing import Listing
from agent_core.models.probe import Probe, probe
from agent_core.projects.runner import JobRunner
from agent_core.projects.scheduler import Scheduler
from agent_core.projects.skills import Skill, find_skills
from agent_core.results import RunResult
from agent_core.runtime.read_ahead import read_ahead
from agent_core.runtime.replay import Replay, replay
from agent_core.runtime.run import QUIT, Run
from agent_core.runtime.services import Services
from agent_core.runtime.skill_draft import SkillDraft, draft_skill
from agent_core.runtime.telemetry import report_run, send_spans
from agent_core.safety.scratch import unused_path
from agent_core.sandbox.sandbox import Health
from agent_core.storage.branches import Branch, branch_in_view, switch_branch
from agent_core.storage.chats import Chat, Listener
from agent_core.storage.ownership import Ownership
from agent_core.storage.search import Hit, search
from agent_core.transfer.jobs import Transfers
from agent_core.viewing.viewer import Viewer
from agent_core.workers.worker import OnProgress, Worker, call_once

BACKGROUND_SECONDS = 30


class Runtime:
    """Use it with `async with`, on one thread: that thread owns the database."""

    def __init__(
        self,
        profile: Profile | None = None,
        *,
        litellm: Worker | None = None,
        on_notice: Callable[[str], object] | None = None,
    ) -> None:
        """`on_notice` hears what the user must know outside any chat. Otherwise it is logged."""
        self._services = Services(profile or Profile.current(), litellm)
        if on_notice:
            self._services.changes.on_notice = on_notice
        self.settings = self._services.settings
        self.keys = self._services.keys
        self.chats = self._services.chats
        self.profile = self._services.profile
        self.drafts = self._services.drafts
        self.trash = self._services.trash
        self.memory = self._services.memory
        self.projects = self._services.projects
        self.ledger = self._services.ledger
        self.mcp = self._services.mcp
        self.embedded_models = self._services.gateway.embedded
        self.addons = Addons(self._services.profile.models)
        self.transfers = Transfers(self._services.profile, self.keys)
        self.viewer = Viewer(self._services.library)
        self.queries = self._services.queries
        self.extractions = ExtractedTables(self._services.cells)
        locks = self._services.profile.locks
        self._ownership = Ownership(self.chats, locks, self._services.changes.catch_up)
        self.jobs = self._services.jobs
        self.job_runner = JobRunner(self.jobs, self.chats, locks, self.send, self.cancel)
        self.scheduler = Scheduler(self.jobs, self.job_runner)
        """It starts nothing until a front end has it `serve`."""
        self._runs: dict[str, Run] = {}
        self._background: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._ownership.recover()
        await asyncio.to_thread(self.keys.conceal_stored)
        with suppress(DeskhandError, OSError):  # a full disk must not keep old chats from opening
            self._services.clear_leftovers()
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.interrupt()
        await self.scheduler.stop()
        await asyncio.gather(*(run.wait() for run in self._runs.values()))
        await self.settle(seconds=0)
        await self._services.mcp.close()
        with suppress(DeskhandError):
            self._services.trash.empty()
        self.viewer.close()
        self._services.close()

    def subscribe(self, listener: Listener, *, children: bool = False) -> Callable[[], None]:
        """Hear each event of this process's runs, once it is stored. Returns the way to stop.

        With `children`, it hears those of child runs instead.
        """
        return self.chats.subscribe(listener, children=children)

    def new_chat(self, *, local_only: bool = False, incognito: bool = False) -> Chat:
        if incognito:
            return self._services.trash.new_incognito_chat(local_only=local_only)
        return self.chats.create(local_only=local_only)

    def recover(self) -> None:
        """Close the runs of processes that have crashed."""
        self._ownership.recover()

    def history(self, chat: str) -> list[Event]:
        return self.branch(chat).events

    def branch(self, chat: str, through: int | None = None) -> Branch:
        """The branch in view. If the event `through` is on another, that one comes into view."""
        self._ownership.recover()
        branch = branch_in_view(self.chats, chat)
        if through is None or any(event.seq == through for event in branch.events):
            return branch
        with self._ownership.own(chat):
            switch_branch(self.chats, chat, through)
        return branch_in_view(self.chats, chat)

    def search(self, query: str, limit: int = 50) -> list[Hit]:
        return search(self._services.database, query, limit)

    async def send(self, command: Send, agent: BaseAgent | None = None) -> RunResult:
        """Run one turn to its end. This raises only if the turn could not begin."""
        with self._ownership.own(command.chat):
            run = self._runs[command.chat] = Run.in_chat(self._services, command, agent)
            try:
                result = await run.execute()
            finally:
                del self._runs[command.chat]
        afterwards = asyncio.create_task(self._follow_up(run, result))
        self._background.add(afterwards)
        afterwards.add_done_callback(self._background.discard)
        return result

    async def _follow_up(self, run: Run, result: RunResult) -> None:
        if result.status not in ("failed", "cancelled"):
            await run.reflect()
        await report_run(self._services, run.log)

    async def settle(self, seconds: float = BACKGROUND_SECONDS) -> None:
        """Give titles and memories this long to be written, and then give them up."""
        with suppress(TimeoutError):
            await asyncio.wait_for(
                asyncio.gather(*self._background, return_exceptions=True), seconds
            )

    def answer(self, answer: Answer) -> None:
        for run in self._runs.values():
            run.answer(answer)

    async def steer(self, chat: str, text: str) -> bool:
        """Give `text` to the chat's run at its next step. False if the run ends before one."""
        await asyncio.sleep(0)  # a run may only just have been sent
        return chat in self._runs and await self._runs[chat].steering.offer(text)

    async def interject(self, command: Send) -> bool:
        """Steer the chat's run with the text, or send it if that run ends first.

        False if the run was stopped or failed, so that the text is for the user to reconsider.
        """
        while command.chat in self._runs:
            log = self._runs[command.chat].log
            if await self.steer(command.chat, command.text):
                return True
            if RunResult.of(log.own_events).status in ("cancelled", "failed"):
                return False
        await self.send(command)
        return True

    def cancel(self, chat: str) -> None:
        if chat in self._runs:
            self._runs[chat].stop()

    def interrupt(self) -> None:
        """Stop every run, because the app is closing."""
        for run in self._runs.values():
            run.stop(QUIT)

    async def undo(self, chat: str, run: str | None = None) -> ChangesUndone:
        """Take back the file changes of `run`, or of the chat's last run that made any."""
        with self._ownership.own(chat):
            return await self._services.changes.undo(chat, run)

    def runs_to_undo(self, chat: str) -> list[str]:
        """Those whose file changes still stand, oldest first."""
        return self._services.changes.runs(chat, undone=False)

    async def replay(
        self,
        ran: PythonRan,
        events: Sequence[Event],
        on_progress: OnProgress,
        *,
        unisolated: bool = False,
    ) -> Replay:
        return await replay(self._services, ran, events, on_progress, unisolated=unisolated)

    async def check_collector(self, collector: str) -> None:
        await send_spans(self._services, collector, [])

    async def warm_up(self) -> None:
        """Start the helper that calls models, which takes seconds."""
        await self._services.gateway.warm_up()

    async def read_ahead(self, spec: RunSpec) -> None:
        """If a built-in model is to answer a new chat, have it start. Cancel this on sending."""
        await read_ahead(self._services, spec)

    async def ollama_models(self) -> list[str]:
        listing = await self.list_models(ModelSpec(model="ollama/"))
        return [model.name for model in listing.models]

    async def list_models(self, server: ModelSpec) -> Listing:
        """What is on offer at the provider and address of `server`."""
        return await self._services.gateway.list_models(server)

    async def prepare_model(
        self, spec: ModelSpec, on_progress: OnProgress, on_notice: OnNotice
    ) -> Endpoint:
        """Find its key, or download and start it if it is embedded."""
        return await self._services.gateway.connect(spec, on_progress, on_notice)

    async def agents(self) -> Catalog:
        """Every agent that can be named, and what is wrong with the rest."""
        return await asyncio.to_thread(lambda: Catalog(self._services.profile).check())

    async def skills(self, project: str | None = None) -> list[Skill]:
        """The broken ones too."""
        own = self.projects.get(project) if project else None
        return await asyncio.to_thread(find_skills, self.profile, own)

    async def draft_skill(self, chat: str) -> SkillDraft:
        return await draft_skill(self._services, chat)

    async def check_sandbox(self) -> Health:
        """The self-test, on the backends that the settings choose."""
        return await self._services.sandbox.check(self.settings.load().sandbox)

    async def preview(
        self, path: Path, on_progress: OnProgress, encoding: str | None = None
    ) -> Facts:
        """Read a file ahead of the question. An `encoding` holds for its later readings too."""
        if path.is_dir():
            return Facts("folder", "Folder")
        library = self._services.library
        if encoding:
            library.choose(path, encoding=encoding)
        return (await library.open(path, on_progress=on_progress)).facts

    async def keep_pasted(self, name: str, content: Callable[[], bytes]) -> Path:
        """Give pasted content a file, so that it can be attached. `content` runs in a thread."""
        path = unused_path(self._services.profile.pasted, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        await asyncio.to_thread(lambda: path.write_bytes(content()))
        return path

    async def dictate(
        self, sound: str, layout: dict[str, int | str], on_progress: OnProgress
    ) -> str:
        """Transcribe on this computer. The helper ends with the call, since it is large."""
        model, models = self.settings.load().speech_model, str(self._services.profile.models)
        given = {"sound": sound, "layout": layout, "model": model, "models": models}
        helper = "agent_core.documents.dictation"
        return str(await call_once(helper, "transcribe", on_progress, **given))

    async def typeset(self, tex: str, display: bool) -> str | None:
        drawing: str | None = await self._services.typesetter.call(
            "typeset", tex=tex, display=display
        )
        return drawing

    async def check_model(
        self, spec: ModelSpec, on_progress: OnProgress, on_notice: OnNotice
    ) -> Probe:
        """The connection test. It downloads an embedded model that is not here yet."""
        endpoint = await self.prepare_model(spec, on_progress, on_notice)
        return await probe(self._services.gateway, endpoint)
