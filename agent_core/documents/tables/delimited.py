"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

from agent_core.documents.decoding import Decoded
from agent_core.documents.tables.sheet import Sheet

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', re.I)
_SAMPLED_CHARACTERS = 200_000
_SAMPLED_ROWS = 500
_FENCED = re.compile(r"```\w*\r?\n(.*\n)```\s*", re.S)
_COMMA_NUMBER = re.compile(r"-?[\d.]+,\d+")


def delimited_sheet(decoded: Decoded, name: str, separator: str | None = None) -> Sheet:
    csv.field_size_limit(2**31 - 1)
    text, skipped = decoded.text.replace("\0", "").rstrip("\x1a"), 0
    if fenced := _FENCED.fullmatch(text):  # as copied from a chat
        text, skipped = fenced[1], 1
    if declared := DECLARED_SEPARATOR.match(text):
        text, skipped, separator = text[declared.end() :], skipped + 1, separator or declared[1]
    separator = separator or find_separator(text) or _only_column(text)
    sheet = Sheet(name, typed=False, separator=separator, encoding=decoded.encoding)
    if decoded.notice:
        sheet.notices.append(decoded.notice)
    if separator in SEPARATORS and separator != ",":
        sheet.notices.append(f"Columns were taken to be separated by {SEPARATORS[separator]}.")
    lines = io.StringIO(text, newline="").readlines()
    starts: list[int] = []
    done = 0
    while done < len(lines):
        reader = _reader(islice(lines, done, None), separator, strict=True)
        base = done
        try:
            for row in reader:
                sheet.rows.append(row)
                starts.append(done + skipped + 1)
                done = base + reader.line_num
        except csv.Error:
            # A stray quote would swallow the rows after it, so that line is read alone.
            line = lines[done].rstrip("\r\n")
            unclosed = line.count('"') % 2
            sheet.rows.append(
                [*line.split(separator)] if unclosed else next(_reader([line], separator))
            )
            done += 1
            starts.append(done + skipped)
            if unclosed and len(sheet.notices) < 5:
                sheet.notices.append(f"Line {starts[-1]} has a quote that is never closed.")
    sheet.lines = starts
    return sheet


def find_separator(text: str, agreement: float = 0.3) -> str | None:
    """The one that cuts the most rows into the same number of cells, if enough rows agree."""
    sample = text[:_SAMPLED_CHARACTERS]
    scores = {}
    for separator in SEPARATORS:
        reader = _reader(io.StringIO(sample, newline=""), separator)
        try:
            rows = [row for row in islice(reader, _SAMPLED_ROWS) if row and row[0][:1] != "#"]
        except csv.Error:
            continue
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths and (share := max(widths.values()) / len(rows)) >= agreement:
            # The wrong one cuts quoted cells open.
            torn = sum(any(cell.count('"') % 2 for cell in row) for row in rows) / len(rows)
            scores[separator] = share - torn
    if set(scores) == {","} and _is_one_column_of_numbers(sample):
        return None
    return max(scores, key=lambda separator: scores[separator], default=None)


def _is_one_column_of_numbers(sample: str) -> bool:
    header, *lines = sample.split() if "," not in sample.partition("\n")[0] else [","]
    with_comma = [line for line in lines if "," in line]
    return "," not in header and all(map(_COMMA_NUMBER.fullmatch, with_comma))


def _only_column(text: str) -> str:
    """The separator of a file that mostly has none."""
    if "," in text and _is_one_column_of_numbers(text[:_SAMPLED_CHARACTERS]):
        return "\x1f"
    return find_separator(text, agreement=0) or ","


def _reader(lines: Any, separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
