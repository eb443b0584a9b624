"""What many programs export as ".xls": HTML tables, and Excel's XML of 2003."""

from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

from agent_core.documents.html import parse_html
from agent_core.documents.package import Element, attribute, parse_xml
from agent_core.documents.tables.formats import changes_display
from agent_core.documents.tables.sheet import Sheet, Span, Value

_WIDEST_SPAN = 1000
_NAMED_FORMATS = {"Percent": "0.00%", "Standard": "#,##0.00", "Fixed": "0.00"}


def html_sheets(content: bytes, encoding: str | None) -> Iterator[Sheet]:
    root, decoded = parse_html(content, encoding)
    tables = [table for table in root.iter("table") if table.find(".//table") is None]
    for number, table in enumerate(tables, 1):
        sheet = html_sheet(table, f"Table{number}", _bare_text)
        sheet.notices += [decoded.notice] if decoded.notice else []
        yield sheet


def html_sheet(table: Element, name: str, text_of: Callable[[Element], str]) -> Sheet:
    sheet = Sheet(name, typed=False)
    taken_until: dict[int, int] = {}
    for row, cells in enumerate(table.iter("tr")):
        column = 0
        for cell in cells.iterchildren("td", "th"):
            while taken_until.get(column, -1) >= row:
                column += 1
            sheet.put(row, column, text_of(cell))
            span = Span(
                row, column, row + _beyond(cell, "rowspan"), column + _beyond(cell, "colspan")
            )
            if (span.bottom, span.right) != (row, column):
                sheet.merges.append(span)
                taken_until |= dict.fromkeys(range(column, span.right + 1), span.bottom)
            column = span.right + 1
    return sheet


def _bare_text(cell: Element) -> str:
    for part in cell.iterdescendants("br", "p", "div", "li"):
        part.tail = f" {part.tail or ''}"
    return " ".join("".join(cell.itertext()).split())


def _beyond(cell: Element, name: str) -> int:
    given = cell.get(name, "").strip()
    return min(max(int(given), 1), _WIDEST_SPAN) - 1 if given.isdecimal() else 0


def xml_workbook_sheets(path: Path) -> Iterator[Sheet]:
    root = parse_xml(path.read_bytes().lstrip())
    styles = {attribute(style, "ID"): style for style in root.iter("{*}Style")}
    for source in root.iter("{*}Worksheet"):
        hidden = "Hidden" in (source.findtext(".//{*}Visible") or "")
        sheet = Sheet(attribute(source, "Name"), hidden=hidden)
        for column, element in _indexed(source.iter("{*}Column"), "Span"):
            if attribute(element, "Hidden") == "1":
                sheet.hidden_columns.add(column)
        for row, cells in _indexed(source.iter("{*}Row"), "Span"):
            if attribute(cells, "Hidden") == "1":
                sheet.hidden_rows.add(row)
            for column, cell in _indexed(cells.iterchildren("{*}Cell"), "MergeAcross"):
                _add_cell(sheet, row, column, cell, styles.get(attribute(cell, "StyleID")))
        yield sheet


def _indexed(elements: Iterator[Element], span: str) -> Iterator[tuple[int, Element]]:
    index = 0
    for element in elements:
        index = int(attribute(element, "Index", str(index + 1)))
        yield index - 1, element
        index += int(attribute(element, span, "0"))


def _add_cell(sheet: Sheet, row: int, column: int, cell: Element, style: Element) -> None:
    if (data := cell.find("{*}Data")) is not None:
        sheet.put(row, column, _value("".join(data.itertext()), attribute(data, "Type")))
    if formula := attribute(cell, "Formula"):
        sheet.formulas[column][row] = formula
    if (comment := cell.find("{*}Comment")) is not None:
        sheet.comments[column][row] = "".join(comment.itertext()).strip()
    down, across = (int(attribute(cell, name, "0")) for name in ("MergeDown", "MergeAcross"))
    if down or across:
        sheet.merges.append(Span(row, column, row + down, column + across))
    if style is not None:
        if len(fill := attribute(style.find("{*}Interior"), "Color")) == 7:
            sheet.fills[column][row] = fill.upper()
        code = attribute(style.find("{*}NumberFormat"), "Format")
        code = _NAMED_FORMATS.get(code, code)
        if "0" in code and changes_display(code):
            sheet.formats[column][row] = code


def _value(text: str, kind: str) -> Value:
    if kind == "Number" and text:
        return float(text)
    if kind == "DateTime" and text:
        return datetime.fromisoformat(text)
    return text == "1" if kind == "Boolean" else text
