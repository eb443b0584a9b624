"""Writing a sheet's widths, panes, merges, rules and print settings, where they have changed."""

from collections import defaultdict
from types import SimpleNamespace
from typing import Any

from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.xml.functions import tostring

from agent_core.documents.package import Element, parse_xml, tag
from agent_core.office.sheet_xml import MAIN

Settings = dict[str, list[bytes]]
"""The XML that openpyxl would write, by element."""

_WRITERS = (
    *("properties", "views", "format", "cols", "protection", "filter", "merged_cells"),
    *("formatting", "validations", "print", "margins", "page", "header", "breaks"),
)
# Excel refuses a file with these in another order.
SHEET_ORDER = (
    *("sheetPr", "dimension", "sheetViews", "sheetFormatPr", "cols", "sheetData", "sheetCalcPr"),
    *("sheetProtection", "protectedRanges", "scenarios", "autoFilter", "sortState"),
    *("dataConsolidate", "customSheetViews", "mergeCells", "phoneticPr", "conditionalFormatting"),
    *("dataValidations", "hyperlinks", "printOptions", "pageMargins", "pageSetup", "headerFooter"),
    *("rowBreaks", "colBreaks", "customProperties", "cellWatches", "ignoredErrors", "smartTags"),
    *("drawing", "legacyDrawing", "legacyDrawingHF", "drawingHF", "picture", "oleObjects"),
    *("controls", "webPublishItems", "tableParts", "extLst"),
)


def settings_of(sheet: Any) -> Settings:
    elements: list[Element] = []
    writer = SimpleNamespace(ws=sheet, xf=SimpleNamespace(send=elements.append))
    sheet.column_dimensions.to_tree()  # which works out the outline level that `format` writes
    for name in _WRITERS:
        getattr(WorksheetWriter, f"write_{name}")(writer)
    settings = defaultdict(list)
    for element in (one for one in elements if one is not None):
        settings[tag(element)].append(tostring(element))
    return dict(settings)


def write_settings(frame: Element, before: Settings, after: Settings) -> None:
    """An element that has not changed stays as stored, with all that openpyxl doesn't know of."""
    for name in {*before, *after}:
        if before.get(name) == after.get(name):
            continue
        stored, known = frame.findall(f"{{*}}{name}"), before.get(name, [])
        unchanged = dict(zip(known, stored, strict=True)) if len(known) == len(stored) else {}
        for element in stored:
            frame.remove(element)
        for xml in after.get(name, ()):
            insert(frame, unchanged.pop(xml) if xml in unchanged else adopted(xml), SHEET_ORDER)


def adopted(xml: bytes) -> Element:
    """openpyxl's elements have no namespace until they are written inside a parent."""
    return parse_xml(b'<parent xmlns="%s">%s</parent>' % (MAIN.encode(), xml))[0]


def insert(parent: Element, element: Element, order: tuple[str, ...]) -> Element:
    later = order[order.index(tag(element)) + 1 :]
    place = next((n for n, child in enumerate(parent) if tag(child) in later), len(parent))
    parent.insert(place, element)
    return element


def child(parent: Element, name: str, order: tuple[str, ...]) -> Element:
    """It is made if it is not there."""
    found = parent.find(f"{{*}}{name}")
    return insert(parent, adopted(f"<{name}/>".encode()), order) if found is None else found
