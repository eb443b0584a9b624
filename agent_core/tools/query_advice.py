"""What a model is told when its query fails or matches nothing, so that it can mend it."""

import re
from difflib import get_close_matches
from typing import Any

from agent_core.documents.excerpts import as_data
from agent_core.queries.catalog import Catalog, Entry
from agent_core.queries.functions import GROWTH_USAGE
from agent_core.queries.names import slug
from agent_core.tools.query import NOT_GROUPED, Query

_LISTED = 20


def about_unmatched(column: str, text: str, nearest: list[str], holders: list[str]) -> str:
    if holders and column.lower() not in map(str.lower, holders):
        return f"No cell of {column} is '{text}'. It is in the column {holders[0]}."
    return f"No cell of {column} is '{text}'. The nearest: {'; '.join(nearest)}"


def table_list(query: Query) -> str:
    catalog, unopened = query.catalog, query.unopened
    more = ", ".join(unopened[:_LISTED]) + ", …" * (len(unopened) > _LISTED)
    lines = filter(None, (catalog.described(), more and f"Read when a query names them: {more}"))
    text = "\n".join(lines)
    return (
        as_data(text, "tables")
        if text
        else "No file in this chat has a table. Name one in `files`."
    )


def failure(query: Query, reply: dict[str, Any], *, guided: bool) -> str:
    catalog, entries = query.catalog, query.entries
    error, named = reply["error"], list({id(one): one for one in entries.values()}.values())
    if reply["kind"] == "PermissionException":
        return f"A query can read no file by its path. Its tables:\n{table_list(query)}"
    if reply["kind"] == "OutOfMemoryException":
        return "The query needs more memory or disk than it may use. Filter or group it sooner."
    if missing := re.search(r'Table with name "?(.+?)"? does not exist', error):
        names = [*(entry.name for entry in catalog.entries), *query.unopened]
        nearest = _nearest(slug(missing[1]), names)
        return f"There is no table {missing[1]}.{nearest}\n{table_list(query)}"
    if loose := NOT_GROUPED.search(error):
        error = f"{loose[1]} is not grouped. " + (
            "Put it in sum() or max(), or leave out GROUP BY."
            if "GROUP BY" in query.sql.upper()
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
