"""The first sight of a document for a guided model, which reads slowly and seldom looks further."""

from pathlib import Path

from agent_core.documents.document import Document
from agent_core.documents.excerpts import as_data, excerpt, fits_whole, fitting
from agent_core.documents.words import subject_of
from agent_core.events import RunStarted
from agent_core.queries.catalog import Catalog
from agent_core.tools.context import AgentContext
from agent_core.tools.result import ToolResult, advice

TABULAR = ("table", "workbook")
# A longer table is not read well, and a query is both quicker and surer.
WHOLE_TABLE_SHARE, SAMPLE_SHARE, PASSAGES_SHARE = 0.5, 0.08, 0.6
FEWEST_ROWS_TO_QUERY, MOST_TABLES = 20, 4


def is_worth_querying(document: Document) -> bool:
    """A file of data, or a document such as a statement that is mostly a few long tables."""
    tables = document.tables()
    is_long = any(table.data_rows >= FEWEST_ROWS_TO_QUERY for table in tables)
    is_data = document.facts.kind in TABULAR
    return bool(tables) and (is_data or (is_long and len(tables) <= MOST_TABLES))


def is_seen_whole(document: Document, budget: int) -> bool:
    share = WHOLE_TABLE_SHARE if document.facts.kind in TABULAR else 1
    return fits_whole(document, int(budget * share))


async def glance(context: AgentContext, document: Document, budget: int) -> ToolResult:
    """All of a short one. Of a long table its first rows, and of a long text the best passages."""
    if is_seen_whole(document, budget):
        shown = excerpt(document, list(document.blocks()))
    elif document.facts.kind in TABULAR:
        first = fitting(document.blocks(), int(budget * SAMPLE_SHARE))
        shown = excerpt(document, first, "Those are only the first rows.")
    else:
        room = int(budget * PASSAGES_SHARE)
        question = subject_of(context.log.of_type(RunStarted)[-1].text)
        if question:
            document = await with_every_page(context, document)
        best = question and await context.services.finder.best_passages(document, question, room, 0)
        if best and best.blocks:
            shown = best.excerpt()
        else:
            shown = excerpt(document, fitting(document.blocks(), room), "That is only the start.")
    catalog = Catalog()
    if is_worth_querying(document):
        catalog.add_file(document)
    return ToolResult(context.show(shown), tables_for_sql(catalog))


async def with_every_page(context: AgentContext, document: Document) -> Document:
    """With the scanned pages that were left to be recognised later."""
    if document.facts.kind == "pdf" and any(one.deferred for one in document.facts.unread):
        return await context.open_document(Path(document.origin), "full")
    return document


def tables_for_sql(catalog: Catalog) -> ToolResult:
    return advice(as_data(catalog.sampled(), "tables for SQL") if catalog.entries else "")
