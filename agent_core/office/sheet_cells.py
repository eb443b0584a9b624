"""Writing the cells that have changed into a sheet's rows. The others keep their XML."""

import math
from collections import defaultdict
from html import escape
from typing import Any

from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.xml.functions import tostring

from agent_core.errors import DeskhandError
from agent_core.office.sheet_xml import (
    FORMULA,
    Position,
    SheetXml,
    address,
    attributes,
    with_attributes,
)
from agent_core.office.stored_sheet import StoredSheet, content_of


class CellChanges:
    def __init__(self, sheet: Any, stored: SheetXml) -> None:
        self._sheet = sheet
        self._stored = stored
        self._is_stored = isinstance(sheet, StoredSheet)
        self.cells: dict[Position, Any] = sheet._cells.loaded if self._is_stored else sheet._cells
        self.rewritten: set[Position] = set()
        self.replaces_formulas = False
        self._rows: dict[int, dict[int, str]] = {}
        self._compare(sheet._cells.as_read if self._is_stored else {})

    def rows(self) -> dict[int, str]:
        """The XML of each row that differs."""
        settings: dict[int, dict[str, str | None]] = defaultdict(dict)
        for row, dimension in self._sheet.row_dimensions.items():
            before = dict(self._sheet.row_dimensions.as_read(row)) if self._is_stored else {}
            if dict(dimension) != before:
                settings[row] = dict.fromkeys(before) | dict(dimension)
        rows = {}
        for row in {*self._rows, *settings}:
            opening = self._stored.rows.get(row, f'<row r="{row}">').partition(">")[0].rstrip("/")
            opening = with_attributes(f"{opening}>", {"spans": None, **settings[row]})
            rows[row] = opening + "".join(x for _, x in sorted(self._row(row).items())) + "</row>"
        return rows

    def _compare(self, as_read: dict[Position, Any]) -> None:
        broken_groups = set()
        for position in {*self.cells, *as_read}:
            cell, (row, column) = self.cells.get(position), position
            content, style = as_read.get(position, ((), None))
            restyled = cell is not None and (cell._style != style if style else cell.has_style)
            if cell is None or content_of(cell) != content:
                if formula := FORMULA.search(self._row(row).get(column, "")):
                    self.replaces_formulas = True
                    broken_groups.add(formula[2] and attributes(formula[0]).get("si"))
                self._row(row)[column] = _cell_xml(cell) if cell is not None else ""
                self.rewritten.add(position)
            elif restyled:
                xml = self._row(row).get(column, f'<c r="{address(position)}"/>')
                self._row(row)[column] = with_attributes(xml, {"s": str(cell.style_id)})
        for group in filter(None, broken_groups):
            self._unshare(f' si="{group}"')
        self._require_visible()

    def _unshare(self, mark: str) -> None:
        """The first cell held the formula for the whole group, so each now needs its own."""
        for row in (row for row, xml in self._stored.rows.items() if mark in xml):
            cells, elements = self._stored.cells(row), self._row(row)
            for column, xml in elements.items():
                if (found := FORMULA.search(xml)) and mark in found[1]:
                    own = f"<f>{escape((cells[column].formula or '')[1:], False)}</f>"
                    elements[column] = xml.replace(found[0], own)

    def _require_visible(self) -> None:
        for merged in self._sheet.merged_cells.ranges:
            for position in self.rewritten.intersection(list(merged.cells)[1:]):
                if getattr(self.cells.get(position), "value", None) is not None:
                    raise DeskhandError(
                        f"{self._sheet.title}!{address(position)} is hidden inside the merged "
                        f"cells {merged.coord}. Write to the first of them, or unmerge them."
                    )

    def _row(self, row: int) -> dict[int, str]:
        if row not in self._rows:
            self._rows[row] = self._stored.elements(row)
        return self._rows[row]


def _cell_xml(cell: Any) -> str:
    kind, inside = _stored_form(cell)
    style = f' s="{cell.style_id}"' if cell.has_style else ""
    return f'<c r="{cell.coordinate}"{style}' + (f' t="{kind}">' if kind else ">") + f"{inside}</c>"


def _stored_form(cell: Any) -> tuple[str, str]:
    value = cell._value
    if value is None or value != value:  # NaN and NaT, which pandas has for a blank
        return "", ""
    if isinstance(value, ArrayFormula):
        return "", f'<f t="array" ref="{escape(value.ref)}">{escape(value.text[1:], False)}</f>'
    if isinstance(value, CellRichText):
        return "inlineStr", tostring(value.to_tree()).decode()
    match cell.data_type:
        case "f":
            return "", f"<f>{escape(value[1:], False)}</f>"
        case "s":
            return "inlineStr", f'<is><t xml:space="preserve">{escape(value, False)}</t></is>'
        case "e":
            return "e", f"<v>{escape(value)}</v>"
        case "d":
            value = to_excel(value, cell.parent.parent.epoch)
    if type(value).__name__ == "bool":  # numpy's too
        return "b", f"<v>{int(value)}</v>"
    return ("", f"<v>{value}</v>") if math.isfinite(value) else ("e", "<v>#NUM!</v>")
