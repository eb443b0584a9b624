"""A workbook's row as its reader writes it: `West | B7: 0.182 [shown as 18.2%] | C7: …`."""

import re

from agent_core.documents.places import Place

_ADDRESS = re.compile(r"(?<=\| )([A-Z]{1,3}\d+): ")
_REMARK = re.compile(
    r" ?\[(?:shown as|formula|fill|comment:|link:|merged|hidden)(?:[^\[\]]|\[[^\]]*\])*\]"
)
_LAYOUT = re.compile(r" ?\[(?:fill|merged) [^\]]*\]")
_DISPLAYED = re.compile(r"(?:^|(?<=\| ))[^|\[]* \[shown as ([^\]]*)\]")


def without_addresses(row: str) -> str:
    """Without the digits that are no values."""
    return _LAYOUT.sub("", _ADDRESS.sub("", row))


def as_stored(row: str) -> str:
    row = _ADDRESS.sub("", row)
    return _REMARK.sub("", row) if "[" in row else row


def as_displayed(row: str) -> str:
    return as_stored(_DISPLAYED.sub(r"\1", row) if "[shown as" in row else row)


def cell_place(place: str, row: str, cells_before: int) -> str:
    """The place of one of the row's cells, given that of its first."""
    if (first := Place.of(place)).unit != "cell":
        return place
    addresses = _ADDRESS.findall(" | ".join(row.split(" | ")[: cells_before + 1]))
    return f"cell={first.sheet}!{addresses[-1]}" if addresses else place
