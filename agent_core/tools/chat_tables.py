"""Finding the tables that a query can name: the chat's files, its folders, and offered tables."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from agent_core.documents.document import Document
from agent_core.errors import DeskhandError
from agent_core.events import DocumentOpened, QueryRan, SourceShown, TableOffered
from agent_core.queries.catalog import Catalog
from agent_core.queries.names import ALL_ROWS, slug, stem_of
from agent_core.safety.path_rules import real_path
from agent_core.safety.walk import Walk
from agent_core.sandbox.inputs import WALK_SECONDS
from agent_core.tools.context import AgentContext
from agent_core.tools.glance import is_worth_querying, with_every_page
from agent_core.workers.threads import in_thread

FOLDER_FILES, OPENED_UNASKED = 2000, 60
DATA_SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".psv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet"),
    *(".json", ".jsonl", ".ndjson", ".sqlite", ".sqlite3", ".db"),
)
DOCUMENT_SUFFIXES = (".pdf", ".docx", ".odt", ".pptx", ".html", ".htm", ".md", ".txt")


async def catalog_of(
    context: AgentContext, files: Sequence[str], words: set[str]
) -> tuple[Catalog, list[str]]:
    """Also the names of what is there but was not opened, since the query doesn't name it."""
    gate, catalog, unopened = context.paths, Catalog(), list[str]()
    brought = [await gate.readable(file) for file in files]
    earlier = [one.origin for ran in context.log.of_type(QueryRan) for one in ran.tables]
    shown = {event.origin: event for event in context.log.of_type(SourceShown)}
    seen = [Path(origin) for origin in (*shown, *earlier) if Path(origin).is_absolute()]
    attached = [*brought, *map(real_path, reversed(gate.attachments))]

    _add_offered(context, catalog)

    def is_named(stem: str) -> bool:
        return any(word == stem or word.startswith(f"{stem}_") for word in words)

    paths = [
        p for p in dict.fromkeys(attached + seen) if p in brought or gate.rules.judge(p) == "allow"
    ]
    for archive in (one for one in paths if is_archive(one) and is_named(stem_of(one.name))):
        await _add_folder(context, catalog, archive.stem, await _members(context, archive), True)
    for folder in [path for path in paths if path.is_dir()]:
        inside, whole = await in_thread(_files_in, context, folder)
        for group in dict.fromkeys([folder, *(file.parent for file in inside)]):
            if {slug(group.name), slug(group.name) + ALL_ROWS} & words:
                members = [file for file in inside if file.is_relative_to(group)]
                await _add_folder(context, catalog, group.name, members, whole)
            elif inside:
                unopened.append(slug(group.name))
        paths += [file for file in inside if file not in paths]
    for path in (path for path in paths if not path.is_dir()):
        named = is_named(stem_of(path.name))
        if named or (path in attached and str(path) in shown):
            try:
                catalog.add_file(await _opened(context, path, _held(context), named))
            except DeskhandError:
                if named:
                    raise
        else:
            unopened.append(stem_of(path.name))
    _add_fetched(context, catalog, shown.values())
    return catalog, unopened


def may_hold_data(path: Path) -> bool:
    """By its name, or by those of a folder's first files."""
    files = islice(path.glob("*"), OPENED_UNASKED) if path.is_dir() else [path]
    return any(file.suffix.lower() in DATA_SUFFIXES or is_archive(file) for file in files)


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def shown_tables(context: AgentContext) -> list[Document]:
    """The documents that the model has seen some of, and that a query suits."""
    shown = {(e.document, e.name, e.origin): None for e in context.log.of_type(SourceShown)}
    stored = (context.services.library.stored(*one) for one in shown)
    return [document for document in stored if document and is_worth_querying(document)]


async def tables_in_sight(context: AgentContext) -> Catalog:
    """Those that a guided model has been told of."""
    catalog = Catalog()
    _add_offered(context, catalog)
    for folder in (path for path in context.paths.attachments if path.is_dir() or is_archive(path)):
        await add_folder_of_data(context, catalog, real_path(folder))
    for document in shown_tables(context):
        catalog.add_file(document)
    return catalog


async def add_folder_of_data(context: AgentContext, catalog: Catalog, folder: Path) -> None:
    """Or an archive. Unless it has other documents too, or so many that they would be a wait."""
    if folder.is_dir():
        name, (files, whole) = folder.name, await in_thread(_files_in, context, folder)
    else:
        name, files, whole = folder.stem, await _members(context, folder), True
    is_data = all(file.suffix.lower() in DATA_SUFFIXES for file in files)
    if whole and is_data and len(files) <= OPENED_UNASKED:
        await _add_folder(context, catalog, name, files, whole)


async def _members(context: AgentContext, archive: Path) -> list[Path]:
    """Those that may hold tables."""
    try:
        names = (await context.open_document(archive, "quick")).facts.members
    except DeskhandError:
        return []
    return [archive / name for name in names if _may_hold_tables(Path(name))]


def _may_hold_tables(file: Path) -> bool:
    is_known = file.suffix.lower() in (*DATA_SUFFIXES, *DOCUMENT_SUFFIXES)
    return is_known and not file.name.startswith(("~$", "."))


def _add_fetched(context: AgentContext, catalog: Catalog, shown: Iterable[SourceShown]) -> None:
    for event in shown:
        stored = context.services.library.stored(event.document, event.name, event.origin)
        if stored and event.origin.startswith(("http://", "https://")):
            catalog.add_file(stored)


def _add_offered(context: AgentContext, catalog: Catalog) -> None:
    latest = {offered.name: offered for offered in context.log.of_type(TableOffered)}
    for name, offered in latest.items():
        if Path(offered.store).exists():
            catalog.add_file(Document(Path(offered.store), name, ""))


async def _opened(
    context: AgentContext, path: Path, held: set[str], named: bool = True
) -> Document:
    document = await context.open_document(path)
    if named:  # a sum needs every page
        document = await with_every_page(context, document)
    if document.id not in held:
        context.log.emit(DocumentOpened(document=document.id))
        held.add(document.id)
    return document


def _held(context: AgentContext) -> set[str]:
    return {e.document for e in context.log.of_type(SourceShown)} | {
        e.document for e in context.log.of_type(DocumentOpened)
    }


def _files_in(context: AgentContext, folder: Path) -> tuple[list[Path], bool]:
    """Those that may hold tables, and whether that is all of them."""
    walk = Walk([folder], context.paths.rules.also_reading(folder), WALK_SECONDS)
    found = filter(_may_hold_tables, walk)
    files = [real_path(path) for path in islice(filter(Path.is_file, found), FOLDER_FILES)]
    return files, not (next(found, None) or walk.timed_out or walk.unlisted)


async def _add_folder(
    context: AgentContext, catalog: Catalog, name: str, files: list[Path], whole: bool
) -> None:
    if not whole:
        raise DeskhandError(
            f"{name} has more than {FOLDER_FILES:,} files, or could not be listed in full, so a "
            "sum would miss some. Name its subfolders in `files`.",
            "too_large",
        )
    documents, missing, held = [], [], _held(context)
    for file in files:
        try:
            documents.append(await _opened(context, file, held))
        except DeskhandError:
            missing.append(file.name)
    catalog.add_folder(name, documents, missing)
