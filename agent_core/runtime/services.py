"""The long-lived parts that all runs share, and their wiring."""

import asyncio
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from agent_core.changes.history import ChangeHistory
from agent_core.config.keys import KeyStore
from agent_core.config.network import KEYED_SEARCH
from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from agent_core.documents.document import CONTENT_DIGITS
from agent_core.documents.finding import Finder
from agent_core.documents.library import Library
from agent_core.errors import DeskhandError, explain
from agent_core.extraction.cells import CellStore
from agent_core.mcp.servers import MCPServers
from agent_core.models.addons import MEANING, Addons
from agent_core.models.budget import DailyBudget
from agent_core.models.embedded.manager import EmbeddedModels
from agent_core.models.gateway import Gateway, litellm_worker
from agent_core.models.vision import Breaker
from agent_core.projects.jobs import Jobs
from agent_core.projects.store import Projects
from agent_core.queries.results import QueryResults
from agent_core.safety.network import NetworkPolicy
from agent_core.safety.scratch import remove_pasted
from agent_core.sandbox.sandbox import Sandbox
from agent_core.storage.chats import ChatStore
from agent_core.storage.database import Database
from agent_core.storage.drafts import Drafts
from agent_core.storage.memory import MemoryStore
from agent_core.storage.spending import Ledger
from agent_core.storage.trash import Trash
from agent_core.tools.scope import ToolServices
from agent_core.web.helpers import WebHelpers
from agent_core.workers.worker import Worker, WorkerPool

NOTEBOOK = "agent_core.sandbox.notebook.helper"


class Services:
    """Cheap to make: helper processes start when they are first needed."""

    def __init__(self, profile: Profile, litellm: Worker | None = None) -> None:
        """A `litellm` worker that is passed in stays the caller's to close."""
        try:
            profile.create()
        except OSError as error:
            raise DeskhandError(f"The profile can't be made. {explain(error)}") from error
        self.profile = profile
        self.settings = SettingsFile(profile)
        self.keys = KeyStore(self.settings)
        self.database = Database(profile.database)
        self.chats = ChatStore(self.database, self.keys.redact)
        self.memory = MemoryStore(self.database, self.keys.redact)
        self.projects = Projects(self.database, self.keys.redact)
        self.jobs = Jobs(self.database, self.keys.redact)
        self.drafts = Drafts(self.database, self.keys.redact)
        self.ledger = Ledger(self.database)

        self._cleanup = ExitStack()
        self._cleanup.callback(self.database.close)
        if litellm is None:
            litellm = litellm_worker()
            self._cleanup.callback(litellm.close)

        embedded = EmbeddedModels(profile.models)
        self._cleanup.callback(embedded.close)
        self.gateway = Gateway(self.keys, embedded, litellm, self.network_policy)

        self.library = Library(profile, self.keys)
        self._cleanup.callback(self.library.close)
        self.trash = Trash(
            self.database,
            self.chats,
            profile.locks,
            self.library.forget,
            partial(remove_pasted, profile),
        )
        self.chats.on_delete.append(lambda _: self.library.forget_searches())
        meaning = partial(Addons(profile.models).installed, MEANING)
        self.finder = Finder(self.library.search_index.parent, meaning)
        self._cleanup.callback(self.finder.close)
        self.cells = CellStore(self.library.folder)
        self.vision = Breaker()

        self.walkers = WorkerPool("agent_core.tools.files_helper", size=2)
        self._cleanup.callback(self.walkers.close)

        self.office = WorkerPool("agent_core.office.helper", size=1)
        self._cleanup.callback(self.office.close)

        self.typesetter = WorkerPool("agent_core.typesetting", size=1)
        self._cleanup.callback(self.typesetter.close)

        self.web = WebHelpers()
        self._cleanup.callback(self.web.close)

        self.mcp = MCPServers(self.settings, self.keys, self.network_policy, profile.locks)

        self.changes = ChangeHistory(profile, self.chats)
        self.sandbox = Sandbox(NOTEBOOK, profile.cache / "sandbox")
        self._cleanup.callback(self.sandbox.close)
        query_sandbox = Sandbox(NOTEBOOK, profile.cache / "sandbox")
        self._cleanup.callback(query_sandbox.close)
        self.chats.on_delete.append(self.forget_sandboxes)
        self.queries = QueryResults(self.library.scratch)
        self._cleanup.callback(self.queries.close)

        self.daily_budget = DailyBudget(self.ledger.today)
        self.for_tools = ToolServices(
            profile=profile,
            library=self.library,
            finder=self.finder,
            cells=self.cells,
            walkers=self.walkers,
            office=self.office,
            web=self.web,
            sandbox=self.sandbox,
            query_sandbox=query_sandbox,
            vision=self.vision,
            jobs=self.jobs,
            mcp_connection=self.mcp.connection,
            search_key=lambda name: self.keys.get(name) if name in KEYED_SEARCH else None,
            redact=self.keys.redact,
        )

    async def network_policy(self) -> NetworkPolicy:
        return await asyncio.to_thread(NetworkPolicy.of, self.settings.load().network, self.keys)

    def forget_sandboxes(self, name: str) -> None:
        self.sandbox.forget(name)
        self.for_tools.query_sandbox.forget(name)

    def clear_leftovers(self) -> None:
        self.changes.clear_leftovers()
        self.trash.empty_leftovers()
        readings = _by_age(self.library.folder, "*.sqlite")
        self.trash.release_unused("document", {p.name[:CONTENT_DIGITS]: at for at, p in readings})
        self.trash.release_unused("file", {str(p): at for at, p in _by_age(self.profile.pasted)})

    def close(self) -> None:
        self._cleanup.close()


def _by_age(folder: Path, pattern: str = "*") -> list[tuple[float, Path]]:
    return sorted((path.stat().st_mtime, path) for path in folder.glob(pattern))
