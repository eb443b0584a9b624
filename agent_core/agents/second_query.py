"""Having a guided model answer a question about tables again, by a query of its own."""

import re
from contextlib import suppress
from dataclasses import replace

from agent_core.agents.calls import json_object
from agent_core.agents.side_calls import ask
from agent_core.assets import prompt
from agent_core.checks.second_query import SecondQuery, has_words
from agent_core.checks.terms import terms_in
from agent_core.errors import DeskhandError
from agent_core.events import QueryRan, SourceShown
from agent_core.queries.catalog import Catalog
from agent_core.schemas import Schema, closed
from agent_core.tools.chat_tables import tables_in_sight
from agent_core.tools.context import AgentContext
from agent_core.tools.query import Query
from agent_core.tools.tables import only_naming

SAMPLE_ROWS = 2
MOST_COLUMNS = 60
_NONE = "none"
_ADDED_UP = re.compile(r'SELECT (?:round\()?(?:sum|avg)\(("[^"]+"|\w+)\)', re.IGNORECASE)


async def second_query(context: AgentContext, question: str) -> SecondQuery | None:
    """It is written without sight of the first. None if the answer does not rest on tables."""
    tables, shown = await tables_in_sight(context), context.log.of_type(SourceShown)
    ran = [event for event in context.log.own_events if isinstance(event, QueryRan)]
    in_tables = {part.document.id for entry in tables.entries for part in entry.parts}
    if not (tables.entries and (ran or {event.document for event in shown} <= in_tables)):
        return None
    request = prompt("second_query", tables=tables.sampled(SAMPLE_ROWS), question=question)
    reply = await _ask(context, request, sql={"pattern": only_naming(tables.names())})
    second = await _run(context, reply["sql"])
    added_up = _ADDED_UP.match(ran[-1].sql if ran else second.sql)
    if added_up and not has_words(question, added_up[1]):
        column = added_up[1].strip('"')
        guessed = "" if terms_in(column) & terms_in(question) else column
        missing = await _without_a_column(context, tables, question)
        return replace(second, no_column=missing, guessed_column=guessed)
    return second


async def _run(context: AgentContext, sql: str) -> SecondQuery:
    """It is no step of the run. It has no rows if it fails, or filters amiss."""
    with suppress(DeskhandError):
        query = await Query.in_chat(context, sql)
        reply, _ = await query.run_leniently(context)
        if "error" not in reply and reply["tables"]:
            absent = tuple(text for _, text, _, holders in reply["unmatched"] if not holders)
            return SecondQuery(query.sql, [] if reply["unmatched"] else reply["rows"], absent)
    return SecondQuery(sql)


async def _without_a_column(context: AgentContext, tables: Catalog, question: str) -> str:
    """What the question asks for, if no column holds it. Both queries would sum another."""
    headers = (name for entry in tables.entries for name in entry.parts[0].table.header)
    columns = list(dict.fromkeys(headers))
    if len(columns) > MOST_COLUMNS:
        return ""
    request = prompt("which_column", columns=", ".join(columns), question=question)
    choices = {"enum": [*columns, _NONE]}
    reply = await _ask(context, request, quantity={"maxLength": 40}, column=choices)
    return reply["quantity"] if reply["column"] == _NONE else ""


async def _ask(context: AgentContext, request: str, **fields: Schema) -> dict[str, str]:
    """A text for each of `fields`, which is empty if the call fails."""
    schema = closed({name: {"type": "string", **field} for name, field in fields.items()})
    reply = json_object(await ask(context, request, "review", schema=schema) or "") or {}
    return {name: str(reply.get(name, "")) for name in fields}
