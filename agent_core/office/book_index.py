"""Writing a workbook's list of sheets and its names, where they have changed."""

import re
from html import escape
from typing import Any

from agent_core.documents.package import Element, relation_id
from agent_core.errors import DeskhandError
from agent_core.office.parts import RELATIONS, Parts, add_child
from agent_core.office.sheet_settings import child
from agent_core.office.sheet_xml import MAIN

BOOK_ORDER = (
    *("definedNames", "calcPr", "oleSize", "customWorkbookViews", "pivotCaches", "smartTagPr"),
    *("smartTagTypes", "webPublishing", "fileRecoveryPr", "webPublishObjects", "extLst"),
)
EMPTY_SHEET = f'<worksheet xmlns="{MAIN}"><dimension ref="A1"/><sheetData/></worksheet>'.encode()
_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"

Names = dict[tuple[Any, str], str]
"""What each name stands for, by its sheet (None for the whole book) and itself."""


def names_of(book: Any) -> Names:
    names = {(None, name): one.attr_text for name, one in book.defined_names.items()}
    for sheet in book.worksheets:
        names |= {(sheet, name): one.attr_text for name, one in sheet.defined_names.items()}
        printed = {"_xlnm.Print_Area": sheet.print_area, "_xlnm.Print_Titles": sheet.print_titles}
        names |= {(sheet, name): text for name, text in printed.items() if text}
    return names


def write_index(parts: Parts, book: Any, stored: list[Any], names: Names) -> dict[Any, str]:
    """`stored` and `names` are the sheets and names as read. Returns the part of each sheet."""
    from lxml import etree

    main, root = parts.main, parts.xml(parts.main)
    as_read, listing = etree.tostring(root), root.find("{*}sheets")
    entries = dict(zip(stored, listing, strict=True))
    for sheet in (one for one in stored if one not in book._sheets):
        parts.remove(main, parts.targets(main)[relation_id(entries[sheet])])
        _require_no_pivot(parts, entries[sheet].get("name"))
    for sheet in book._sheets:
        if sheet not in entries:
            entries[sheet] = _add_sheet(parts, listing, sheet, book)
        elif (title := entries[sheet].get("name")) != sheet.title:
            _require_unreferenced(parts, title)
        entries[sheet].set("name", sheet.title)
        if entries[sheet].get("state", "visible") != sheet.sheet_state:
            entries[sheet].set("state", sheet.sheet_state)
    listing[:] = [entries[sheet] for sheet in book._sheets]
    _write_names(root, book, stored, names)
    for view in root.findall("{*}bookViews/*")[:1]:
        shown = int(view.get("activeTab", 0))
        asked = book.active if book._active_sheet_index != shown else stored[shown % len(stored)]
        if (now := book._sheets.index(asked) if asked in book._sheets else 0) != shown:
            view.attrib.update({"activeTab": str(now), "firstSheet": "0"})
    if etree.tostring(root) != as_read:
        parts.put(main, root)
    targets = parts.targets(main)
    return {sheet: targets[relation_id(entries[sheet])] for sheet in book.worksheets}


def _add_sheet(parts: Parts, listing: Element, sheet: Any, book: Any) -> Element:
    if sheet not in book.worksheets:
        raise DeskhandError("A chart sheet can't be added. Put the chart on a worksheet.")
    number = 1 + max(int(one.get("sheetId")) for one in listing)
    part = parts.add("xl/worksheets/sheet{}.xml", EMPTY_SHEET, _SHEET_TYPE)
    entry = add_child(listing, "sheet", name=sheet.title, sheetId=str(number))
    entry.set(f"{{{RELATIONS}}}id", parts.relate(parts.main, "worksheet", part))
    return entry


def _write_names(root: Element, book: Any, stored: list[Any], before: Names) -> None:
    after, elements = names_of(book), {}
    for element in root.findall("{*}definedNames/*"):
        owner = element.get("localSheetId")
        elements[owner and stored[int(owner)], element.get("name")] = element
    for key in (key for key in after if after[key] != before.get(key)):
        if key not in elements:
            listing = child(root, "definedNames", BOOK_ORDER)
            elements[key] = add_child(listing, "definedName", name=key[1])
        elements[key].text = after[key].removeprefix("=")
    for key, element in elements.items():
        if (key in before and key not in after) or key[0] not in (None, *book._sheets):
            (listing := element.getparent()).remove(element)
            if not len(listing):
                root.remove(listing)
        elif key[0] is not None:
            element.set("localSheetId", str(book._sheets.index(key[0])))


def _require_unreferenced(parts: Parts, title: str) -> None:
    name = re.escape(escape(title, False)).replace("'", "(?:'|&apos;){1,2}")
    mention = re.compile(rf"""{name}(?:'|&apos;)?[!:]| sheet="{name}\"""".encode(), re.IGNORECASE)
    if any(mention.search(part) for name, part in parts.items() if name.endswith(".xml")):
        raise DeskhandError(
            f"The sheet {title} can't be renamed: formulas, names, charts or pivots refer to it. "
            "Set its title back."
        )


def _require_no_pivot(parts: Parts, title: str) -> None:
    """Slicers and charts elsewhere may hang on a pivot, and Excel would call the file damaged."""
    tables = [name for name in parts if "pivotTables/pivot" in name]
    used = {cache for name in tables for cache in parts.related(name, "pivotCacheDefinition")}
    if set(parts.related(parts.main, "pivotCacheDefinition")) - used:
        raise DeskhandError(f"The sheet {title} holds a pivot, so it can't be removed. Hide it.")
