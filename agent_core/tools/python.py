"""Running a model's Python in the sandbox."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from agent_core.config.agent import AgentConfig
from agent_core.documents.excerpts import as_data
from agent_core.errors import DeskhandError
from agent_core.events import (
    Effects,
    FileUnreadable,
    PythonRan,
    TableOffered,
)
from agent_core.safety.path_gate import PathGate
from agent_core.safety.path_rules import real_path
from agent_core.safety.scratch import SCRATCH
from agent_core.sandbox.inputs import Inputs
from agent_core.sandbox.output import OUTPUT, both_ends
from agent_core.sandbox.session import Outcome, Session
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.context import AgentContext
from agent_core.tools.made_files import hand_over
from agent_core.tools.offered_tables import offer_extractions
from agent_core.tools.result import advice
from agent_core.tools.scope import session_name
from agent_core.tools.skills import holds_skill_scripts

DEFAULT_SECONDS, LONGEST_SECONDS = 60.0, 600.0
NAMES_LISTED = 20

NOT_ISOLATED = "Run this code without isolation: it can reach your files and the network"
LOST = "Python was restarted, so the variables of earlier calls are gone."


class RunPythonTool(BaseTool):
    """Run Python offline, with pandas, scipy, statsmodels, sklearn, matplotlib, openpyxl, docx,
    pptx. Variables last; the last expression prints. Attachments and scratch/ are here, read-only.
    load_table(name, sheet=None, table=None or "page=3") gives a DataFrame, load_text(name) text.
    Edit xlsx with open_workbook(name), as in openpyxl; write formulas as formula("=A1"). The user
    gets plots, and files saved in output/, recalculated."""

    tool_effects = Effects(reads=True, writes=True)

    code: str = Field(min_length=1)
    files: list[str] = Field([], description="Other paths to read; they appear by file name")
    timeout: float | None = Field(None, gt=0, description="Seconds; 60 by default")

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @property
    def call_step(self) -> Step:
        return "run", "Python"

    @property
    def call_paths(self) -> tuple[str, ...]:
        return tuple(self.files)

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        return await run_python(context, self.code, self.files, self.timeout or DEFAULT_SECONDS)


async def run_python(
    context: AgentContext, code: str, files: Sequence[str] = (), seconds: float = DEFAULT_SECONDS
) -> str:
    """Log a `PythonRan`, and return what the model is told, or raise it if the code failed."""
    earlier = context.log.of_type(PythonRan)
    brought = [await context.paths.readable(file) for file in files]
    session = await context.services.sandbox.session(
        session_name(context.log),
        context.scope.settings.sandbox,
        after=earlier[-1].seq if earlier else None,
    )
    await _require_consent(context, session, code)
    notes = [LOST] if earlier and session.last_call is None else []
    await offer_extractions(context)
    tables = {one.name: Path(one.result) for one in context.log.of_type(TableOffered)}
    inputs = inputs_for(context.paths, brought, earlier, notes)
    inputs = replace(inputs, sources={**tables, **inputs.sources})
    inputs.corrections.update(context.services.library.all_corrections())
    seconds = min(seconds, LONGEST_SECONDS)
    outcome = await session.run(code, inputs, seconds, context.paths.new_scratch_file)

    whole = outcome.printed.rstrip()
    printed = both_ends(whole, await context.reading_budget())
    ran = PythonRan(
        code=code,
        printed=printed,
        backend=session.backend.name,
        files=tuple(map(str, brought)),
        opened=tuple(str(path) for path, failure in outcome.opened.items() if not failure),
        guesses=tuple(outcome.guesses),
    )
    for path, failure in outcome.opened.items():
        if failure:
            context.log.emit(FileUnreadable(path=str(path), cause=failure))
    session.last_call = context.log.emit(ran).seq
    if printed != whole:
        (log := context.paths.new_scratch_file("printed.txt")).write_text(whole, encoding="utf-8")
        notes.append(f"That is the start and the end; see {context.paths.name_of(log)} for more.")
    notes += await hand_over(context, outcome.delivered)
    parts = [as_data(printed, "python")] if printed else []
    parts += [*notes, *outcome.notes]
    if outcome.error or outcome.stopped:
        raise DeskhandError("\n".join([_failure(outcome, session), *parts]), "python")
    return advice("\n".join(parts) or "It ran, and printed nothing.")  # `PythonRan` is the evidence


async def _require_consent(context: AgentContext, session: Session, code: str) -> None:
    if session.backend.isolates:
        return
    if holds_skill_scripts(context):
        raise DeskhandError(
            "This chat holds a skill's scripts, which run only in the sandbox, and there is none "
            "here. Go on without Python, and tell the user to check the sandbox in the settings.",
            "refused",
        )
    if context.scope.local_only:
        raise DeskhandError(
            "This chat is kept on this computer, and Python has no sandbox here to keep it off the "
            "network. Go on without it, and tell the user to check the sandbox in the settings.",
            "refused",
        )
    await context.approvals.require("unisolated", NOT_ISOLATED, code)


def inputs_for(
    gate: PathGate, brought: list[Path], earlier: list[PythonRan], notes: list[str]
) -> Inputs:
    """Attachments, files brought in now, and those brought in before that may still be read."""
    rules = gate.rules
    before = [Path(file) for ran in earlier for file in ran.files]
    known = [p for p in (*gate.attachments, *before) if rules.judge(real_path(p)) == "allow"]
    scratch = gate.scratch
    # One in the scratch folder keeps its place there, even if the folder is too full to copy.
    sources = {gate.name_of(p): p for p in brought if p.is_relative_to(scratch)}
    paths = {real_path(p): p for p in reversed([*known, *brought]) if p.exists()}
    names = Counter(
        name.casefold() for name in (SCRATCH, OUTPUT, *(p.name for p in paths.values()))
    )
    for number, (real, path) in enumerate(reversed(paths.items()), 1):
        if not real.is_relative_to(scratch):
            name = path.name or "files"
            if names[name.casefold()] > 1:
                name = f"{number}/{name}"
                notes.append(f"{path} is here as {name}, since its name is shared.")
            sources[name] = real
    return Inputs({SCRATCH: scratch, **sources}, rules)


def _failure(outcome: Outcome, session: Session) -> str:
    if outcome.stopped:
        return (
            f"Python was ended because it {outcome.stopped}, and its variables are gone. Do less "
            "at a time, or pass a longer timeout if time ran out."
        )
    if outcome.error in ("FileNotFoundError", "PermissionError"):
        here = ", ".join(session.input_names[:NAMES_LISTED]) or "none"
        return (
            f"The code raised {outcome.error}. It has no network, and only these files, read-only: "
            f"{here}. Name any others in `files`, and write to {OUTPUT}/."
        )
    if outcome.error == "MemoryError":
        return f"The code needs more than its {session.cell.limits.memory_mb:,} MB of memory."
    return f"The code raised {outcome.error}."
