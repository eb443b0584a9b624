"""A run that holds someone's draft against its sources. It calls no chat model."""

from collections.abc import Sequence
from pathlib import Path

from agent_core.agents.actions import together
from agent_core.checks.drafts import as_markdown
from agent_core.checks.evidence import Evidence
from agent_core.checks.marks import as_event
from agent_core.checks.pipeline import check_text
from agent_core.checks.wording import tally
from agent_core.documents.document import Document
from agent_core.errors import DeskhandError
from agent_core.events import FileAttached, MessageAdded, RunFinished, SourceShown
from agent_core.tools.checking import LONGEST_TEXT, doubts_in, safely, with_local_checker
from agent_core.tools.context import AgentContext
from agent_core.tools.walking import walk
from agent_core.workers.threads import in_thread

MOST_SOURCES = 200


async def check_draft(context: AgentContext, draft: Path, files: Sequence[Path]) -> RunFinished:
    """A source that can't be read ends the run: what rests on it would be doubted wrongly."""
    paths = [path for file in files for path in await _files_in(context, file) if path != draft]
    if not 0 < len(paths) <= MOST_SOURCES:
        raise DeskhandError(
            f"Name from 1 to {MOST_SOURCES} files that the draft rests on.", "usage"
        )
    written, *sources = await together(_open(context, path) for path in (draft, *paths))
    if written.characters > LONGEST_TEXT:
        raise DeskhandError(
            f"{written.name} has over {LONGEST_TEXT:,} characters. Check it in parts.", "usage"
        )
    if not (text := await in_thread(as_markdown, written)).strip():
        raise DeskhandError(f"{written.name} has no text to check.", "usage")
    evidence = Evidence([], context.services.library.stored)
    for source in sources:
        evidence.add_document(source)
    context.log.progress("Checking figures")
    findings = await safely(check_text, text, evidence)
    gaps = tuple(
        f"{one.name}: {notice}"
        for one in (written, *sources)
        if one.facts.unread
        for notice in one.facts.notices
    )
    coverage = tuple(f"{one.name}: {one.facts.summary}" for one in sources)
    findings = findings.model_copy(
        update={"coverage": coverage, "warnings": findings.warnings + gaps}
    )
    context.log.emit(as_event(findings))  # to be read while the sentences are checked
    findings = await with_local_checker(context, findings, evidence)
    # For the model, should the chat go on.
    summary = f"I checked {written.name}. {tally(findings.claims)}\n{doubts_in(findings)}"
    context.log.emit(MessageAdded(message={"role": "assistant", "content": summary.strip()}))
    context.log.emit(as_event(findings))
    return RunFinished(status="completed", answer=text)


async def _files_in(context: AgentContext, file: Path) -> list[Path]:
    path = await context.paths.readable(str(file))
    if not path.is_dir():
        return [file]
    found = await walk(context, "list_files", [path], context.paths.rules.also_reading(path))
    return list(map(Path, found["files"]))


async def _open(context: AgentContext, file: Path) -> Document:
    document = await context.open_document(await context.paths.readable(str(file)), "full")
    name, facts = document.name, document.facts
    context.log.emit(
        SourceShown(name=name, origin=document.origin, document=document.id, blocks=())
    )
    told = f"Attached file {name} ({facts.summary}). Use read_file for its text."
    about = {"kind": facts.kind, "notices": tuple(facts.notices), "whole": False}
    context.log.emit(
        FileAttached(path=str(file), name=name, summary=facts.summary, text=told, **about)
    )
    return document
