"""Giving the model its first look at what the user attached."""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from agent_core.agents.actions import together
from agent_core.documents.document import Document
from agent_core.documents.excerpts import excerpt, first_look, fits_whole, fitting
from agent_core.documents.words import subject_of
from agent_core.errors import DeskhandError
from agent_core.events import FileAttached, RunStarted, SourceShown
from agent_core.queries.catalog import Catalog
from agent_core.safety.path_rules import real_path
from agent_core.tools.chat_tables import add_folder_of_data, is_archive
from agent_core.tools.context import AgentContext
from agent_core.tools.glance import PASSAGES_SHARE, TABULAR, glance, is_seen_whole, tables_for_sql
from agent_core.tools.media import DESCRIBE, look
from agent_core.tools.result import ToolResult, advice, content_of
from agent_core.tools.walking import list_folder, walk

SMALLEST_SHARE = 300
MOST_MEMBERS = 6
SAMPLES_TRIED = 3
GUIDED_LISTING, GUIDED_SAMPLE = 1000, 600


async def attach(files: list[Path], context: AgentContext) -> None:
    """Read them side by side and log them in order. One that fails does not stop the rest."""
    if not files:
        return
    opened = await together(_open(file, context) for file in files)
    lean = (await context.models.capabilities()).lean
    share = max(await context.reading_budget() // len(files), SMALLEST_SHARE)
    for file, found in zip(files, opened, strict=True):
        name = context.paths.name_of(real_path(file))
        pasted = file.parent == context.services.profile.pasted
        where = "" if lean or pasted else f", at {context.paths.location_of(file)}"
        about: dict[str, Any] = {}
        if isinstance(found, DeskhandError):
            summary, text = str(found), f"The user attached {name}, but: {found}"
        elif isinstance(found, Document):
            summary = found.facts.summary
            text, whole = await _first_looks(found, context, share)
            if not whole:
                context.services.finder.prepare(found)
            text = ToolResult(advice(f"Attached file{where}:"), text)
            about = {
                "kind": found.facts.kind,
                "notices": tuple(found.facts.notices),
                "whole": whole,
            }
            if found.facts.kind == "image":
                about["picture"], seen = await _picture(found, context)
                text = ToolResult(text, seen)
            elif found.facts.kind in ("audio", "video") and not found.length:
                text = ToolResult(text, "Use read_file for what is said in it.")
        else:
            summary, about = "folder", {"kind": "folder", "whole": False}
            listing = await _folder(found, context, share)
            text = ToolResult(advice(f"Attached folder {name}{where}:"), listing)
        about |= {
            "readable": not isinstance(found, DeskhandError),
            "content": content_of(text, "computed"),
        }
        context.log.emit(
            FileAttached(path=str(file), name=name, summary=summary, text=text, **about)
        )


async def passages_for_follow_up(context: AgentContext) -> str:
    """From the latest long text. A guided model would answer from the last question's passages."""
    model, question = await context.models.capabilities(), context.log.of_type(RunStarted)[-1].text
    attached = context.log.of_type(FileAttached)
    long = {file.name for file in attached if not file.whole and file.kind not in TABULAR}
    shown = [event for event in context.log.of_type(SourceShown) if event.name in long]
    if not (model.guided and question and shown):
        return ""
    last, room = shown[-1], int(model.reading_budget * PASSAGES_SHARE)
    document = context.services.library.stored(last.document, last.name, last.origin)
    if document is None or is_seen_whole(document, model.reading_budget):
        return ""
    best = await context.services.finder.best_passages(document, subject_of(question), room, 0)
    return f"{context.show(best.excerpt())}\n\n{question}" if best.blocks else ""


async def _first_looks(document: Document, context: AgentContext, share: int) -> tuple[str, bool]:
    """What the model is given of it and of the few files inside it, and whether that is all."""
    guided, tables = (await context.models.capabilities()).guided, Catalog()
    if guided and is_archive(Path(document.origin)):
        await add_folder_of_data(context, tables, Path(document.origin))
    if any(len(entry.parts) == len(document.facts.members) > 1 for entry in tables.entries):
        return ToolResult(await glance(context, document, share), tables_for_sql(tables)), False
    members = document.facts.members if document.facts.kind in ("archive", "mail") else []
    documents = [document]
    for member in members if len(members) <= min(MOST_MEMBERS, share // SMALLEST_SHARE) else ():
        try:
            path = Path(document.origin, member)
            name = context.paths.name_of(path)
            documents.append(await context.services.library.open(path, name, effort="quick"))
        except DeskhandError:  # the model hears why if it asks for that one
            continue
    shares = [share, *[share // len(documents)] * (len(documents) - 1)]
    sized = list(zip(documents, shares, strict=True))
    if guided:
        parts, fits = [await glance(context, one, own) for one, own in sized], is_seen_whole
    else:
        parts, fits = [context.show(first_look(one, own)) for one, own in sized], fits_whole
    whole = len(documents) > len(members) and all(fits(one, own) for one, own in sized)
    waiting = any(unread.deferred for one in documents for unread in one.facts.unread)
    return ToolResult(*parts), whole and not waiting


async def _folder(folder: Path, context: AgentContext, share: int) -> ToolResult:
    tables, guided = Catalog(), (await context.models.capabilities()).guided
    if guided:
        await add_folder_of_data(context, tables, folder)
    listing = await list_folder(
        context, folder, None, min(share, GUIDED_LISTING) if guided else share
    )
    if guided and not tables.entries:
        return ToolResult(listing, await _sample_of(folder, context))
    return ToolResult(listing, tables_for_sql(tables))


async def _sample_of(folder: Path, context: AgentContext) -> str:
    """The start of one file. A guided model looks at none before it chooses what to ask of all."""
    found = await walk(context, "list_files", [folder], context.paths.rules.also_reading(folder))
    for file in sorted(found["files"])[:SAMPLES_TRIED]:
        with suppress(DeskhandError):
            document = await context.services.library.open(
                Path(file), context.paths.name_of(Path(file)), effort="quick"
            )
            start = fitting(document.blocks(), GUIDED_SAMPLE)
            # Only a title, or the size of a picture, may have fitted.
            if sum(len(block.text) for _, block in start) < GUIDED_SAMPLE // 3:
                start = list(islice(document.blocks(), len(start) + 1))
            return context.show(
                excerpt(
                    document,
                    start,
                    "That is only one of the files. What is written in them can be asked of all.",
                )
            )
    return ""


async def _picture(image: Document, context: AgentContext) -> tuple[str | None, str]:
    """The copy to send along, and for a model that can't see, what another one makes of it."""
    try:
        picture = await context.services.library.picture(image)
        if (await context.models.capabilities()).vision:
            return str(picture.path), ""
        asked = context.log.of_type(RunStarted)[-1].text
        question = f"{DESCRIBE} Then say what in it bears on this: {asked}" if asked else DESCRIBE
        return str(picture.path), await look(context, image, question, ocr=False)
    except DeskhandError as error:
        return None, str(error)


async def _open(file: Path, context: AgentContext) -> Document | Path | DeskhandError:
    try:
        path = await context.paths.readable(str(file))
        return path if path.is_dir() else await context.open_document(path)
    except DeskhandError as error:
        return error
