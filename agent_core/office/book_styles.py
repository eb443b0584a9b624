"""Adding the styles that an edit made to a workbook's own, whose numbers all stay as they are."""

from typing import Any

from openpyxl.styles.cell_style import CellStyle
from openpyxl.styles.numbers import BUILTIN_FORMATS_MAX_SIZE
from openpyxl.xml.functions import tostring

from agent_core.documents.package import Element
from agent_core.office.parts import Parts, add_child
from agent_core.office.sheet_settings import adopted, child

_ORDER = (
    *("numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs", "cellStyles", "dxfs"),
    *("tableStyles", "colors", "extLst"),
)


def write_styles(parts: Parts, book: Any) -> None:
    [name] = parts.related(parts.main, "styles")
    root = parts.xml(name)
    known, known_rules = len(child(root, "cellXfs", _ORDER)), len(root.findall("{*}dxfs/*"))
    new, new_rules = book._cell_styles[known:], book._differential_styles.styles[known_rules:]
    if not (new or new_rules):
        return
    for listed in ("fonts", "fills", "borders"):
        _extend(root, listed, getattr(book, f"_{listed}")[len(child(root, listed, _ORDER)) :])
    _extend(root, "cellXfs", [_cell_style(root, book, style) for style in new])
    _extend(root, "dxfs", new_rules)
    parts.put(name, root)


def _extend(root: Element, name: str, new: list[Any]) -> None:
    if new:
        listing = child(root, name, _ORDER)
        listing.extend(adopted(tostring(one.to_tree())) for one in new)
        listing.set("count", str(len(listing)))


def _cell_style(root: Element, book: Any, style: Any) -> Any:
    made = CellStyle.from_array(style)
    made.applyNumberFormat = made.applyFont = made.applyFill = made.applyBorder = True
    if style.alignmentId:
        made.alignment = book._alignments[style.alignmentId]
    if style.protectionId:
        made.protection = book._protections[style.protectionId]
    if style.xfId >= len(root.findall("{*}cellStyleXfs/*")):
        made.xfId = 0  # a new named style keeps its look, and not its name
    if (custom := style.numFmtId - BUILTIN_FORMATS_MAX_SIZE) >= 0:
        made.numFmtId = _format_id(root, book._number_formats[custom])
    return made


def _format_id(root: Element, code: str) -> int:
    """openpyxl renumbers these when it reads them."""
    listing = child(root, "numFmts", _ORDER)
    ids = {one.get("formatCode"): int(one.get("numFmtId")) for one in listing}
    if code not in ids:
        taken = (int(one.get("numFmtId")) for one in root.iter("{*}numFmt"))
        ids[code] = max([BUILTIN_FORMATS_MAX_SIZE - 1, *taken]) + 1
        add_child(listing, "numFmt", numFmtId=str(ids[code]), formatCode=code)
        listing.set("count", str(len(listing)))
    return ids[code]
