"""All that a tool can reach. Keys, other chats and the settings file are not among it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agent_core.changes.journal import SharedJournal
from agent_core.commands import RunOptions, RunSpec
from agent_core.config.mcp import MCPServer
from agent_core.config.profile import Profile
from agent_core.config.settings import Settings
from agent_core.documents.finding import Finder
from agent_core.documents.library import Library
from agent_core.extraction.cells import CellStore
from agent_core.mcp.connection import Connection
from agent_core.models.client import ModelClient
from agent_core.models.vision import Breaker
from agent_core.projects.jobs import Jobs
from agent_core.projects.skills import Skill
from agent_core.projects.store import Project
from agent_core.results import RunResult
from agent_core.safety.approvals import Approvals
from agent_core.safety.path_gate import PathGate
from agent_core.safety.web_gate import WebGate
from agent_core.sandbox.sandbox import Sandbox
from agent_core.storage.memory import MemoryStore
from agent_core.storage.run_log import RunLog
from agent_core.tools.steering import Steering
from agent_core.web.helpers import WebHelpers
from agent_core.workers.worker import WorkerPool


@dataclass(frozen=True)
class ToolServices:
    """The long-lived parts that tools share."""

    profile: Profile
    library: Library
    finder: Finder
    cells: CellStore
    walkers: WorkerPool
    office: WorkerPool
    web: WebHelpers
    sandbox: Sandbox
    query_sandbox: Sandbox
    """Apart from Python's, so that no model's code has run where a query does."""
    vision: Breaker
    jobs: Jobs
    mcp_connection: Callable[[str, MCPServer, str | None], Connection]
    search_key: Callable[[str], str | None]
    """The key of a search service, and of nothing else. It blocks."""
    redact: Callable[[str], str]


@dataclass(frozen=True)
class RunScope:
    """The parts that serve one run."""

    services: ToolServices
    settings: Settings
    options: RunOptions
    log: RunLog
    models: ModelClient
    approvals: Approvals
    paths: PathGate
    web: WebGate
    journal: SharedJournal
    steering: Steering
    local_only: bool
    project: Project | None
    memory: MemoryStore | None
    run_child: Callable[[RunSpec], Awaitable[RunResult]]
    skills: tuple[Skill, ...] = ()


def session_name(log: RunLog) -> str:
    """Of its sandbox. A chat's variables last from run to run, and a child run has its own."""
    return log.run if log.parent else log.chat
