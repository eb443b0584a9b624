"""From a file to its sheets, or to one table."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agent_core.documents import limits
from agent_core.documents.decoding import decode
from agent_core.documents.failures import naming
from agent_core.documents.kinds import kind_of
from agent_core.documents.tables.analysis import find_tables
from agent_core.documents.tables.delimited import delimited_sheet
from agent_core.documents.tables.markup import html_sheets, xml_workbook_sheets
from agent_core.documents.tables.model import Correction, Remark, Table
from agent_core.documents.tables.ods import ods_sheets
from agent_core.documents.tables.sheet import Sheet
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
    header = None
    if header_row is not None:
        rows = range(len(chosen[0].rows))
        header = tuple(row for row in rows if chosen[0].number_of(row) == header_row)
    correction = Correction(header, decimal=decimal, day_first=day_first)
    if not (tables := find_tables(chosen[0], {0: correction})):
        raise DeskhandError(f"{path.name} holds no table.")
    table = tables[0]
    if sheet is None and len(sheets) > 1:
        said = Remark(f"This is the sheet {table.name}. The file has: {names}.")
        table = replace(table, remarks=(*table.remarks, said))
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
