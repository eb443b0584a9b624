"""Opening a long trace, and scrolling a large sheet, in the real window. It needs a display."""

import json
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from agent_core import events
from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from agent_core.runtime.services import Services
from agent_core.storage.run_log import RunLog
from agent_core.tracing.files import write_trace
from benchmarks.harness import Figure, seconds, throwaway_profile
from benchmarks.readers import ROWS, workbook
from tests.support.provider import FakeProvider

EVENTS, STEPS_IN_A_RUN, ROUNDS = 10_000, 16, 5
_RESULT = "\n".join(f"[line={n}] The tenant shall give notice within {n} days." for n in range(20))


def measure() -> Iterator[Figure]:
    with throwaway_profile() as folder, FakeProvider() as provider:
        SettingsFile(Profile.current()).set_tier("strong", provider.spec())
        chat = _long_chat(trace := folder / "trace.jsonl")
        lines = trace.read_text(encoding="utf-8").splitlines()
        bare = 1000 * min(seconds(lambda: [json.loads(line) for line in lines]) for _ in range(3))
        traces = _medians("trace", chat, str(trace))
        sheets = _medians("sheet", str(workbook(folder, ROWS)))
    for key, name in (("shown", "of the chat in view"), ("file", "from an exported file")):
        detail = f"{traces[key] / bare:.1f} × parsing its JSON"
        yield Figure(
            f"a {EVENTS:,}-event trace opens, {name}", traces[key], "ms", 300, None, detail
        )
    yield Figure("searching it", traces["search"], "ms")
    yield Figure(f"a {ROWS:,}-row sheet opens at its last row", sheets["opened"], "ms")
    for key, name in (("wheel", "with the wheel"), ("drag", "from end to end")):
        detail = f"usually {sheets[f'{key} usual']:.0f} ms"
        yield Figure(f"longest frame while it scrolls {name}", sheets[key], "ms", 50, None, detail)


def _medians(*words: str) -> dict[str, float]:
    """Each round has a new process, so that nothing is warm but what the app itself warms."""
    command = [sys.executable, "-m", "benchmarks._viewer_probe", *words]
    rounds = [json.loads(subprocess.check_output(command)) for _ in range(ROUNDS)]
    return {key: statistics.median(one[key] for one in rounds) for key in rounds[0]}


def _long_chat(exported: Path) -> str:
    with closing(Services(Profile.current())) as services:
        chat = services.chats.create().id
        while len((log := RunLog(services.chats, chat)).events) < EVENTS:
            log.emit(events.RunStarted(text="When is notice due?"))
            base = None
            for step in range(STEPS_IN_A_RUN):
                base = _step(log, step, base)
            log.close(events.RunFinished(status="completed", answer="Within 30 days."))
        write_trace(exported, services.chats.events(chat), str)
    return chat


def _step(log: RunLog, step: int, base: int | None) -> int:
    call = {"call_id": f"call-{step}", "name": "read_file"}
    asked = {"role": "assistant", "content": "I will read on."}
    answered = {"role": "tool", "tool_call_id": call["call_id"], "content": _RESULT}
    request: dict[str, object] = {
        "tier": "strong",
        "model": "openai/gpt-4o",
        "purpose": "step",
        "base": base,
    }
    request |= {"kept": 2 * step, "messages": (asked, answered), "parameters": {}}
    with log.span():
        started = log.emit(events.ModelStarted.model_validate(request))
        usage = events.Usage(input_tokens=2000, output_tokens=40, cost_usd=0.004)
        log.emit(events.ModelFinished(message=asked, usage=usage))
    log.emit(events.MessageAdded(message=asked))
    with log.span():
        log.emit(events.ToolStarted.model_validate(call | {"arguments": {}, "label": "Read on"}))
        log.emit(events.ToolFinished.model_validate(call | {"status": "ok", "output": _RESULT}))
    return started.seq
