"""A workbook with openpyxl's interface, whose save changes only what the code changed.

The objects are openpyxl's, and so is the XML of new styles, charts and rules. Only the saving is
ours, because no library that we tried does it. openpyxl writes the whole file afresh from the parts
that it understands, and drops the rest. wolfxl 2.0 keeps them, but on workbooks saved by Excel it
raised on reading or appending to a new sheet, dropped that sheet at a second save, lost the fill or
raised when a header's style was copied, and refused openpyxl's own Font.
"""

from pathlib import Path
from typing import Any

from lxml import etree
from openpyxl import Workbook
from openpyxl.reader.workbook import WorkbookParser
from openpyxl.styles.cell_style import StyleArray
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.worksheet.table import Table

from agent_core.documents.package import Package
from agent_core.errors import DeskhandError
from agent_core.office.book_index import EMPTY_SHEET, names_of, write_index
from agent_core.office.book_styles import write_styles
from agent_core.office.parts import Parts
from agent_core.office.sheet_cells import CellChanges
from agent_core.office.sheet_objects import SheetObjects
from agent_core.office.sheet_settings import settings_of, write_settings
from agent_core.office.sheet_xml import MAIN, SharedStrings, SheetXml, sheet_parts
from agent_core.office.stored_sheet import StoredSheet


class StoredWorkbook(Workbook):  # type: ignore[misc]
    def __init__(self, path: Path, data_only: bool = False) -> None:
        super().__init__()
        self._sheets.clear()
        self.parts = parts = Parts.read(path)
        if MAIN.encode() not in parts[parts.main]:
            raise DeskhandError(
                f"{path.name} is not an ordinary xlsx or xlsm workbook. load_table reads other "
                "kinds; to edit it, ask the user to save it as xlsx."
            )
        self.suffix = path.suffix.lower()
        self.strings = SharedStrings(parts)
        with Package(path) as package:
            parser = WorkbookParser(package, parts.main, keep_links=False)
            parser.wb = self
            parser.parse()
            apply_stylesheet(package, self)
        self._cell_styles._dict.setdefault(StyleArray(), 0)  # "no style" is the file's first
        for listed in (self._cell_styles, self._fonts, self._fills, self._borders):
            listed.clean = True  # or openpyxl numbers them afresh, skipping duplicates
        worksheets = sheet_parts(parts)
        for entry in parts.xml(parts.main).iter("{*}sheet"):
            if part := worksheets.get(title := entry.get("name")):
                sheet = StoredSheet(self, title, SheetXml(parts[part], self.strings), data_only)
                self._add_sheet(sheet)
                for table in parts.related(part, "table"):
                    sheet.tables.add(Table.from_tree(parts.xml(table)))
            else:
                sheet = self.create_chartsheet(title)
            sheet.sheet_state = entry.get("state", "visible")
        parser.assign_names()
        self._as_read = list(self._sheets)
        self._active_as_read = self._active_sheet_index
        self._names = names_of(self)
        self._settings = {sheet: settings_of(sheet) for sheet in self.worksheets}

    def save(self, filename: str | Path) -> None:
        path = Path(filename)
        if path.suffix.lower() != self.suffix:
            raise DeskhandError(f"Excel would not open {path.name}. End the name in {self.suffix}.")
        path.write_bytes(self.edited().packed())

    def edited(self) -> Parts:
        """The parts as they were read, with every change since."""
        parts = Parts(self.parts)
        if self._active_sheet_index != self._active_as_read:
            for sheet in self.worksheets:  # with two selected, Excel would type into both
                sheet.sheet_view.tabSelected = sheet is self.active or None
        places = write_index(parts, self, self._as_read, self._names)
        formulas_gone = any(sheet not in self._sheets for sheet in self._as_read)
        for sheet, part in places.items():
            formulas_gone |= self._write_sheet(parts, part, sheet)
        write_styles(parts, self)
        # Excel rebuilds this list of formulas, and calls the file damaged if it has one too many.
        for chain in parts.related(parts.main, "calcChain") if formulas_gone else ():
            parts.remove(parts.main, chain)
        return parts

    def _write_sheet(self, parts: Parts, part: str, sheet: Any) -> bool:
        """Returns whether a formula was replaced."""
        is_new = sheet not in self._settings
        stored = SheetXml(EMPTY_SHEET, self.strings) if is_new else sheet.stored
        changes, frame = CellChanges(sheet, stored), stored.frame()
        as_read = etree.tostring(frame)
        write_settings(frame, self._settings.get(sheet, {}), settings_of(sheet))
        SheetObjects(parts, part, frame, sheet).write(changes)
        for extent in frame.findall("{*}dimension") if changes.rewritten else ():
            left, top, right, bottom = range_boundaries(extent.get("ref"))
            rows, columns = zip(*changes.rewritten, (top, left), (bottom, right), strict=True)
            first, last = get_column_letter(min(columns)), get_column_letter(max(columns))
            extent.set("ref", f"{first}{min(rows)}:{last}{max(rows)}")
        rows_changed, frame_changed = changes.rows(), etree.tostring(frame) != as_read
        if rows_changed or frame_changed:
            parts[part] = stored.joined(rows_changed, frame if frame_changed else None)
        return changes.replaces_formulas
