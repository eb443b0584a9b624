"""SQL on the tables of the chat's files."""

import json
import re
from collections import Counter
from typing import Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from agent_core.config.agent import AgentConfig
from agent_core.documents.blocks import counted
from agent_core.documents.document import Document
from agent_core.documents.excerpts import as_data
from agent_core.documents.tables.sheet import plain
from agent_core.errors import DeskhandError
from agent_core.events import (
    Effects,
    ExtractionStarted,
    QueriedTable,
    QueryRan,
    TableOffered,
)
from agent_core.queries.catalog import Catalog, Entry
from agent_core.queries.names import ALL_ROWS
from agent_core.schemas import Schema
from agent_core.tools.answers import (
    GAP,
    MOST_ROWS_IN_AN_ANSWER,
    SEE_THE_TABLE,
    answer_from_query,
    finish,
    with_a_gap,
    without_stray_scale,
)
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.chat_tables import may_hold_data, shown_tables, tables_in_sight
from agent_core.tools.context import AgentContext
from agent_core.tools.offered_tables import offer_extractions
from agent_core.tools.query import Query
from agent_core.tools.query_advice import about_unmatched, failure, table_list
from agent_core.tools.result import ToolResult, advice

_GUIDED_RESULT = 600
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
        await offer_extractions(context)
        query = await Query.in_chat(context, self.sql, self.files)
        if re.fullmatch(r"\s*show (all )?tables\W*", query.sql, re.I):
            return advice(table_list(query))
        model = await context.models.capabilities()
        reply, result = await (query.run_leniently if model.guided else query.run)(context)
        if "error" in reply:
            raise DeskhandError(failure(query, reply, guided=model.guided), "invalid_call")
        sql, catalog, entries = query.sql, query.catalog, query.entries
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
            backend=reply["backend"],
        )
        context.log.emit(ran)
        unmatched = [about_unmatched(*one) for one in reply["unmatched"]]
        # A result that only repeats what was filtered for answers nothing.
        is_echo = f"'{printed.splitlines()[-1]}'" in sql and reply["count"] == 1
        if GAP in self.answer and not (unmatched or is_echo):
            is_scaled = any(map(_is_scaled, used.values()))
            answer = self.answer if is_scaled else without_stray_scale(self.answer, sql)
            answer_from_query(context, ran, answer, exact=config.execution.exact)
            if offered and ran.row_count > MOST_ROWS_IN_AN_ANSWER and not config.execution.exact:
                finish(context, SEE_THE_TABLE)  # it would retell the first rows, badly
        return ToolResult(
            advice(as_data(printed, "query")),  # `QueryRan` is the evidence
            advice(as_data("\n".join(unmatched), "filters") if unmatched else ""),
            advice(_notes(ran, used)),
        )


def only_naming(names: list[str]) -> str:
    """A pattern for a SELECT whose backticks hold only `names`, as JSON spells them."""
    spelled = (json.dumps(name, ensure_ascii=False)[1:-1] for name in names if "`" not in name)
    known = "|".join(re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", name) for name in spelled)
    known = known if 0 < len(known) < _LONGEST_PATTERN else r'[^`"\\\n]+'
    name, other = f"`({known})`", r'[^`="\\\n]'
    # A bare word after "=" would be a text that lacks its quotes.
    value = rf"[0-9('-]|[a-z_0-9]+[(.]|true|false|date |{name}"
    return rf"""^(SELECT|WITH) ({other}|{name}|= ?({value})){{5,400}}$"""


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


def _is_scaled(entry: Entry) -> bool:
    return any(column.scale != 1 for part in entry.parts for column in part.table.columns)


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
