"""Excel's zipped workbooks. calamine reads the values, and the rest comes from the XML.

A sheet's XML is scanned with regular expressions that stop only at the cells of interest: building
a tree of a million cells would take several times as long as reading their values.
"""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from pathlib import Path
from typing import Any

from agent_core.documents import limits
from agent_core.documents.drawings import chart_text, shape_texts
from agent_core.documents.package import Package, refuse_entities, relation_id, text_of
from agent_core.documents.tables.sheet import (
    NOT_CALCULATED,
    Sheet,
    column_of,
    letters,
    span_of,
)
from agent_core.documents.tables.strays import book_with, split_strays, stray_values
from agent_core.documents.tables.styles import Styles
from agent_core.workers.child import report

_TRUE = ("1", "true")
_REFERENCE = re.compile(
    r"""("[^"]*"|'[^']*'|\[[^\]]*\])|(?<![\w.])(\$?)([A-Z]{1,3})(\$?)(\d+)(?![\w(!])"""
)
_FORMULA = re.compile(r"<f\b([^>]*?)(?:/>|>([^<]*)</f>)\s*(?:<v[^>/]*>([^<]*)</v>|(<is>))?")


def xlsx_sheets(path: Path) -> Iterator[Sheet]:
    from python_calamine import CalamineWorkbook

    with Package(path) as package, path.open("rb") as file, ThreadPoolExecutor(1) as beside:
        main = package.main_part("xl/workbook.xml")
        parts, styles = package.relations(main), Styles(package, main)
        entries = list(package.xml(main).iter("{*}sheet"))
        book = CalamineWorkbook.from_filelike(file)
        for number, entry in enumerate(entries):
            sheet = Sheet(entry.get("name"), hidden=entry.get("state", "visible") != "visible")
            report(label=f"Reading the sheet {sheet.name}", fraction=number / len(entries))
            kind, part = parts.get(relation_id(entry), ("", ""))
            if kind == "worksheet":
                xml, strays = split_strays(regular_xml(package.part(part)))
                _require_modest_extent(xml)
                if strays:
                    sheet.strays = stray_values(path, part, sheet.name, strays)
                near = book_with(path, part, xml) if strays else book
                # calamine lets go of the interpreter while it parses.
                values = beside.submit(near.get_sheet_by_name, sheet.name)
                _scan_styles(xml, sheet, styles)
                _scan_layout(xml, sheet, package.relations(part))
                sheet.rows = _rows(values.result())
                del values
                _scan_formulas(xml, sheet)
            if part:
                _add_attached_parts(package, part, sheet)
            yield sheet


def xlsb_sheets(path: Path) -> Iterator[Sheet]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    notice = "An xlsb file gives values alone. Save it as xlsx for formulas, colours and comments."
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        for entry in book.sheets_metadata:
            rows = _rows(book.get_sheet_by_name(entry.name))
            hidden = entry.visible != SheetVisibleEnum.Visible
            yield Sheet(entry.name, rows, hidden=hidden, notices=[notice])


def _rows(values: Any) -> list[list[Any]]:
    return values.to_python(skip_empty_area=False) if values.end else []


def regular_xml(content: bytes) -> str:
    """The XML in the one spelling that the scans expect: no prefixes, `r` first in each cell."""
    refuse_entities(content)
    xml = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8")
    if prefix := re.search(r"<(\w+:)worksheet\b", xml[:2000]):
        xml = xml.replace(f"<{prefix[1]}", "<").replace(f"</{prefix[1]}", "</")
    if not re.search(r'<c(?! r=")[\s>]|<row(?! r=")[\s>]', xml):
        return xml
    row = column = 0

    def placed(element: re.Match[str]) -> str:
        nonlocal row, column
        rest = element[2].replace("'", '"')
        given = re.search(r'\sr="(\w+)"', rest)
        rest = rest.replace(given[0], "") if given else rest
        if element[1] == "row":
            row, column = int(given[1]) if given else row + 1, -1
            return f'<row r="{row}"{rest}>'
        column = span_of(given[1]).left if given else column + 1
        return f'<c r="{letters(column)}{row}"{rest}>'

    return re.sub(r"<(c|row)\b([^>]*)>", placed, xml)


def _require_modest_extent(xml: str) -> None:
    """calamine holds every cell up to the farthest value, however empty the sheet."""
    last = xml.rfind('<row r="')
    height = int(xml[last + 8 : xml.index('"', last + 8)]) if last >= 0 else 0
    if height * 26 <= limits.CELLS and not re.search(r'<c r="[A-Z][A-Z]', xml):
        return
    height = width = 0
    for cell in re.finditer(r'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</c>)', xml):
        height, width = int(cell[2]), max(width, column_of(cell[1]) + 1)
    limits.require_within(height * width, limits.CELLS, "cells, counting the blanks between")


def _scan_styles(xml: str, sheet: Sheet, styles: Styles) -> None:
    def cells(by_style: Iterable[str], rest: str = "") -> list[tuple[str, str, str]]:
        cell = rf'<c r="([A-Z]+)(\d+)"(?: t="\w+")? s="({"|".join(by_style)})"{rest}'
        return re.findall(cell, xml) if by_style else []

    filled = r"[^>]*(?<!/)>(?!</c>)"
    for marks, by_style, rest in (
        (sheet.formats, styles.formats, ""),
        (sheet.fills, styles.fills, ""),
        (sheet.fonts, styles.fonts, filled),
    ):
        for column, row, style in cells(by_style, rest):
            marks[column_of(column)][int(row) - 1] = by_style[style]
    sheet.bold_rows = {int(row) - 1 for _, row, _ in cells(styles.bold, filled)}
    for _, row, style in reversed(cells(styles.indents, filled)):
        sheet.indents[int(row) - 1] = styles.indents[style]


def _scan_layout(xml: str, sheet: Sheet, relations: dict[str, Any]) -> None:
    start, end = max(xml.find("<sheetData"), 0), max(xml.rfind("</sheetData>"), 0)
    if xml.find("hidden=", start, end) >= 0:
        hidden = re.findall(r'<row r="(\d+)"[^>]* hidden="(?:1|true)"', xml)
        sheet.hidden_rows = {int(row) - 1 for row in hidden}
    around = xml[:start] + xml[max(start, end) :]
    for name, rest in re.findall(r"<(col|mergeCell|hyperlink)\s([^>]*)>", around):
        found = _attributes(rest)
        if name == "col" and found.get("hidden") in _TRUE:
            sheet.hidden_columns.update(range(int(found["min"]) - 1, min(int(found["max"]), 2**14)))
        elif name == "mergeCell":
            sheet.merges.append(span_of(found["ref"]))
        elif name == "hyperlink" and found.get("id") in relations:
            top, left, _, _ = span_of(found["ref"])
            sheet.links[left][top] = relations[found["id"]].target
    if "<conditionalFormatting" in around:
        sheet.notices.append("Colours that come from conditional formatting are not shown.")


def _scan_formulas(xml: str, sheet: Sheet) -> None:
    """Also errors, which calamine gives as blanks."""
    if ' t="e"' in xml:
        error = r'<c r="([A-Z]+)(\d+)"[^>]* t="e"[^>]*>(?:<f[^>]*>(?:[^<]*</f>)?)?<v>([^<]*)'
        for name, row, text in re.findall(error, xml):
            sheet.put(int(row) - 1, column_of(name), text)
    shared: dict[str, tuple[str, int, int]] = {}
    for found in _FORMULA.finditer(xml, 0, max(xml.rfind("</sheetData>"), 0)):
        cell = xml[xml.rfind("<c ", 0, found.start()) : found.start()]
        row, column, _, _ = span_of(cell[6 : cell.index('"', 6)])
        formula = unescape(found[2] or "")
        if group := _attributes(found[1]).get("si"):
            first, top, left = shared.setdefault(group, (formula, row, column))
            formula = formula or _moved(first, row - top, column - left)
        sheet.formulas[column][row] = f"={formula.replace('_xlfn.', '')}"
        empty_text = found[3] is not None and 't="str"' in cell
        if sheet.get(row, column) == "":
            saved = found[3] or found[4] or empty_text
            sheet.put(row, column, "" if saved else NOT_CALCULATED)


def _moved(formula: str, rows: int, columns: int) -> str:
    def move(reference: re.Match[str]) -> str:
        quoted, fixed_column, column, fixed_row, row = reference.groups()
        if quoted:
            return quoted
        column = column if fixed_column else letters(max(column_of(column) + columns, 0))
        return f"{fixed_column}{column}{fixed_row}{row if fixed_row else int(row) + rows}"

    return _REFERENCE.sub(move, formula)


def _attributes(text: str) -> dict[str, str]:
    return dict(re.findall(r'(\w+)="([^"]*)"', text))


def _add_attached_parts(package: Package, part: str, sheet: Sheet) -> None:
    for comments in map(package.xml, package.related(part, "comments")):
        authors = [author.text or "" for author in comments.iter("{*}author")]
        for comment in comments.iter("{*}comment"):
            top, left, _, _ = span_of(comment.get("ref"))
            author = "".join(authors[int(comment.get("authorId", 0)) :][:1])
            text = text_of(comment).strip()
            named = not author or text.startswith(author) or author.startswith("tc=")
            sheet.comments[left][top] = text if named else f"{author}: {text}"
    for thread in map(package.xml, package.related(part, "threadedComment")):
        for comment in thread.iter("{*}threadedComment"):
            top, left, _, _ = span_of(comment.get("ref"))
            before = f"{sheet.comments[left].get(top)} / " if comment.get("parentId") else ""
            sheet.comments[left][top] = before + text_of(comment, "text")
    for drawing in package.related(part, "drawing"):
        sheet.drawings += [chart_text(package.xml(c)) for c in package.related(drawing, "chart")]
        sheet.drawings += [f"Text box: {text}" for text in shape_texts(package.xml(drawing))]
        sheet.pictures += package.related(drawing, "image")
