"""A few cells far below all others in an xlsx sheet, such as a slip in its last row.

calamine holds every cell up to the farthest value, so these are read apart from the grid.
"""

import io
import re
import zipfile
from pathlib import Path
from typing import Any

from agent_core.documents.tables.sheet import Value, column_of

_GAP_ROWS, _MOST_STRAYS = 10_000, 200
_CELL = re.compile(r'<c r="([A-Z]+)(\d+)"([^>]*(?<!/)>(?!</c>).*?</c>)', re.S)


def split_strays(xml: str) -> tuple[str, list[re.Match[str]]]:
    """The sheet without the rows after such a gap, and their cells."""
    end = cut = at = xml.rfind("</sheetData>")
    below = 0
    for _ in range(_MOST_STRAYS):
        start = xml.rfind('<row r="', 0, max(at, 0))
        row = int(xml[start + 8 : xml.index('"', start + 8)]) if start >= 0 else 0
        if below - row > _GAP_ROWS:
            cut = at
        if start < 0:
            break
        at, below = start, row
    cells = list(_CELL.finditer(xml, cut, end)) if cut < end else []
    return (xml[:cut] + xml[end:], cells) if 0 < len(cells) <= _MOST_STRAYS else (xml, [])


def book_with(path: Path, part: str, xml: str) -> Any:
    """The workbook, as if that sheet's part were `xml`."""
    from python_calamine import CalamineWorkbook

    copy = io.BytesIO()
    with zipfile.ZipFile(path) as original, zipfile.ZipFile(copy, "w") as changed:
        for name in original.namelist():
            if name.lower() == part.lower():
                changed.writestr(name, xml.encode())
            elif not re.search(r"/(worksheets|media|pivotCache)/", name):
                changed.writestr(name, original.read(name))
    copy.seek(0)
    return CalamineWorkbook.from_filelike(copy)


def stray_values(
    path: Path, part: str, sheet: str, cells: list[re.Match[str]]
) -> dict[tuple[int, int], Value]:
    rows = "".join(f'<row r="{n}"><c r="A{n}"{c[3]}</row>' for n, c in enumerate(cells, 1))
    book = book_with(path, part, f"<worksheet><sheetData>{rows}</sheetData></worksheet>")
    values = book.get_sheet_by_name(sheet)
    found = values.to_python(skip_empty_area=False) if values.end else []
    pairs = zip(cells, found, strict=False)
    return {(int(c[2]) - 1, column_of(c[1])): row[0] for c, row in pairs if row[0] != ""}
