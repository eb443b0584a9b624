"""Which stored table each name in a query stands for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agent_core.documents.blocks import counted
from agent_core.documents.document import Document
from agent_core.documents.tables.bulk import literal, quoted
from agent_core.documents.tables.model import Column, Table
from agent_core.documents.tables.rows import ComputedColumn, columns_to_compute
from agent_core.documents.tables.sheet import plain
from agent_core.queries.names import ALL_ROWS, names_of, slug

_LISTED_TABLES, _LISTED_COLUMNS, _LISTED_FILES = 30, 40, 4
_SAMPLED_TABLES, _FEW_VALUES, _LONGEST_VALUE = 8, 6, 24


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

    def sampled(self, rows: int = 0) -> str:
        """For a guided model, which needs to see how the cells are spelled."""
        return "\n".join(_sampled(entry, rows) for entry in self.entries[:_SAMPLED_TABLES])

    def names(self) -> list[str]:
        """Every table and column."""
        tables = (name for entry in self.entries for name in (entry.name, entry.name + ALL_ROWS))
        columns = (one for entry in self.entries for one in _all_columns(entry))
        return list(dict.fromkeys([*tables, *(column.name for column, _ in columns)]))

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


def _all_columns(entry: Entry) -> list[ComputedColumn]:
    computed = columns_to_compute(entry.parts[0].table, sample=True)
    files = ComputedColumn(Column(-1, "_file"), [part.document.name for part in entry.parts])
    return [*computed, *[files] * entry.is_folder]


def _sampled(entry: Entry, rows: int) -> str:
    computed = _all_columns(entry)[:_LISTED_COLUMNS]
    columns = ", ".join(f"`{one.column.name}` ({_kind_or_values(one)})" for one in computed)
    count = counted(sum(part.table.data_rows for part in entry.parts), "row")
    first = zip(*(values[:rows] for _, values in computed), strict=False)
    lines = (" | ".join("NULL" if c is None else plain(c)[:60] for c in row) for row in first)
    return "\n".join([f"`{entry.name}`, {count}: {columns}", *lines])


def _kind_or_values(computed: ComputedColumn) -> str:
    """The values of a category, since a filter has to name them."""
    column, values = computed
    distinct = list(dict.fromkeys(str(value) for value in values if value is not None))
    is_few = 0 < len(distinct) <= min(_FEW_VALUES, len(values) // 2)
    is_short = all(len(value) <= _LONGEST_VALUE for value in distinct)
    is_category = column.kind == "text" and is_few and is_short
    return "/".join(map(literal, distinct)) if is_category else column.kind
