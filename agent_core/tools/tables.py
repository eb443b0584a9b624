"""SQL on the tables of the chat's files."""

import hashlib
import json
import re
import secrets
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from agent_core.checks.second_query import SecondQuery
from agent_core.config.agent import AgentConfig
from agent_core.documents.blocks import Facts, counted
from agent_core.documents.document import Document, bulk_file, write_document
from agent_core.documents.excerpts import as_data
from agent_core.documents.tables.bulk import quoted
from agent_core.documents.tables.model import Remark, Table
from agent_core.documents.tables.records import table_of_records
from agent_core.documents.tables.sheet import plain
from agent_core.errors import DeskhandError
from agent_core.events import (
    Effects,
    ExtractionStarted,
    QueriedTable,
    QueryRan,
    TableOffered,
)
from agent_core.extraction.rows import caveats, listings
from agent_core.queries.catalog import Catalog, Entry
from agent_core.queries.functions import GROWTH_USAGE
from agent_core.queries.names import ALL_ROWS, slug, words_in
from agent_core.queries.results import table_of
from agent_core.sandbox.inputs import Inputs
from agent_core.sandbox.session import Session
from agent_core.schemas import Schema
from agent_core.tools.answers import GAP, answer_from_query, with_a_gap
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.chat_tables import catalog_of, may_hold_data, shown_tables, tables_in_sight
from agent_core.tools.context import AgentContext
from agent_core.tools.result import ToolResult, advice, table
from agent_core.workers.threads import in_thread

SECONDS = 120.0
MEMORY_MB = 1024
_LISTED = 20
_GUIDED_RESULT = 600
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`([^`]+)`""")
_NOT_GROUPED = re.compile(r'column "(.+?)" must appear in the GROUP BY')
_UNGROUPED_RANKING = re.compile(r"(?!.*\bGROUP BY\b)(.+) (ORDER BY .*\w\(.+)", re.I | re.S)
_LONGEST_PATTERN = 20_000


class QueryTablesTool(BaseTool):
    """Run a DuckDB SELECT on the files' tables, totals left out. A file's first table goes by its
    stem, others by stem_sheet, a folder's like files by its name. SHOW TABLES lists them."""

    tool_effects = Effects(reads=True)

    sql: str = Field(min_length=1)
    files: list[str] = Field([], description="Paths that aren't attached")
    answer: SkipJsonSchema[str] = ""
    """A guided model's answer, with a gap for the result."""

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        has_results = any(
            isinstance(e, TableOffered | ExtractionStarted) for e in context.log.events
        )
        has_data = any(map(may_hold_data, context.paths.attachments))
        return has_results or has_data or bool(shown_tables(context))

    @classmethod
    async def choices(cls, context: AgentContext, config: AgentConfig) -> dict[str, Schema]:
        await offer_extractions(context)
        names = (await tables_in_sight(context)).names()
        return {
            "sql": {"pattern": only_naming(names)},
            "answer": with_a_gap(config, or_empty=True),
        }

    @property
    def call_step(self) -> Step:
        return "run", "a query"

    @property
    def call_paths(self) -> tuple[str, ...]:
        return tuple(self.files)

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        sql = _without_backticks(self.sql)
        listing = bool(re.fullmatch(r"\s*show (all )?tables\W*", sql, re.I))
        await offer_extractions(context)
        catalog, entries, unopened = await _tables_named(context, sql, self.files)
        if listing:
            return advice(_listed(catalog, unopened))
        session, model = await _session(context), await context.models.capabilities()
        if model.guided:
            sql, reply, result = await _run_leniently(context, session, sql, catalog, entries)
        else:
            reply, result = await _run(context, session, sql, catalog, entries)
        if "error" in reply:
            problem = _failure(sql, reply, catalog, entries, unopened, guided=model.guided)
            raise DeskhandError(problem, "invalid_call")
        used = {word: entries[word] for word in reply["tables"]}
        offered = {word: one for word, one in used.items() if not one.parts[0].document.origin}
        guesses = _guesses(catalog, used, set(reply["named"]))
        printed, shown = _printed(reply, _GUIDED_RESULT if model.guided else model.reading_budget)
        ran = QueryRan(
            sql=sql,
            printed=printed,
            columns=reply["columns"],
            kinds=reply["kinds"],
            rows=reply["rows"][:shown],
            row_count=reply["count"],
            result=str(result),
            tables=tuple(one for entry in used.values() for one in _queried(entry)),
            guesses=guesses,
            constants=reply["constants"],
            caveats=_guesses(catalog, offered, set(reply["named"])),
            backend=session.backend.name,
        )
        context.log.emit(ran)
        unmatched = [_about_unmatched(*one) for one in reply["unmatched"]]
        # A result that only repeats what was filtered for answers nothing.
        is_echo = f"'{printed.splitlines()[-1]}'" in sql and reply["count"] == 1
        if GAP in self.answer and not (unmatched or is_echo):
            answer_from_query(context, ran, self.answer, exact=config.execution.exact)
        return ToolResult(
            table(table_of(ran), printed, "query"),
            advice(as_data("\n".join(unmatched), "filters") if unmatched else ""),
            advice(_notes(ran, used)),
        )


async def second_query(context: AgentContext, sql: str) -> SecondQuery:
    """It is no step of the run. It has no rows if it fails, or filters amiss."""
    sql = _without_backticks(sql)
    catalog, entries, _ = await _tables_named(context, sql, [])
    sql, reply, _ = await _run_leniently(context, await _session(context), sql, catalog, entries)
    if "error" in reply or not reply["tables"]:
        return SecondQuery(sql)
    absent = tuple(text for _, text, _, holders in reply["unmatched"] if not holders)
    return SecondQuery(sql, [] if reply["unmatched"] else reply["rows"], absent)


def _about_unmatched(column: str, text: str, nearest: list[str], holders: list[str]) -> str:
    if holders and column.lower() not in map(str.lower, holders):
        return f"No cell of {column} is '{text}'. It is in the column {holders[0]}."
    return f"No cell of {column} is '{text}'. The nearest: {'; '.join(nearest)}"


async def _tables_named(
    context: AgentContext, sql: str, files: list[str]
) -> tuple[Catalog, dict[str, Entry], list[str]]:
    """The catalog, those of its tables that `sql` may name, and what was left unopened."""
    words = words_in(sql)
    catalog, unopened = await catalog_of(context, files, words)
    return catalog, {word: entry for word in words if (entry := catalog.find(word))}, unopened


def _without_backticks(sql: str) -> str:
    return _QUOTED.sub(lambda found: quoted(found[1]) if found[1] else found[0], sql)


async def _run_leniently(
    context: AgentContext, session: Session, sql: str, catalog: Catalog, entries: dict[str, Entry]
) -> tuple[str, dict[str, Any], Path | None]:
    """To rank names by an aggregate means to group by them. Small models often leave that out."""
    reply, result = await _run(context, session, sql, catalog, entries)
    ranking = _UNGROUPED_RANKING.fullmatch(sql)
    if ranking and _NOT_GROUPED.search(reply.get("error", "")):
        sql = f"{ranking[1]} GROUP BY ALL {ranking[2]}"
        reply, result = await _run(context, session, sql, catalog, entries)
    return sql, reply, result


def only_naming(names: list[str]) -> str:
    """A pattern for a SELECT whose backticks hold only `names`, as JSON spells them."""
    spelled = (json.dumps(name, ensure_ascii=False)[1:-1] for name in names if "`" not in name)
    known = "|".join(re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", name) for name in spelled)
    known = known if 0 < len(known) < _LONGEST_PATTERN else r'[^`"\\\n]+'
    name, other = f"`({known})`", r'[^`="\\\n]'
    # A bare word after "=" would be a text that lacks its quotes.
    value = rf"[0-9('-]|[a-z_0-9]+[(.]|true|false|date |{name}"
    return rf"""^(SELECT|WITH) ({other}|{name}|= ?({value})){{5,400}}$"""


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
    entries, session = {name: catalog.entries[0]}, await _session(context)
    reply, result = await _run(context, session, f"FROM {quoted(name)}", catalog, entries, name)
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


async def _session(context: AgentContext) -> Session:
    """A query can't reach beyond its tables anyway, so it runs even where nothing isolates."""
    sandbox, settings = context.services.query_sandbox, context.scope.settings.sandbox
    name = context.log.run if context.log.parent else context.log.chat
    # A container's image has no DuckDB of ours.
    backend = "process" if settings.backend == "process" else "native"
    with suppress(DeskhandError):
        return await sandbox.session(name, settings.model_copy(update={"backend": backend}))
    return await sandbox.session(name, settings.model_copy(update={"backend": "process"}))


async def _run(
    context: AgentContext,
    session: Session,
    sql: str,
    catalog: Catalog,
    entries: dict[str, Entry],
    stem: str = "query",
) -> tuple[dict[str, Any], Path | None]:
    files, tables = [], {}
    for word, entry in entries.items():
        parts = []
        for document, one in entry.parts:
            files.append(document.store)
            files += [bulk_file(document.store)] if one.bulk else []
            parts.append((document.store.name, one.number, document.name * entry.is_folder))
        tables[word] = {"parts": parts, "all_rows": catalog.gives_all_rows(word)}
    memory = min(MEMORY_MB, session.cell.limits.memory_mb // 2)
    reply, delivered = await session.exchange(
        "query",
        Inputs({file.name: file for file in files}),
        SECONDS,
        lambda _: context.paths.new_scratch_file(f"{stem}.parquet"),
        sql=sql,
        tables=tables,
        memory_mb=memory,
    )
    return reply, next(iter(delivered), None)


def _queried(entry: Entry) -> list[QueriedTable]:
    return [
        QueriedTable(
            name=entry.name,
            file=document.name,
            origin=document.origin,
            document=document.id,
            number=one.number,
            rows=one.data_rows,
        )
        for document, one in entry.parts
    ]


def _guesses(catalog: Catalog, used: dict[str, Entry], named: set[str]) -> tuple[str, ...]:
    """Those about rows, and those about the columns that the query names."""
    guesses = []
    for word, entry in used.items():
        found: Counter[str] = Counter()
        for document, one in entry.parts:
            own = {
                remark.guess: None
                for remark in one.remarks
                if remark.guess and (not remark.column or {"*", remark.column.lower()} & named)
            }
            found.update([*own, *(["part of the file was not read"] * _has_gaps(document))])
        if catalog.gives_all_rows(word):
            found = Counter(re.sub(r"^left out(?=.*total)", "included", one) for one in found)
        several = len(entry.parts) > 1
        said = [f"{one} in {counted(n, 'file')}" if several else one for one, n in found.items()]
        prefix = f"{entry.name}: " * (len(used) > 1)
        guesses += [prefix + guess for guess in (*entry.guesses, *said)]
    return tuple(guesses)


def _has_gaps(document: Document) -> bool:
    return any(one.place.startswith(("page=", "cell=")) for one in document.facts.unread)


def _printed(reply: dict[str, Any], budget: int) -> tuple[str, int]:
    """The rows that fit, and how many they are."""
    lines = [" | ".join(reply["columns"])]
    for row in reply["rows"]:
        line = " | ".join("NULL" if cell is None else plain(cell) for cell in row)
        if (budget := budget - len(line) - 1) < 0 and len(lines) > 1:
            break
        lines.append(line)
    return "\n".join(lines), len(lines) - 1


def _notes(ran: QueryRan, used: dict[str, Entry]) -> str:
    notes = []
    if len(ran.rows) < ran.row_count:
        notes.append(f"The first {len(ran.rows):,} of {ran.row_count:,} rows. The user sees all.")
    elif not ran.row_count:
        notes.append("No rows match.")
    if ran.guesses:
        notes.append(as_data("; ".join(ran.guesses), "how the tables were read"))
    for entry in used.values():
        if any(re.match("left out.*total", one) for p in entry.parts for one in p.table.guesses):
            notes.append(f"{entry.name}{ALL_ROWS} has the total rows too, with a column _role.")
    return "\n".join(notes)


def _listed(catalog: Catalog, unopened: list[str]) -> str:
    more = ", ".join(unopened[:_LISTED]) + ", …" * (len(unopened) > _LISTED)
    lines = filter(None, (catalog.described(), more and f"Read when a query names them: {more}"))
    text = "\n".join(lines)
    return (
        as_data(text, "tables")
        if text
        else "No file in this chat has a table. Name one in `files`."
    )


def _failure(
    sql: str,
    reply: dict[str, Any],
    catalog: Catalog,
    entries: dict[str, Entry],
    unopened: list[str],
    *,
    guided: bool,
) -> str:
    error, named = reply["error"], list({id(one): one for one in entries.values()}.values())
    if reply["kind"] == "PermissionException":
        return f"A query can read no file by its path. Its tables:\n{_listed(catalog, unopened)}"
    if reply["kind"] == "OutOfMemoryException":
        return "The query needs more memory or disk than it may use. Filter or group it sooner."
    if missing := re.search(r'Table with name "?(.+?)"? does not exist', error):
        names = [*(entry.name for entry in catalog.entries), *unopened]
        nearest = _nearest(slug(missing[1]), names)
        return f"There is no table {missing[1]}.{nearest}\n{_listed(catalog, unopened)}"
    if loose := _NOT_GROUPED.search(error):
        error = f"{loose[1]} is not grouped. " + (
            "Put it in sum() or max(), or leave out GROUP BY."
            if "GROUP BY" in sql.upper()
            else f"Keep the query as it is, and add GROUP BY `{loose[1]}` before any ORDER BY."
        )
    elif "growth(amount, period)" in error:
        error = GROWTH_USAGE
    elif missing := re.search(r'column (?:named )?"(.+?)"', error):
        columns = [name for entry in named for name in entry.parts[0].table.header]
        hint = _elsewhere(missing[1], catalog, named) or _nearest(missing[1], columns)
        error = error.partition("\n")[0] + hint
    if guided:  # it has the tables in sight
        return f"{as_data(error, 'DuckDB')}\nCorrect the query."
    return f"{as_data(error, 'DuckDB')}\n{as_data(catalog.described(named or None), 'tables')}"


def _elsewhere(column: str, catalog: Catalog, named: list[Entry]) -> str:
    """For a column that was sought in the wrong table."""
    holders = [one.name for one in catalog.entries if column in one.parts[0].table.header]
    lacking = [one for one in named if one.name not in holders]
    if not (holders and lacking):
        return ""
    if close := get_close_matches(column, lacking[0].parts[0].table.header, 1, cutoff=0.75):
        return f" In `{lacking[0].name}` it is `{close[0]}`. Keep the query, and use that there."
    instead = ", ".join(f"`{name}`" for name in lacking[0].parts[0].table.header[:_LISTED])
    return f" It is in `{holders[0]}`: JOIN that, or use those of `{lacking[0].name}`: {instead}."


def _nearest(wanted: str, names: list[str]) -> str:
    known = {slug(name): name for name in names}
    close = get_close_matches(slug(wanted), known, 1, cutoff=0.4)
    return f' The nearest is "{known[close[0]]}".' if close else ""
