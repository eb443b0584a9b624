"""What the user has said of a file's tables. It goes by the file's content, wherever that moves."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent_core.config.atomic import replacing
from agent_core.documents.tables.model import Correction, Role, Table

SUFFIX = "corrections.json"


def read_corrections(file: Path) -> dict[int, Correction]:
    """By the tables' numbers."""
    return corrections_from(file.read_text("utf-8")) if file.exists() else {}


def corrections_from(text: str) -> dict[int, Correction]:
    return {int(number): _correction(**one) for number, one in json.loads(text).items()}


def write_corrections(file: Path, corrections: Mapping[int, Correction]) -> None:
    kept = {n: vars(c) | {"by_user": True} for n, c in corrections.items() if c != Correction()}
    with replacing(file) as draft:
        draft.write_text(json.dumps(kept, sort_keys=True), "utf-8")


def with_role(given: Correction, table: Table, rows: Sequence[int], role: Role) -> Correction:
    """`given`, and that the rows at these positions have this role."""
    others = {position: one for position, one in given.roles.items() if position not in rows}
    if role == "header":
        return replace(given, header=tuple(rows), roles=others)
    header = given.header
    if any(row.position in rows for row in table.head):  # the body now starts sooner
        above = (row for row in table.head if row.role == "header" and row.position < min(rows))
        header = tuple(row.position for row in above)
    return replace(given, header=header, roles=others | dict.fromkeys(rows, role))


def _correction(header: list[int] | None, roles: dict[str, Any], **notation: Any) -> Correction:
    by_position = {int(position): role for position, role in roles.items()}
    return Correction(None if header is None else tuple(header), by_position, **notation)
