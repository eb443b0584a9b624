"""One query: the tables that it names, and running it in the sandbox."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from agent_core.documents.document import bulk_file
from agent_core.documents.tables.bulk import literal, quoted
from agent_core.errors import DeskhandError
from agent_core.queries.catalog import Catalog, Entry
from agent_core.queries.names import words_in
from agent_core.sandbox.inputs import Inputs
from agent_core.sandbox.session import Session
from agent_core.tools.chat_tables import catalog_of
from agent_core.tools.context import AgentContext
from agent_core.tools.scope import session_name

SECONDS = 120.0
MEMORY_MB = 1024
NOT_GROUPED = re.compile(r'column "(.+?)" must appear in the GROUP BY')
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`([^`]+)`""")
_UNGROUPED_RANKING = re.compile(r"(?!.*\bGROUP BY\b)(.+) (ORDER BY .*\w\(.+)", re.I | re.S)

Outcome = tuple[dict[str, Any], Path | None]
"""The helper's reply, and the Parquet file with all the rows."""


@dataclass
class Query:
    sql: str
    catalog: Catalog
    unopened: Sequence[str] = ()
    """The tables that are there but were not read, since the query doesn't name them."""

    @classmethod
    async def in_chat(cls, context: AgentContext, sql: str, files: Sequence[str] = ()) -> Self:
        sql = _QUOTED.sub(lambda found: quoted(found[1]) if found[1] else found[0], sql)
        return cls(sql, *await catalog_of(context, files, words_in(sql)))

    @property
    def entries(self) -> dict[str, Entry]:
        """The tables that it may name, by the word that it uses."""
        return {word: entry for word in words_in(self.sql) if (entry := self.catalog.find(word))}

    async def run(self, context: AgentContext, stem: str = "query") -> Outcome:
        files, tables = [], {}
        for word, entry in self.entries.items():
            parts = []
            for document, one in entry.parts:
                files.append(document.store)
                files += [bulk_file(document.store)] if one.bulk else []
                parts.append((document.store.name, one.number, document.name * entry.is_folder))
            tables[word] = {"parts": parts, "all_rows": self.catalog.gives_all_rows(word)}
        session = await _session(context)
        reply, delivered = await session.exchange(
            "query",
            Inputs({file.name: file for file in files}),
            SECONDS,
            lambda _: context.paths.new_scratch_file(f"{stem}.parquet"),
            sql=self.sql,
            tables=tables,
            memory_mb=min(MEMORY_MB, session.cell.limits.memory_mb // 2),
        )
        return {**reply, "backend": session.backend.name}, next(iter(delivered), None)

    async def run_leniently(self, context: AgentContext) -> Outcome:
        """With the slips of a small model mended, where only one thing can be meant."""
        reply, result = await self.run(context)
        if (mended := _mended(self.sql, reply)) == self.sql:
            return reply, result
        self.sql = mended
        return await self.run(context)


def _mended(sql: str, reply: dict[str, Any]) -> str:
    ranking = _UNGROUPED_RANKING.fullmatch(sql)
    if ranking and NOT_GROUPED.search(reply.get("error", "")):  # to rank by a sum is to group
        return f"{ranking[1]} GROUP BY ALL {ranking[2]}"
    for _, text, nearest, _ in reply.get("unmatched", ()):
        if len(same := [cell for cell in nearest if cell.casefold() == text.casefold()]) == 1:
            sql = sql.replace(literal(text), literal(same[0]))
    return sql


async def _session(context: AgentContext) -> Session:
    """A query can't reach beyond its tables anyway, so it runs even where nothing isolates."""
    sandbox, settings = context.services.query_sandbox, context.scope.settings.sandbox
    name = session_name(context.log)
    # A container's image has no DuckDB of ours.
    backend = "process" if settings.backend == "process" else "native"
    with suppress(DeskhandError):
        return await sandbox.session(name, settings.model_copy(update={"backend": backend}))
    return await sandbox.session(name, settings.model_copy(update={"backend": "process"}))
