"""Excel's binary workbooks, from before 2007."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from agent_core.documents.tables.formats import changes_display
from agent_core.documents.tables.sheet import Sheet, Span, Value, font_mark
from agent_core.errors import DeskhandError

_FORMULA, _SHARED_FORMULA, _ARRAY_FORMULA, _END = 0x06, 0x4BC, 0x221, 0x0A


def xls_sheets(path: Path) -> Iterator[Sheet]:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=path.read_bytes(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise DeskhandError("it needs a password", "password") from error
        raise
    for number, source in enumerate(book.sheets()):
        sheet = Sheet(source.name, hidden=bool(source.visibility))
        sheet.hidden_rows = {row for row, info in source.rowinfo_map.items() if info.hidden}
        sheet.hidden_columns = {n for n, info in source.colinfo_map.items() if info.hidden}
        sheet.merges = [Span(t, x, b - 1, r - 1) for t, b, x, r in source.merged_cells]
        for row in range(source.nrows):
            for column, cell in enumerate(source.row(row)):
                _add_cell(book, sheet, row, column, cell)
        for (row, column), note in source.cell_note_map.items():
            sheet.comments[column][row] = note.text.strip()
        for (row, column), link in source.hyperlink_map.items():
            if link.type == "url":
                sheet.links[column][row] = link.url_or_path
        for row, column, formula in _formulas(book, number):
            sheet.formulas[column][row] = formula
        yield sheet


def _add_cell(book: Any, sheet: Sheet, row: int, column: int, cell: Any) -> None:
    style = book.xf_list[cell.xf_index]
    colour = book.colour_map.get(style.background.pattern_colour_index)
    if style.background.fill_pattern and colour:
        sheet.fills[column][row] = f"#{bytes(colour).hex().upper()}"
    if cell.value != "":
        known = book.format_map.get(style.format_key)
        code = (known and known.format_str) or ""
        sheet.put(row, column, _value(cell, code, book.datemode))
        if changes_display(code):
            sheet.formats[column][row] = code
        font = book.font_list[style.font_index]
        ink = bytes(book.colour_map.get(font.colour_index) or ()).hex().upper()
        if mark := font_mark(bool(font.struck_out), f"#{ink}"):
            sheet.fonts[column][row] = mark


def _value(cell: Any, code: str, epoch: int) -> Value:
    import xlrd

    value: Value = cell.value
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(value)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(value, "#ERROR"))
    if cell.ctype == xlrd.XL_CELL_DATE:
        with suppress(OverflowError, ValueError):
            if "[h" in code.lower():
                return timedelta(days=cell.value)
            moment = xlrd.xldate_as_datetime(value, epoch)
            whole = cell.value.is_integer()
            value = moment.time() if cell.value < 1 else moment.date() if whole else moment
    return value


def _formulas(book: Any, number: int) -> Iterator[tuple[int, int, str]]:
    """xlrd can put a formula into words, but skips the records that hold them."""
    position = book._sh_abs_posn[number]
    cells: list[tuple[int, int, bytes]] = []
    shared: dict[bytes, tuple[int, bytes]] = {}
    code = 0
    while code != _END and position + 4 <= len(book.mem) and book.biff_version >= 80:
        code, size = struct.unpack_from("<HH", book.mem, position)
        record = book.mem[position + 4 : position + 4 + size]
        position += 4 + size
        if code == _FORMULA:
            row, column = struct.unpack_from("<HH", record)
            cells.append((row, column, record[20:]))
        elif code in (_SHARED_FORMULA, _ARRAY_FORMULA) and cells:
            # Each cell of the group holds the same pointer in place of a formula.
            shared[cells[-1][2][2:7]] = code, record[8 if code == _SHARED_FORMULA else 12 :]
    for row, column, tokens in cells:
        code, tokens = shared.get(tokens[2:7], (_FORMULA, tokens))
        text = _in_words(book, tokens, row, column, code == _SHARED_FORMULA)
        yield row, column, f"={text or '(not legible)'}"


def _in_words(book: Any, tokens: bytes, row: int, column: int, shared: bool) -> str:
    from xlrd import formula

    (size,) = struct.unpack_from("<H", tokens)
    kind = formula.FMLA_TYPE_SHARED if shared else formula.FMLA_TYPE_CELL
    with suppress(Exception):  # it fails in many ways on tokens that it does not know
        text = formula.decompile_formula(book, tokens[2:], size, kind, row, column)
        return re.sub(r'("[^"]*")|(?<=\d)\.0\b', lambda found: found[1] or "", text)
    return ""
