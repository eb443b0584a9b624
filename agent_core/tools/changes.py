"""Writing, editing, moving and deleting files."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from pydantic import Field

from agent_core.changes.plan import LARGEST_REWRITTEN, Plan
from agent_core.changes.text_files import TextFile
from agent_core.changes.versions import KnownVersions
from agent_core.config.agent import AgentConfig
from agent_core.config.keys import REDACTED
from agent_core.documents.blocks import counted
from agent_core.documents.decoding import is_text
from agent_core.documents.tables import formulas
from agent_core.errors import DeskhandError
from agent_core.events import Effects, FileProduced, SourceShown
from agent_core.file_names import escaped
from agent_core.markdown import literal
from agent_core.schemas import Schema
from agent_core.tools.answers import finish
from agent_core.tools.base import Step
from agent_core.tools.cell_choices import address_of, cell_choices
from agent_core.tools.change_step import ChangeTool, Proposal, first_lines
from agent_core.tools.context import AgentContext
from agent_core.tools.needs import attached_names
from agent_core.workers.threads import in_thread

NOT_TEXT = (".docx", ".doc", ".xlsx", ".xlsm", ".xls", ".ods", ".odt", ".pptx", ".pdf", ".png")
WORKBOOKS = (".xlsx", ".xlsm")
COMPARED = (*WORKBOOKS, ".docx", ".docm", ".pptx")


class WriteFileTool(ChangeTool):
    """Create or replace a text file. scratch/ needs no approval. ~ is the home folder."""

    path: str = Field(min_length=1)
    content: str

    @property
    def call_step(self) -> Step:
        return "write", PurePath(self.path).name

    async def prepare(self, context: AgentContext) -> None:
        await in_thread(_versions(context).require_current, context.paths.to_write(self.path))

    def propose(self, plan: Plan) -> Proposal:
        path = plan.gate.to_write(self.path)
        if path.suffix.lower() in NOT_TEXT:
            raise DeskhandError(
                f"{path.name} would not open, since this writes only text. Make it with run_python "
                "in output/, then move it or use replace_file."
            )
        old = plan.content(path)
        file = TextFile.of(path.name, old)
        return _rewrite(plan, path, old, file, file.with_its_line_ends(self.content))


class EditFileTool(ChangeTool):
    """Replace exact text in a text file, or in a docx as a tracked change. `old` must occur once,
    unless replace_all."""

    path: str = Field(min_length=1)
    old: str = Field(min_length=1)
    new: str
    replace_all: bool = False
    comment: str | None = Field(None, description="For a docx")

    @classmethod
    async def choices(cls, context: AgentContext, config: AgentConfig) -> dict[str, Schema]:
        return attached_names(context)

    @property
    def call_step(self) -> Step:
        return "edit", PurePath(self.path).name

    async def prepare(self, context: AgentContext) -> None:
        """Whether `old` is found says what a file holds, so the model must be allowed to know."""
        path = context.paths.locate(self.path)
        seen = any(shown.origin == escaped(str(path)) for shown in context.log.of_type(SourceShown))
        if os.path.lexists(path) and not seen:
            await context.paths.readable(self.path)

    async def work_out(self, plan: Plan, context: AgentContext) -> Proposal:
        if PurePath(self.path).suffix.lower() in WORKBOOKS:
            raise DeskhandError("This edits only text. For a workbook, use set_cell or run_python.")
        if PurePath(self.path).suffix.lower() not in (".docx", ".docm"):
            return await super().work_out(plan, context)
        if REDACTED in self.new:
            raise DeskhandError(
                f"{REDACTED} stands for a key that is hidden from you. Leave it out."
            )
        path, old = await in_thread(_existing, plan, self.path)
        async with _copies(context, path.name, old, b"") as (source, target):
            described = await context.services.office.call(
                "track_change",
                source=str(source),
                target=str(target),
                old=self.old,
                new=self.new,
                everywhere=self.replace_all,
                comment=self.comment or "",
            )
            new = await in_thread(target.read_bytes)
        note = "It is a tracked change, for the user to accept or reject."
        return Proposal([plan.write(path, old, new, described)], [note] * (self.old != self.new))

    def propose(self, plan: Plan) -> Proposal:
        path, old = _existing(plan, self.path)
        file = TextFile.of(path.name, old)
        if file.encoded(file.text) != old:
            raise DeskhandError(
                f"{path.name} can't be saved as {file.codec} without altering other parts of it. "
                "Write a new file instead."
            )
        text = file.replaced(self.old, self.new, everywhere=self.replace_all)
        return _rewrite(plan, path, old, file, text)


class SetCellTool(ChangeTool):
    """Give one cell of an xlsx workbook another value, and list the results that move."""

    tool_family = "office"
    tool_effects = Effects(reads=True, writes=True, origin="computed")

    path: str = Field(min_length=1)
    cell: str = Field(description="As in Sheet1!B3")
    value: str = Field(description="As in 1200, 6% or 2025-03-31")

    @classmethod
    async def choices(cls, context: AgentContext, config: AgentConfig) -> dict[str, Schema]:
        return attached_names(context) | await in_thread(cell_choices, context)

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @property
    def call_step(self) -> Step:
        return "edit", PurePath(self.path).name

    async def prepare(self, context: AgentContext) -> None:
        await context.paths.readable(self.path)  # the result tells what the file holds

    async def work_out(self, plan: Plan, context: AgentContext) -> Proposal:
        path, old = await in_thread(_existing, plan, self.path)
        if path.suffix.lower() not in WORKBOOKS:
            raise DeskhandError(f"{path.name} is not an xlsx or xlsm workbook.")
        async with _copies(context, path.name, old, b"") as (source, target):
            found = await context.services.office.call(
                "change_cell",
                source=str(source),
                target=str(target),
                cell=address_of(self.cell),
                value=self.value,
            )
            new = await in_thread(target.read_bytes)
        if not found["edited"]:
            raise DeskhandError(f"{self.cell} has that value already.")
        moved = [f"- {line}" for line in first_lines(found["moved"])]
        heading = "These values moved:" if moved else "No other value moved."
        notes = [*found["edited"], heading, *moved, *found["warnings"]]
        return Proposal([plan.write(path, old, new, found["card"])], notes)

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        result = await super().__call__(context, config)
        if (await context.models.capabilities()).guided and not config.execution.exact:
            finish(context, "\n".join(map(_as_markdown, result.splitlines()[1:])).strip())
        return result


class ReplaceFileTool(ChangeTool):
    """Put `source`, an edited copy of a workbook or another file, in the place of the original at
    `path`. The user sees what differs, and can undo it."""

    tool_family = "office"

    path: str = Field(min_length=1)
    source: str = Field(min_length=1)

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return any(made.original for made in context.log.of_type(FileProduced))

    @property
    def call_step(self) -> Step:
        return "edit", PurePath(self.path).name

    async def work_out(self, plan: Plan, context: AgentContext) -> Proposal:
        source = await context.paths.readable(self.source)
        path, old = await in_thread(_existing, plan, self.path)
        if source == path or source.suffix.lower() != path.suffix.lower():
            raise DeskhandError(f"`source` must be another file that ends in {path.suffix}.")
        originals = {made.path: made.original for made in context.log.of_type(FileProduced)}
        await in_thread(_versions(context).require_current, path, originals.get(str(source), ""))
        if not source.is_file() or source.stat().st_size > LARGEST_REWRITTEN:
            raise DeskhandError(f"{source.name} is too large, or is no ordinary file.")
        new, described = await in_thread(source.read_bytes), []
        if path.suffix.lower() in COMPARED:
            async with _copies(context, path.name, old, new) as (original, edited):
                described = await context.services.office.call(
                    "describe_replacement", original=str(original), edited=str(edited)
                )
        elif not (is_text(old[:8192]) and is_text(new[:8192])):
            described = [f"Its {len(old):,} bytes give way to the {len(new):,} of {source.name}."]
        return Proposal([plan.write(path, old, new, described)])


class MoveFileTool(ChangeTool):
    """Move or rename files or folders; never overwrites. For many, give a list of sources, and one
    folder or a destination for each."""

    tool_family = "organise"

    source: str | list[str]
    destination: str | list[str]

    @property
    def call_step(self) -> Step:
        return "move", _what(self.source)

    def propose(self, plan: Plan) -> Proposal:
        sources, destinations = _listed(self.source), _listed(self.destination)
        into_one = len(destinations) == 1 < len(sources)
        if len(sources) != len(destinations) and not into_one:
            raise DeskhandError("Give one destination folder, or as many destinations as sources.")
        changes = []
        for number, text in enumerate(sources):
            source = plan.gate.entry(text)
            named = destinations[0 if into_one else number]
            to = plan.gate.destination(named, source)
            respelled = str(to).casefold() == str(source).casefold()
            if into_one or named.endswith(("/", os.sep)) or (plan.is_folder(to) and not respelled):
                to = plan.gate.entry(str(to / source.name))
            changes.append(plan.move(source, to))
        return Proposal(changes)


class DeleteFileTool(ChangeTool):
    """Delete files or folders. The user can undo it."""

    tool_family = "organise"
    deletes = True

    path: str | list[str]

    @property
    def call_step(self) -> Step:
        return "delete", _what(self.path)

    def propose(self, plan: Plan) -> Proposal:
        paths = dict.fromkeys(map(plan.gate.entry, _listed(self.path)))
        outermost = [path for path in paths if paths.keys().isdisjoint(path.parents)]
        return Proposal([plan.delete(path) for path in outermost])


def _as_markdown(line: str) -> str:
    return f"- {literal(line[2:])}" if line.startswith("- ") else f"\n{literal(line)}\n"


def _versions(context: AgentContext) -> KnownVersions:
    services = context.services
    return KnownVersions(services.profile, services.library, list(context.log.events))


def _existing(plan: Plan, text: str) -> tuple[Path, bytes]:
    path = plan.gate.to_write(text, existing=True)
    if (content := plan.content(path)) is None:
        raise DeskhandError(plan.gate.missing(path), "missing")
    return path, content


@asynccontextmanager
async def _copies(context: AgentContext, name: str, *contents: bytes) -> AsyncIterator[list[Path]]:
    """Each content as a file of that name, for a helper. It may be one that is only planned."""
    (parent := context.services.library.scratch).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder:
        paths = [Path(folder, str(number), escaped(name)) for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.parent.mkdir()
            await in_thread(path.write_bytes, content)
        yield paths


def _rewrite(plan: Plan, path: Path, old: bytes | None, file: TextFile, text: str) -> Proposal:
    guarded = 0
    if path.suffix.lower() in formulas.SUFFIXES:
        text, guarded = formulas.keep_as_text(text, path.suffix, before=file.text)
    change = plan.write(path, old, file.encoded(text))
    return Proposal([change], [formulas.note(guarded)] if guarded else [])


def _listed(paths: str | list[str]) -> list[str]:
    listed = [paths] if isinstance(paths, str) else paths
    if not listed or not all(path.strip() for path in listed):
        raise DeskhandError("A path is empty. Name each file or folder.")
    return listed


def _what(paths: str | list[str]) -> str:
    if isinstance(paths, str):
        return PurePath(paths).name or paths
    return PurePath(paths[0]).name if len(paths) == 1 else counted(len(paths), "file")
