"""Writing what a sheet keeps in other parts: new charts, pictures, links, comments and tables."""

from typing import Any

from openpyxl.comments.comment_sheet import CommentRecord, CommentSheet
from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.utils import range_boundaries
from openpyxl.xml.functions import tostring

from agent_core.documents.package import Element, parse_xml
from agent_core.errors import DeskhandError
from agent_core.office.parts import RELATIONS, Parts, add_child
from agent_core.office.sheet_cells import CellChanges
from agent_core.office.sheet_settings import SHEET_ORDER, child

_ID = f"{{{RELATIONS}}}id"
_TYPE = "application/vnd.openxmlformats-officedocument."
_NO_DRAWING = b'<wsDr xmlns="http://schemas.openxmlformats.org/drawingml/2006/spreadsheetDrawing"/>'


class SheetObjects:
    def __init__(self, parts: Parts, part: str, frame: Element, sheet: Any) -> None:
        self._parts = parts
        self._part = part
        self._frame = frame
        self._sheet = sheet

    def write(self, changes: CellChanges) -> None:
        cells = changes.cells.values()
        self._add_drawings()
        self._add_links([cell for cell in cells if cell.hyperlink])
        self._add_comments([cell for cell in cells if cell.comment])
        self._write_tables(changes)

    def _add_drawings(self) -> None:
        parts, new = self._parts, SpreadsheetDrawing()
        new.charts, new.images = self._sheet._charts, self._sheet._images
        if not new:
            return
        if not parts.related(self._part, "drawing"):
            name = parts.add("xl/drawings/drawing{}.xml", _NO_DRAWING, f"{_TYPE}drawing+xml")
            self._element("drawing").set(_ID, parts.relate(self._part, "drawing", name))
        drawing, ids = parts.related(self._part, "drawing")[0], {}
        anchors = parse_xml(tostring(new._write()))
        for number, one in enumerate([*new.charts, *new.images], 1):
            if number <= len(new.charts):
                kind, pattern, content = "chart", "xl/charts/chart{}.xml", tostring(one._write())
                name = parts.add(pattern, content, f"{_TYPE}drawingml.chart+xml")
            else:
                kind, pattern = "image", f"xl/media/image{{}}.{one.format}"
                name = parts.add(pattern, one._data(), f"image/{one.format}")
            ids[f"rId{number}"] = parts.relate(drawing, kind, name)
        root = parts.xml(drawing)
        last = max((int(one.get("id")) for one in root.iter("{*}cNvPr")), default=0)
        for number, shape in enumerate(anchors.iter("{*}cNvPr"), last + 1):
            shape.set("id", str(number))
        for element in anchors.iter():
            element.attrib.update({k: ids[v] for k, v in element.items() if RELATIONS in k})
        root.extend(anchors)
        parts.put(drawing, root)

    def _add_links(self, cells: list[Any]) -> None:
        for cell in cells:
            links, link = self._element("hyperlinks"), cell.hyperlink
            links[:] = [one for one in links if one.get("ref") != cell.coordinate]
            entry = add_child(links, "hyperlink", ref=cell.coordinate)
            if link.location:
                entry.set("location", link.location)
            if link.target:
                to = self._parts.relate(self._part, "hyperlink", link.target, outside=True)
                entry.set(_ID, to)

    def _add_comments(self, cells: list[Any]) -> None:
        if not cells:
            return
        if self._frame.find("{*}legacyDrawing") is not None:
            raise DeskhandError(
                f"{self._sheet.title} has comments or controls, which a new comment would spoil. "
                "Set .comment back to None, and put the note in a cell."
            )
        parts, notes = (
            self._parts,
            CommentSheet.from_comments([*map(CommentRecord.from_cell, cells)]),
        )
        text = parts.add("xl/comments{}.xml", tostring(notes.to_tree()), notes.mime_type)
        boxes = parts.add(
            "xl/drawings/vmlDrawing{}.vml", notes.write_shapes(), f"{_TYPE}vmlDrawing"
        )
        parts.relate(self._part, "comments", text)
        self._element("legacyDrawing").set(_ID, parts.relate(self._part, "vmlDrawing", boxes))

    def _write_tables(self, changes: CellChanges) -> None:
        parts = self._parts
        stored = {parts.xml(n).get("displayName"): n for n in parts.related(self._part, "table")}
        for table in self._sheet.tables.values():
            name = stored.pop(table.displayName, None) or self._add_table(table)
            root = parts.xml(name)
            left, top, right, _ = range_boundaries(table.ref)
            renamed = any((top, column) in changes.rewritten for column in range(left, right + 1))
            if renamed or root.get("ref") != table.ref:
                self._fit_table(root, table)
                parts.put(name, root)
        if stored:
            raise DeskhandError(f"The table {next(iter(stored))} can't be removed or renamed.")

    def _add_table(self, table: Any) -> str:
        parts = self._parts
        others = (name for owner in list(parts) for name in parts.related(owner, "table"))
        table.id = 1 + max((int(parts.xml(name).get("id")) for name in others), default=0)
        table._initialise_columns()
        root = parse_xml(tostring(table.to_tree()))
        self._fit_table(root, table)
        name = parts.add("xl/tables/table{}.xml", tostring(root), table.mime_type)
        listing = self._element("tableParts")
        add_child(listing, "tablePart").set(_ID, parts.relate(self._part, "table", name))
        listing.set("count", str(len(listing)))
        return name

    def _fit_table(self, root: Element, table: Any) -> None:
        """Excel calls a file damaged if a table's columns differ from its header cells."""
        left, top, right, _ = range_boundaries(table.ref)
        for element in (root, *([] if table.totalsRowCount else root.findall("{*}autoFilter"))):
            element.set("ref", table.ref)
        columns = root.find("{*}tableColumns")
        del columns[right - left + 1 :]
        while len(columns) <= right - left:
            new = 1 + max(int(one.get("id")) for one in columns)
            add_child(columns, "tableColumn", id=str(new), name=f"Column{new}")
        columns.set("count", str(len(columns)))
        for number, column in enumerate(columns if table.headerRowCount else (), left):
            if (header := self._sheet.cell(top, number)).data_type != "s":
                raise DeskhandError(f"{header.coordinate} heads a table, so it must hold text.")
            column.set("name", header.value.replace("\n", "_x000a_"))

    def _element(self, name: str) -> Element:
        return child(self._frame, name, SHEET_ORDER)
