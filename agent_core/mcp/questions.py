"""The helper's way to ask the app: a question goes out as progress, and `reply` answers it."""

import asyncio
import itertools
from typing import Any

from agent_core.errors import DeskhandError
from agent_core.workers.child import report

_numbers = itertools.count()
_open: dict[int, asyncio.Future[Any]] = {}


async def ask(topic: str, **about: Any) -> Any:
    """It reaches whoever made the call that this task serves."""
    number = next(_numbers)
    _open[number] = asyncio.get_running_loop().create_future()
    try:
        report(question={"number": number, "topic": topic, "about": about})
        return await _open[number]
    finally:
        del _open[number]


async def reply(number: int, value: Any = None, error: str | None = None) -> None:
    if (waiting := _open.get(number)) and not waiting.done():
        if error:
            waiting.set_exception(DeskhandError(error))
        else:
            waiting.set_result(value)
