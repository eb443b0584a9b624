"""From a file to its sheets, or to one table."""

from collections.abc import Iterator
from pathlib import Path

from agent_core.documents import limits
from agent_core.documents.decoding import decode
from agent_core.documents.failures import naming
from agent_core.documents.kinds import kind_of
from agent_core.documents.tables.delimited import delimited_sheet
from agent_core.documents.tables.markup import html_sheets, xml_workbook_sheets
from agent_core.documents.tables.ods import ods_sheets
from agent_core.documents.tables.sheet import Sheet
from agent_core.documents.tables.table import Table
from agent_core.documents.tables.xls import xls_sheets
from agent_core.documents.tables.xlsx import xlsb_sheets, xlsx_sheets
from agent_core.errors import DeskhandError

WORKBOOKS = {
    "xlsx": xlsx_sheets,
    "xlsb": xlsb_sheets,
    "xls": xls_sheets,
    "ods": ods_sheets,
    "xml-workbook": xml_workbook_sheets,
}


def load_table(
    path: Path | str,
    sheet: str | int | None = None,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
) -> Table:
    """A CSV file or a sheet, exactly as the readers understand it. The options overrule guesses.

    `sheet` is a name or counts from 0; the default is the first visible one that holds anything.
    """
    path = Path(path)
    with naming(path.name):
        sheets = list(_sheets(path, encoding, separator))
    if sheet is None:
        chosen = sorted((one for one in sheets if one.rows), key=lambda one: one.hidden)
    elif isinstance(sheet, int):
        chosen = sheets[sheet:][:1]
    else:
        chosen = [one for one in sheets if one.name.strip().casefold() == sheet.strip().casefold()]
    names = ", ".join(one.name for one in sheets)
    if not chosen:
        problem = "holds no table" if sheet is None else f"has no sheet {sheet!r}, only: {names}"
        raise DeskhandError(f"{path.name} {problem}.")
    table = Table(chosen[0], header_row, decimal, day_first)
    if sheet is None and len(sheets) > 1:
        table.notices.append(f"This is the sheet {table.name}. The file has: {names}.")
    return table


def _sheets(path: Path, encoding: str | None, separator: str | None) -> Iterator[Sheet]:
    kind = kind_of(path)
    if kind in WORKBOOKS:
        return WORKBOOKS[kind](path)
    if kind not in ("csv", "text", "html"):
        raise DeskhandError("it is neither a workbook nor a CSV file")
    limits.require_within(path.stat().st_size, limits.TEXT_BYTES, "bytes")
    if kind == "html":
        return html_sheets(path.read_bytes(), encoding)
    return iter([delimited_sheet(decode(path.read_bytes(), encoding), path.stem, separator)])
