"""The names by which SQL knows the tables of a chat's files."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePath

from agent_core.documents.tables.model import Table

ALL_ROWS = "_all"
"""After a table's name, it gives the totals too."""

_WORD = re.compile(r"""\"((?:[^"]|"")+)"|'((?:[^']|'')+)'|(\w+)""")


def slug(name: str) -> str:
    """`Q3 Käufe` as `q3_käufe`, which needs no quotes."""
    bare = re.sub(r"\W+", "_", unicodedata.normalize("NFC", name).lower()).strip("_") or "table"
    return f"t_{bare}" if bare[0].isdigit() else bare


def stem_of(file: str) -> str:
    return slug(PurePath(file).stem)


def words_in(sql: str) -> set[str]:
    """All in a query that could be a table's name."""
    return {slug("".join(found)) for found in _WORD.findall(sql)}


def names_of(file: str, tables: Iterable[Table]) -> list[tuple[Table, list[str]]]:
    """Each table with its names, the usual one first. The first in sight has the file's stem."""
    stem, named = stem_of(file), []
    for count, table in enumerate(sorted(tables, key=lambda t: (t.hidden, t.is_cover)), 1):
        names = [stem, slug(PurePath(file).name), slug(file)] if count == 1 else []
        own = [slug(table.name)] if not re.fullmatch(r"Table[ \d()]*", table.name) else []
        names += [*(f"{stem}_{name.removeprefix('t_')}" for name in own), f"{stem}_{count}", *own]
        named.append((table, names))
    return named
