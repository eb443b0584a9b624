"""Tables that a tool made. The user gets a card, and later queries can name them."""

import hashlib
import secrets
from dataclasses import replace

from agent_core.documents.blocks import Facts
from agent_core.documents.document import Document, write_document
from agent_core.documents.tables.bulk import quoted
from agent_core.documents.tables.model import Remark, Table
from agent_core.documents.tables.records import table_of_records
from agent_core.errors import DeskhandError
from agent_core.events import TableOffered
from agent_core.extraction.rows import caveats, listings
from agent_core.queries.catalog import Catalog
from agent_core.queries.names import slug
from agent_core.tools.context import AgentContext
from agent_core.tools.query import Query
from agent_core.workers.threads import in_thread


async def offer_table(
    context: AgentContext, name: str, value: Table, caveat: str = "", version: str = ""
) -> str:
    """Show the user a table as a card, and let later queries name it. Returns its name in SQL.

    A later table of the same name takes its place. `caveat` is said of every answer computed on
    it, in a few words: "values were extracted by a model". Such an answer is never supported, nor
    is one that a remark of `value` concerns. `records.table_of_records` makes a `Table` of plain
    values.
    """
    name, catalog = slug(name), Catalog()
    store = context.paths.new_scratch_file(f"table-{secrets.token_hex(4)}.sqlite")
    kept = replace(value, number=0, remarks=(*value.remarks, Remark("", caveat)))
    await in_thread(write_document, store, [], Facts("table"), None, [kept])
    catalog.add_file(Document(store, name, ""))
    reply, result = await Query(f"FROM {quoted(name)}", catalog).run(context, name)
    if "error" in reply:
        raise DeskhandError(f"The table {name} can't be kept: {reply['error']}")
    shape = {"columns": reply["columns"], "kinds": reply["kinds"], "row_count": reply["count"]}
    files = {"store": str(store), "result": str(result)}
    context.log.emit(TableOffered(name=name, version=version, **files, **shape))
    return name


async def offer_extractions(context: AgentContext) -> None:
    """Let queries name the chat's extractions, with the rows and corrections that they have now."""
    offered = {event.name: event.version for event in context.log.of_type(TableOffered)}
    for name, listing in listings(context.log.events).items():
        rows = await in_thread(listing.rows, context.services.cells)
        names = [column.name for column in listing.extraction.columns]
        header = ["_file", *names, "_status", "_doubted"]
        records = [
            [row.file.name, *map(row.value, names), row.status, "; ".join(row.doubted) or None]
            for row in rows
        ]
        remarks = caveats(name, listing.extraction, rows, context.log.events)
        version = hashlib.sha256(repr((header, records, remarks)).encode()).hexdigest()[:16]
        if offered.get(name) != version:
            table = await in_thread(table_of_records, header, records)
            await offer_table(context, name, replace(table, remarks=remarks), version=version)
