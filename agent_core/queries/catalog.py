"""Which stored table each name in a query stands for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agent_core.documents.blocks import counted
from agent_core.documents.document import Document
from agent_core.documents.tables.bulk import quoted
from agent_core.documents.tables.model import Table
from agent_core.queries.names import ALL_ROWS, names_of, slug

_LISTED_TABLES, _LISTED_COLUMNS, _LISTED_FILES = 30, 40, 4


class Part(NamedTuple):
    document: Document
    table: Table


@dataclass
class Entry:
    """One table, or the like tables of a folder's files."""

    name: str
    parts: list[Part]
    is_folder: bool = False
    guesses: list[str] = field(default_factory=list)


class Catalog:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._by_name: dict[str, Entry] = {}
        self._aliases: dict[str, Entry] = {}

    def add_file(self, document: Document) -> None:
        """A file that is added later gives way where names clash."""
        for table, names in names_of(document.name, document.tables()):
            self._add(names, [Part(document, table)])

    def add_folder(self, name: str, documents: Sequence[Document], missing: list[str]) -> None:
        """`missing` are the files that could not be read."""
        tables = {one: [table for table, _ in names_of("", one.tables())] for one in documents}
        firsts = Counter(_columns(found[0]) for found in tables.values() if found)
        if not firsts:
            return
        usual = firsts.most_common(1)[0][0]
        parts, unlike, partly = [], [], []
        for document, found in tables.items():
            like = [t for t in found if len(usual & _columns(t)) * 2 > len(usual | _columns(t))]
            parts += [Part(document, table) for table in like[:1]]
            if not like:
                unlike.append(document.name)
            elif like[1:]:
                partly.append(document.name)
        entry = self._add([slug(name)], parts)
        entry.is_folder = True
        lacking = [part.document.name for part in parts if usual - _columns(part.table)]
        for files, wording in (
            (unlike, "left out {} without these columns"),
            (missing, "left out {} that could not be read"),
            (partly, "took only the first such table of {}"),
            (lacking, "some columns are missing in {}"),
        ):
            if files:
                listed = ", ".join(files[:_LISTED_FILES]) + ", …" * (len(files) > _LISTED_FILES)
                entry.guesses.append(f"{wording.format(counted(len(files), 'file'))} ({listed})")

    def find(self, word: str) -> Entry | None:
        names = (word, word.removesuffix(ALL_ROWS))
        found = (known.get(name) for name in names for known in (self._by_name, self._aliases))
        return next(filter(None, found), None)

    def gives_all_rows(self, word: str) -> bool:
        return word not in self._by_name and word not in self._aliases

    def described(self, entries: Sequence[Entry] | None = None) -> str:
        entries = self.entries if entries is None else entries
        lines = [_described(entry) for entry in entries[:_LISTED_TABLES]]
        if rest := entries[_LISTED_TABLES:]:
            lines.append(f"And {len(rest):,} more, up to {rest[-1].name}.")
        return "\n".join(lines)

    def _add(self, names: list[str], parts: list[Part]) -> Entry:
        name = next((one for one in names if one not in self._by_name), names[0])
        while name in self._by_name:
            name += "_"
        entry = self._by_name[name] = Entry(name, parts)
        self.entries.append(entry)
        for alias in names:
            self._aliases.setdefault(alias, entry)
        return entry


def _columns(table: Table) -> frozenset[str]:
    return frozenset(name.casefold() for name in table.header)


def _described(entry: Entry) -> str:
    document, table = entry.parts[0]
    columns = [f"{quoted(c.name)} {c.kind}" for c in table.columns[:_LISTED_COLUMNS]]
    columns += ["…"] * (len(table.columns) > _LISTED_COLUMNS)
    where = counted(len(entry.parts), "file") if entry.is_folder else document.name
    if not entry.is_folder and table.rows and not table.bulk:
        where += f", {table.rows[0].place}"
    rows = counted(sum(part.table.data_rows for part in entry.parts), "row")
    title = f" {table.title[:80]}" if table.title and not entry.is_folder else ""
    return f"{entry.name}({', '.join(columns)}): {rows} of {where}.{title}"
