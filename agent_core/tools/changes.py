"""Writing, editing, moving and deleting files."""

import os
from pathlib import Path, PurePath

from pydantic import Field

from agent_core.changes.plan import Plan
from agent_core.changes.text_files import TextFile
from agent_core.changes.versions import KnownVersions
from agent_core.documents.blocks import counted
from agent_core.documents.tables import formulas
from agent_core.errors import DeskhandError
from agent_core.events import SourceShown
from agent_core.file_names import escaped
from agent_core.tools.base import Step
from agent_core.tools.change_step import ChangeTool, Proposal
from agent_core.tools.context import AgentContext
from agent_core.workers.threads import in_thread

NOT_TEXT = (".docx", ".doc", ".xlsx", ".xlsm", ".xls", ".ods", ".odt", ".pptx", ".pdf", ".png")


class WriteFileTool(ChangeTool):
    """Create or replace a text file. scratch/ needs no approval. ~ is the home folder."""

    asked_for_by = "write|save|create|export"

    path: str = Field(min_length=1)
    content: str

    @property
    def call_step(self) -> Step:
        return "write", PurePath(self.path).name

    async def prepare(self, context: AgentContext) -> None:
        services = context.services
        versions = KnownVersions(services.profile, services.library, list(context.log.events))
        await in_thread(versions.require_current, context.paths.to_write(self.path))

    def propose(self, plan: Plan) -> Proposal:
        path = plan.gate.to_write(self.path)
        if path.suffix.lower() in NOT_TEXT:
            raise DeskhandError(
                f"{path.name} would not open, since this writes only text. Make it with run_python "
                "in output/, then move it."
            )
        old = plan.content(path)
        file = TextFile.of(path.name, old)
        return _rewrite(plan, path, old, file, file.with_its_line_ends(self.content))


class EditFileTool(ChangeTool):
    """Replace exact text in a text file. `old` must occur once, unless replace_all."""

    asked_for_by = "edit|replace|fix|correct|update|change"

    path: str = Field(min_length=1)
    old: str = Field(min_length=1)
    new: str
    replace_all: bool = False

    @property
    def call_step(self) -> Step:
        return "edit", PurePath(self.path).name

    async def prepare(self, context: AgentContext) -> None:
        """Whether `old` is found says what a file holds, so the model must be allowed to know."""
        path = context.paths.locate(self.path)
        seen = any(shown.origin == escaped(str(path)) for shown in context.log.of_type(SourceShown))
        if os.path.lexists(path) and not seen:
            await context.paths.readable(self.path)

    def propose(self, plan: Plan) -> Proposal:
        path = plan.gate.to_write(self.path, existing=True)
        if (old := plan.content(path)) is None:
            raise DeskhandError(plan.gate.missing(path), "missing")
        file = TextFile.of(path.name, old)
        if file.encoded(file.text) != old:
            raise DeskhandError(
                f"{path.name} can't be saved as {file.codec} without altering other parts of it. "
                "Write a new file instead."
            )
        text = file.replaced(self.old, self.new, everywhere=self.replace_all)
        return _rewrite(plan, path, old, file, text)


class MoveFileTool(ChangeTool):
    """Move or rename files or folders; never overwrites. For many, give a list of sources, and one
    folder or a destination for each."""

    tool_family = "organise"
    asked_for_by = "move|rename|organi[sz]e|tidy"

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
    asked_for_by = "delete|remove"

    path: str | list[str]

    @property
    def call_step(self) -> Step:
        return "delete", _what(self.path)

    def propose(self, plan: Plan) -> Proposal:
        paths = dict.fromkeys(map(plan.gate.entry, _listed(self.path)))
        outermost = [path for path in paths if paths.keys().isdisjoint(path.parents)]
        return Proposal([plan.delete(path) for path in outermost])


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
