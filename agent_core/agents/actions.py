"""What happens around every tool call, whichever agent makes it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from itertools import groupby
from typing import Any, TypeVar

from agent_core.agents.calls import SpokenAnswer
from agent_core.agents.guards import Guards
from agent_core.errors import DeskhandError, StorageError, explain
from agent_core.events import ResultContent, ToolFinished, ToolStarted
from agent_core.steps import wording
from agent_core.storage.chats import new_id
from agent_core.tools.base import BaseTool
from agent_core.tools.change_step import share_cards
from agent_core.tools.context import AgentContext
from agent_core.tools.result import content_of
from agent_core.tools.run import FinalAnswerTool

T = TypeVar("T")
Action = Callable[[BaseTool], Awaitable[str]]


async def act(tool: BaseTool, action: Action, context: AgentContext, guards: Guards) -> str:
    """Run `action` with logging and guards, and turn its failure into an error result."""
    if isinstance(tool, SpokenAnswer):
        return await action(tool)
    call: dict[str, Any] = {"call_id": tool._call_id or f"call_{new_id()}", "name": tool.call_name}
    effects = tool.tool_effects
    with context.log.span():
        context.log.emit(_started(tool, call))
        try:
            guards.before(tool)
            if effects and effects.sends:
                context.web.require_open()
            result = await action(tool)
            output = result if isinstance(result, str) else str(result)
            guards.after(tool, output)
        except StorageError:
            raise
        except Exception as error:
            if not isinstance(error, DeskhandError | OSError):
                logging.getLogger(__name__).exception("The tool %s failed", tool.call_name)
            output = explain(error) + guards.failed(tool, error)
            code = error.code if isinstance(error, DeskhandError) else None
            failed = ToolFinished(**call, status="error", output=output, error_code=code)
            return context.log.emit(failed).output
        # The answer is in the call already, and need not be paid for twice.
        logged = "Delivered." if isinstance(tool, FinalAnswerTool) else output or "(no output)"
        content = content_of(output, effects.origin if effects else None)
        if content.origin == "model":
            content = ResultContent(origin="model", pictures=content.pictures)
        context.log.emit(ToolFinished(**call, status="ok", output=logged, content=content))
    return output


def _started(tool: BaseTool, call: dict[str, Any]) -> ToolStarted:
    verb, subject = tool.call_step
    return ToolStarted(
        **call,
        arguments=tool.call_arguments,
        label=wording(verb, subject, "done"),
        verb=verb,
        subject=subject,
        effects=tool.tool_effects,
        paths=tool.call_paths,
    )


async def run_calls(tools: Sequence[BaseTool], action: Action) -> None:
    """In the order given, except that neighbours which change nothing run side by side."""
    share_cards(tools)
    for read_only, group in groupby(tools, key=lambda tool: tool.read_only):
        if read_only:
            await together(action(tool) for tool in group)
        else:
            for tool in group:
                await action(tool)


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but a failure or a Stop ends all of the work before it is raised."""
    tasks = [asyncio.ensure_future(item) for item in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
