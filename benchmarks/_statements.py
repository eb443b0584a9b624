"""The lines of the financial statements that FinanceBench's questions point to."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pypdfium2

_STATEMENT = re.compile(r"(?i)balance\s*shee|statements?\s*of|income\s*statements")
_YEAR = re.compile(r"\b20[012]\d\b")
_AMOUNT = re.compile(r"\(?\d[\d,.]*\)?|[—–]")


class StatementLine(NamedTuple):
    written: str
    label: str
    figures: dict[str, str]
    """By year."""


def statement_pages(path: Path, scratch: Path) -> Iterator[tuple[int, Path, list[str]]]:
    """Each page's number, a PDF of it alone, and its lines in the order they were written."""
    questions = (path.parent.parent / "financebench_open_source.jsonl").read_text("utf-8")
    numbers = {
        evidence["evidence_page_num"]
        for question in map(json.loads, questions.splitlines())
        if question["doc_name"] == path.stem
        for evidence in question["evidence"]
        if _STATEMENT.search(evidence["evidence_text"][:160])
    }
    with closing(pypdfium2.PdfDocument(path)) as pdf:
        for number in sorted(numbers):
            part = pypdfium2.PdfDocument.new()
            part.import_pages(pdf, [number])
            part.save(saved := scratch / "part.pdf")
            text = pdf[number].get_textpage().get_text_range()
            # PDFium runs a line that ends in a dash on into the next.
            yield number + 1, saved, re.sub(r"(?<=—\s)\s(?=[A-Z])", "\n", text).splitlines()


def statement_lines(written: list[str]) -> Iterator[StatementLine]:
    """The truth comes from the text, with no geometry: where a line ends in as many figures as
    the statement has years, they belong to those in turn."""
    years = _years(written)
    for line in written if years else ():
        words = re.sub(r"\s+\)", ")", line.replace("$", " ")).split()
        label, figures = " ".join(words[: -len(years)]), words[-len(years) :]
        amounts = [one for one in figures if _AMOUNT.fullmatch(one) and not _YEAR.match(one)]
        if len(amounts) == len(years):
            yield StatementLine(line, label, dict(zip(years, figures, strict=True)))


def _years(written: list[str]) -> list[str]:
    """Those named before the first amount, less a title's "for the years 2019 and 2018"."""
    head = re.split(r"\d,\d{3}|\$\s*\d|\d\.\d", "\n".join(written))[0].rpartition("\n")[0]
    return list(dict.fromkeys(reversed(_YEAR.findall(head))))[::-1]
