"""Running a cited piece of Python again, apart from its chat and with no model."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from agent_core.config.settings import Grant
from agent_core.errors import DeskhandError
from agent_core.events import Event, PythonRan, RunStarted, ToolStarted
from agent_core.runtime.services import Services
from agent_core.safety.approvals import Approvals
from agent_core.safety.path_gate import PathGate
from agent_core.safety.scratch import unused_path
from agent_core.sandbox.inputs import Inputs
from agent_core.sandbox.output import both_ends, is_abridgement
from agent_core.storage.chats import new_id
from agent_core.storage.run_log import RunLog
from agent_core.tools.python import DEFAULT_SECONDS, LONGEST_SECONDS, inputs_for
from agent_core.viewing.python_calls import calls_up_to
from agent_core.workers.worker import OnProgress


class Replay(NamedTuple):
    printed: str
    same: bool
    notes: list[str]


async def replay(
    services: Services,
    ran: PythonRan,
    events: Sequence[Event],
    on_progress: OnProgress,
    *,
    unisolated: bool = False,
) -> Replay:
    """In a new Python, on the files as they are now. Whatever it saves is thrown away."""
    calls, name = calls_up_to(ran, events), f"replay-{new_id()}"
    asked = {e.span: e.arguments.get("timeout") for e in events if isinstance(e, ToolStarted)}
    session = await services.sandbox.session(name, services.settings.load().sandbox)
    try:
        if not session.backend.isolates:
            _require_consent(services, ran.chat, unisolated)
        inputs = _inputs(services, ran)
        with TemporaryDirectory(dir=services.profile.cache, prefix="replay-") as folder:
            for number, call in enumerate(calls, 1):
                on_progress(label=f"Running step {number} of {len(calls)}")
                seconds = min(float(asked.get(call.span) or DEFAULT_SECONDS), LONGEST_SECONDS)
                place_for = partial(unused_path, Path(folder))
                outcome = await session.run(call.code, inputs, seconds, place_for)
                if outcome.stopped:
                    raise DeskhandError(f"Python was ended because it {outcome.stopped}.")
    finally:
        services.sandbox.forget(name)
    printed = outcome.printed.rstrip()
    return Replay(both_ends(printed), is_abridgement(ran.printed, printed), outcome.notes)


def _require_consent(services: Services, chat: str, given: bool) -> None:
    if services.chats.get(chat).local_only:
        raise DeskhandError(
            "This chat is kept on this computer, and Python has no sandbox here to keep it off the "
            "network. Check the sandbox in the settings."
        )
    if not given:
        problem = "Python has no sandbox here, so this code could reach your files and the network."
        raise DeskhandError(problem, "unisolated")


def _inputs(services: Services, ran: PythonRan) -> Inputs:
    """Only what the code was given before, and none of it that is now closed to tools."""
    log = RunLog(services.chats, ran.chat, after=ran.seq)
    calls = log.of_type(PythonRan)
    brought = [Grant(kind="read", target=file) for call in calls for file in call.files]
    approvals = Approvals(log, services.settings, brought, interactive=False)
    attached = [Path(file) for started in log.of_type(RunStarted) for file in started.files]
    return inputs_for(PathGate(services.profile, approvals, attached, ran.chat), [], calls, [])
