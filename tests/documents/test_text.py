import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_core.documents.blocks import Block
from agent_core.documents.decoding import decode
from agent_core.documents.document import LONGEST_BLOCK, in_pieces
from tests.support.desk import deskhand


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Köln"),
        ("cp1252", "café;12 €;São Paulo;Müller;“ok”"),
        ("cp1252", "Date,Description,Amount\n01/02/2024,Rent for February,£800.00"),
        ("cp1250", "Łódź;Wrocław;Gdańsk"),
        ("cp1250", "Plzeň;Příbram;Děčín"),
        ("cp1251", "город;Москва"),
        ("cp1253", "πόλη;Αθήνα και Θεσσαλονίκη"),
        ("cp1254", "İstanbul;Eskişehir;Iğdır"),
        ("cp1255", "שלום;ירושלים;תל אביב"),
        ("cp1256", "المدينة;القاهرة;الرياض"),
        ("cp932", "品名,数\n髙橋①,3"),
        ("cp932", "名前,住所\n山田,東京"),
        ("euc_jp", "名前,やまだ,東京"),
        ("gb18030", "城市,销售额\n北京,上海"),
        ("cp950", "城市,銷售額\n台北,高雄"),
        ("cp949", "도시,매출\n서울,부산"),
        ("koi8_r", "город;Москва и Новосибирск"),
        ("mac_roman", "Köln;Müller;café"),
        ("cp850", "Köln;Müller;Größe"),
    ],
)
def test_a_short_file_in_a_legacy_code_page_is_intact_and_called_a_guess(encoding, text):
    decoded = decode(text.encode(encoding))
    assert decoded.text == text
    assert "guess" in decoded.notice


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_encoding_is_judged_on_the_whole_file(read, home, encoding):
    (home / "late.csv").write_text("name,n\n" + "plain,1\n" * 30_000 + "José,2\n", encoding)
    document = read.open(home / "late.csv")
    assert document.facts.summary.startswith("30,001 rows")
    assert list(document.blocks(30_001)) == [(30_001, Block("line=30002", "José | 2"))]


def test_utf8_that_is_cut_short_stays_utf8_and_says_what_was_lost():
    decoded = decode("Köln, São Paulo, José".encode()[:-1])
    assert decoded.text == "Köln, São Paulo, Jos\ufffd"
    assert "Some bytes are not utf-8" in decoded.notice


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_in_any_form_is_no_guess(read, home, encoding):
    (home / "a.txt").write_text("Köln is on the Rhine.\n", encoding)
    assert read(home / "a.txt").splitlines()[1:] == ["[line=1] Köln is on the Rhine."]


def test_the_command_takes_another_encoding(home):
    (home / "a.txt").write_bytes("Köln".encode("cp1252"))
    assert "Kцln" in deskhand("read", home / "a.txt", "--encoding", "cp1251").stdout
    wrong = deskhand("read", home / "a.txt", "--encoding", "klingon")
    assert (wrong.returncode, "klingon is not an encoding" in wrong.stderr) == (1, True)


def test_json_is_outlined_and_its_escapes_can_be_searched(read, home):
    (home / "a.json").write_text(json.dumps({"towns": [{"name": "Köln 😀", "n": 1}] * 3}))
    assert "Köln 😀" in read(home / "a.json")
    assert "towns: a list of 3" in read.open(home / "a.json").facts.outline[0]
    (home / "b.json").write_text('{"a": 1,\n')
    assert "not valid JSON (line 2" in read(home / "b.json")


def test_a_notebook_has_its_cells_and_outputs(read, home):
    outputs = [{"output_type": "execute_result", "data": {"text/plain": ["42"], "image/png": "AA"}}]
    cells = [
        {"cell_type": "markdown", "source": ["# Plan"]},
        {"cell_type": "code", "source": ["6 * 7"], "outputs": outputs},
    ]
    (home / "a.ipynb").write_text(json.dumps({"cells": cells}))
    text = read(home / "a.ipynb")
    assert "[para=2] [code cell]\n6 * 7\n[output]\n42" in text
    assert "picture, which was not read" in text


def test_html_keeps_its_structure_and_declared_encoding(read, home):
    page = (
        '<html><meta charset="windows-1251"><script>var x</script><h2>Цены</h2>'
        "<p>Was <del>30</del> now<b> 60</b>, 10<sup>2</sup><p hidden>Psst</p>"
        "<ol><li>One<li>Two</ol>"
        "<table><tr><td rowspan=2>West<td><td>1<tr><td>a<td>2</table>"
    )
    (home / "a.html").write_bytes(page.encode("cp1251"))
    assert [block.text for _, block in read.open(home / "a.html").blocks()] == [
        "## Цены",
        "Was [struck out: 30] now 60, 10^2",
        "[hidden: Psst]",
        "1. One",
        "2. Two",
        "| West |  | 1 |",
        "| [merged with above: West] | a | 2 |",
    ]


def test_an_html_list_has_the_numbers_that_a_browser_shows(read, home):
    (home / "a.html").write_text(
        "<ol start=5><li>Fees<ol type=a><li>Rent<li>Power</ol><li value=9>Term<li>Law</ol>"
        "<ol reversed><li>Silver<li>Gold</ol>"
    )
    texts = [block.text for _, block in read.open(home / "a.html").blocks()]
    assert texts == ["5. Fees", "a. Rent", "b. Power", "9. Term", "10. Law", "2. Silver", "1. Gold"]


def test_xml_resolves_no_entities(read, home):
    (home / "private.txt").write_text("the-private-words")
    entity = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(home / "private.txt").as_uri()}">]>'
    (home / "a.xml").write_text(f'<?xml version="1.0"?>{entity}<a>&e;</a>')
    assert "<a>&e;</a>" in read(home / "a.xml")


@given(st.lists(st.sampled_from(["word", " ", "\n", "12,5", "é" * 700, " | "]), max_size=40))
def test_cutting_a_long_block_loses_nothing_but_white_space(parts):
    text = "".join(parts)
    pieces = [piece.text for piece in in_pieces([Block("line=1", text)])]
    assert max(map(len, pieces)) <= LONGEST_BLOCK
    assert "".join("".join(pieces).split()) == "".join(text.split())


@pytest.mark.parametrize("count", [1200, 3000])
@pytest.mark.parametrize("opening", ["<div>", "<font><b>", "<ul><li>", "<table><tr><td>"])
def test_html_with_thousands_of_unclosed_tags_is_read_whole(read, home, opening, count):
    lines = "".join(f"{opening}entry-{n} &lt;i&gt;<br>" for n in range(count))
    table = "<table><tr><td>West</td><td>12</td></tr></table>"
    end = f"<script>if (a < b) run()</script>{table}<p hidden>Unseen</p><o:p>The end</o:p>"
    (home / "old.html").write_text(f"<html><body>{lines}{end}")
    text = read(home / "old.html")
    assert re.findall(r"entry-(\d+) <i>", text) == [str(n) for n in range(count)]
    assert "West | 12" in text
    assert "[hidden: Unseen]" in text
    assert text.endswith("The end")
    assert "run()" not in text
