"""Which earlier code a piece of Python builds on."""

from collections.abc import Sequence

from agent_core.events import Event, PythonRan, ToolFinished
from agent_core.tools.python import LOST


def calls_up_to(ran: PythonRan, events: Sequence[Event]) -> list[PythonRan]:
    """`ran`, after the calls whose variables it could use."""
    calls = [e for e in events if isinstance(e, PythonRan) and e.seq <= ran.seq]
    afresh = {e.span for e in events if isinstance(e, ToolFinished) and LOST in e.output}
    return calls[max((n for n, call in enumerate(calls) if call.span in afresh), default=0) :]
