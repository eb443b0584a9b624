"""Deskhand's agents as contestants. A task is an incognito chat that sees only its own files."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

from agent_core.agents.catalog import Catalog
from agent_core.commands import Confinement, RunOptions, Send
from agent_core.config.layers import changed
from agent_core.config.models import ModelSpec
from agent_core.errors import DeskhandError, ErrorCode
from agent_core.evaluation.runner import digest
from agent_core.evaluation.solving import Contestant, Question, Solution
from agent_core.events import Event, RunFinished, ToolFinished, ToolStarted
from agent_core.models.history import clip
from agent_core.models.tiers import assign_tiers
from agent_core.results import total_usage
from agent_core.runtime import Runtime
from agent_core.tracing.files import write_trace

TRACES = "traces"
NOBODY_TO_ASK = {"exact": True, "max_clarifications": 0}


class OwnAgent:
    def __init__(
        self, runtime: Runtime, options: RunOptions, out: Path, closed: Sequence[Path]
    ) -> None:
        """`closed` are the places that hold the answers."""
        self._runtime = runtime
        self._out = out
        self._closed = tuple(map(str, closed))
        self._details: dict[str, dict[str, Any]] = {}
        execution = {**options.execution, **NOBODY_TO_ASK}
        memory = options.memory and "isolated"
        self._options = options.model_copy(update={"execution": execution, "memory": memory})

        settings, catalog = runtime.settings.load(), Catalog(runtime.profile)
        agent = catalog.build(options.agent, "")
        tiers = settings.tiers.overridden_by(options.tiers)
        specs = assign_tiers(tiers, options.tier or "strong", local_only=options.local_only)
        self.spec = specs[options.tier or "strong"]
        limits = changed(agent.config.execution, execution).model_dump(exclude_defaults=True)
        setup = {
            **{name: json.dumps(value) for name, value in limits.items()},
            **{f"{tier} model": _described(spec) for tier, spec in specs.items()},
            "agent": digest(
                agent.config.model_dump_json(exclude={"execution"}, exclude_defaults=True)
            ),
            "tools": digest(" ".join(tool.tool_name for tool in agent.toolkit)),
            "grants": json.dumps(sorted(f"{one.kind} {one.target}" for one in options.grants)),
            "local only": json.dumps(options.local_only),
        }
        self.contestant = Contestant(
            self.spec.model, self._solve, agent.name, setup, self._row_details, self.spec.is_local
        )

    async def _solve(self, model: str, question: Question) -> Solution:
        runtime, options = self._runtime, self._options
        cap = {} if question.max_cost is None else {"max_cost": question.max_cost}
        home = str(question.home) if question.home else None
        own = {
            "confinement": Confinement(home=home, closed=self._closed),
            "execution": {**options.execution, **cap},
            "local_only": options.local_only or question.local_only,
        }
        chat, files = runtime.new_chat(incognito=True).id, tuple(map(str, question.files))
        command = Send(
            chat=chat, text=str(question), files=files, options=options.model_copy(update=own)
        )
        try:
            result = await runtime.send(command)
        finally:
            events = runtime.chats.events(chat, passing=False, child=None)
            self._keep(question.task_id, events)
            runtime.chats.delete(chat)
        code = next(e.error_code for e in reversed(events) if isinstance(e, RunFinished))
        reason = result.unsolvable_reason
        if code == "over_budget" or (result.status in ("failed", "cancelled") and not reason):
            raise DeskhandError(result.error or "It was stopped.", cast(ErrorCode, code or "error"))
        answer = "" if reason else result.answer
        return Solution(final_answer=answer, is_solvable=not reason, unsolvable_reason=reason)

    def _keep(self, task_id: str, events: list[Event]) -> None:
        """A trace is named for its chat too, so that a second attempt leaves the first's alone."""
        if events:
            name = f"{TRACES}/{file_stem(task_id)}-{events[0].chat}.jsonl"
            write_trace(self._out / name, events, self._runtime.keys.redact)
            self._details[task_id] = {
                "trace": name,
                "cost_usd": total_usage(events).cost_usd,
                "reasoning_trace": _steps(events),
            }

    def _row_details(self, task_id: str) -> dict[str, Any]:
        return self._details.pop(task_id, {})


def file_stem(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9.]+", "-", text).strip("-.")[:60] or "task"


def _described(spec: ModelSpec) -> str:
    """The port is left out: a local server is often given a new one."""
    facts = spec.model_dump(include={"native_tools", "vision", "context_window"}, exclude_none=True)
    return " ".join(
        map(str, filter(None, [spec.model, urlsplit(spec.api_base or "").hostname, facts]))
    )


def _steps(events: list[Event]) -> str:
    lines = []
    for event in events:
        if isinstance(event, ToolStarted):
            lines.append(
                clip(f"{event.name} {json.dumps(event.arguments, ensure_ascii=False)}", 600)
            )
        elif isinstance(event, ToolFinished):
            lines.append(f"-> {clip(event.output, 300)}")
        elif isinstance(event, RunFinished):
            lines.append(f"Answer: {event.answer or event.error}")
    return "\n".join(lines)
