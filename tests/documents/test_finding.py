import asyncio
from contextlib import closing

import docx
import pytest

from agent_core.documents.excerpts import first_look
from agent_core.documents.finding import Finder, selected
from agent_core.documents.words import without_name
from tests.documents.test_pdf_tables import rows_at
from tests.support.samples import pdf_of

PROSE = "\n".join(f"The staff met in week {n} and spoke about the canteen." for n in range(12))


def title(text, y=800, size=12):
    def draw(canvas):
        canvas.setFont("Helvetica-Bold", size)
        canvas.drawString(72, y, text)
        canvas.setFont("Helvetica", 12)

    return draw


@pytest.fixture(scope="module")
def report(read, tmp_path_factory):
    rows = [
        (f"Ordinary cost of kind {chr(65 + n % 26) * 9}", f"1,{n:03}", "900") for n in range(50)
    ]
    rows[44] = ("Dividends paid", "(3,193)", "(2,803)")
    statement = rows_at((400, 480), ("(In millions)", "2024", "2023"), *rows, top=780)
    pages = [[title("Acme annual report", 820), PROSE] for _ in range(8)]
    pages[1].append(title("1. Our people"))
    pages[2].append(title("Pensions"))
    pages[4] = [title("Statement of Cash Flows"), statement]
    pages[5].append(title("2. Risks"))
    return read.open(pdf_of(tmp_path_factory.mktemp("report") / "a.pdf", *pages))


@pytest.fixture(scope="module")
def finder(tmp_path_factory):
    with closing(Finder(tmp_path_factory.mktemp("search"), lambda: None)) as finder:
        yield finder


def test_a_pdf_with_no_bookmarks_is_outlined_by_its_type(report):
    assert report.facts.outline[1:] == [
        "[page=2] # 1. Our people",
        "[page=3] #### Pensions",
        "[page=5] ## Statement of Cash Flows",
        "[page=6] # 2. Risks",
    ]


def test_a_long_outline_loses_its_low_levels_and_not_its_end(read, home):
    word = docx.Document()
    for part in range(1, 11):
        word.add_heading(f"Part {part}", 1)
        for clause in range(20):
            word.add_heading(f"Clause {part}.{clause}", 2)
            word.add_paragraph("Some words.")
    word.save(home / "a.docx")
    text = first_look(read.open(home / "a.docx"), 1500).text
    assert all(f"# Part {part}\n" in text for part in range(1, 11))
    assert "[200 more headings are not listed]" in text


def test_a_passage_is_found_by_the_heading_that_it_stands_under(finder, report):
    found = asyncio.run(finder.best_passages(report, "pensions", 5000))
    assert {block.place for _, block in found.blocks} >= {"page=3", "page=4"}
    assert "[page=4] is under: 1. Our people › Pensions" in found.excerpt().text


@pytest.mark.parametrize("budget", [900, 3000])
def test_a_row_comes_with_its_tables_title_and_header_within_the_budget(finder, report, budget):
    shown = asyncio.run(
        finder.best_passages(report, "dividends in the cash flows", budget)
    ).excerpt()
    assert "[page=5] Statement of Cash Flows\n(In millions) | 2024 | 2023\n" in shown.text
    assert "Dividends paid | (3,193) | (2,803)" in shown.text
    assert len(shown.text) <= budget
    [(_, rows)] = report.table_rows(shown.shown.blocks)
    assert "Dividends paid" in [row.label for row in rows]


def test_hits_stand_by_rank_and_later_ones_are_clipped(finder, read, home):
    pages = [f"{PROSE}\nThe deposit is {n}.\n{PROSE[:300]}" for n in range(6)]
    document = read.open(pdf_of(home / "a.pdf", *pages, "The deposit is returned."))
    hits = asyncio.run(finder.in_document(document, "deposit returned"))["hits"]
    shown = selected(document, "deposit returned", hits, 10_000)
    assert shown.blocks[0][1].place == "page=7"
    assert ["[…]" in block.text for _, block in shown.blocks] == [False] * 3 + [True] * 4
    assert all("The deposit is" in block.text for _, block in shown.blocks)
    assert shown.excerpt().shown.clipped


@pytest.mark.parametrize(
    ("query", "meant"),
    [
        ("What were North Star's sales in 2024?", "What were sales in 2024?"),
        ("sales in the north", "sales in the north"),
        ("What is North Star?", "What is North Star?"),
    ],
)
def test_the_words_that_only_name_the_file_are_not_what_is_meant(query, meant):
    assert without_name(query, "reports/NORTHSTAR_2024.pdf") == meant
