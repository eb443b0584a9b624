"""What `agent.execute` needs: a script's options, and a runtime to run in."""

from collections.abc import Awaitable, Callable, Iterable
from os import PathLike
from typing import Any, TypedDict

from agent_core.results import RunResult

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


class ScriptOptions(TypedDict, total=False):
    """The names follow the options of `deskhand ask`."""

    files: Paths
    chat: str
    model: str
    api_base: str
    allow_read: Paths
    allow_write: Paths
    allow_host: str | Iterable[str]
    allow_mcp: str | Iterable[str]
    allow_search: bool
    local_only: bool
    memory: bool
    exact: bool


ScriptRunner = Callable[[Any, ScriptOptions], Awaitable[RunResult]]
"""Runs an agent's task. The runtime builds on agents, so it supplies this and is not imported."""

_runners: list[ScriptRunner] = []


def provide_script_runner(runner: ScriptRunner) -> None:
    _runners.append(runner)


def script_runner() -> ScriptRunner:
    if not _runners:
        raise RuntimeError("Import the agent's class from agent_core, which sets up the runtime.")
    return _runners[-1]
