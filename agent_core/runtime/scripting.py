"""Making and running agents from a script. Each run is a chat in the user's profile."""

import asyncio
import os
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, Unpack

from agent_core.agents.base import BaseAgent
from agent_core.agents.catalog import Catalog
from agent_core.agents.scripts import ScriptOptions, provide_script_runner
from agent_core.commands import RunOptions, Send
from agent_core.config.definition import AgentDefinition
from agent_core.config.layers import misspellings
from agent_core.config.models import TIERS, Tiers
from agent_core.config.named_models import tiers_named
from agent_core.config.profile import Profile
from agent_core.config.settings import Grant
from agent_core.errors import DeskhandError
from agent_core.models.gateway import litellm_worker
from agent_core.results import RunResult
from agent_core.runtime.runtime import Runtime
from agent_core.safety.mcp_gate import TRUSTED
from agent_core.safety.web_gate import SEARCH_GRANT

# It takes seconds to start, so a script's runs share one. It ends when the script does.
_shared_litellm = cache(litellm_worker)


class AgentFactory:
    @staticmethod
    async def create(definition: AgentDefinition | str, task: str) -> BaseAgent:
        """An agent that is ready to `execute`, from a definition or the name of one."""
        return _create(definition, task)

    @staticmethod
    def definitions() -> list[AgentDefinition]:
        """The supplied agents, and those in the profile that can be used."""
        entries = Catalog(Profile.current()).check().entries.values()
        return [entry.definition.model_copy(deep=True) for entry in entries]


def ask(
    question: str, agent: AgentDefinition | str | None = None, **options: Unpack[ScriptOptions]
) -> RunResult:
    """Run one turn and wait for it. A run that fails is a result too: check its `status`."""
    work = _create(agent, question).execute(**options)
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(work)
    with ThreadPoolExecutor(1) as thread:  # as in a notebook, whose own loop is running
        return thread.submit(asyncio.run, work).result()


async def _run_agent(agent: BaseAgent, options: ScriptOptions) -> RunResult:
    result = None
    try:
        async with Runtime(litellm=_shared_litellm()) as runtime:
            files = _existing(options.get("files", ()))
            run_options = _run_options(options, runtime.settings.load().tiers)
            chat = options.get("chat") or runtime.new_chat().id
            command = Send(chat=chat, text=agent.task, files=files, options=run_options)
            result = await runtime.send(command, agent)
            await runtime.settle()
            return result
    except Exception:
        if result is None:  # the run never began, and someone may be waiting for its chunks
            agent.streaming_generator._end()
        raise


provide_script_runner(_run_agent)


def _create(agent: AgentDefinition | str | None, task: str) -> BaseAgent:
    if isinstance(agent, AgentDefinition):
        for place, text in misspellings(agent):
            warnings.warn(f"{'.'.join(map(str, place))}: {text}", stacklevel=3)
    catalog = Catalog(Profile.current())
    built = catalog.build(agent, task)
    for warning in () if isinstance(agent, AgentDefinition) else catalog.warnings_about(built.name):
        warnings.warn(warning, stacklevel=3)
    return built


def _run_options(options: ScriptOptions, saved: Tiers) -> RunOptions:
    if unknown := options.keys() - ScriptOptions.__annotations__.keys():
        known = ", ".join(ScriptOptions.__annotations__)
        raise TypeError(f"There is no option {', '.join(sorted(unknown))}. Use {known}.")
    targets = {
        "read": _existing(options.get("allow_read", ())),
        "write": _existing(options.get("allow_write", ())),
        "host": _several(options.get("allow_host", ())),
        TRUSTED: _several(options.get("allow_mcp", ())),
    }
    grants = [Grant(kind=kind, target=one) for kind, all_ in targets.items() for one in all_]
    names = dict.fromkeys(TIERS, options.get("model"))
    return RunOptions(
        tiers=tiers_named(names, options.get("api_base"), saved),
        grants=(*grants, *([SEARCH_GRANT] if options.get("allow_search") else [])),
        execution={"exact": options["exact"]} if "exact" in options else {},
        memory=options.get("memory", True),
        local_only=options.get("local_only", False),
    )


def _existing(given: Any) -> tuple[str, ...]:
    paths = tuple(os.path.abspath(os.path.expanduser(path)) for path in _several(given))
    for path in paths:
        if not os.path.exists(path):
            raise DeskhandError(f"{path} does not exist. Check the path.", "usage")
    return paths


def _several(given: Iterable[Any] | os.PathLike[str]) -> tuple[str, ...]:
    items: Iterable[Any] = [given] if isinstance(given, str | os.PathLike) else given
    return tuple(os.fspath(item) for item in items)
