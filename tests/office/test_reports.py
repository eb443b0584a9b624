import zipfile
from pathlib import Path

import docx
import pptx
import pytest
from PIL import Image
from pypdf import PdfReader

from agent_core.errors import DeskhandError
from agent_core.events import FileChecked, FileProduced
from agent_core.office.reports import write_report
from tests.support.turns import call, calls, say

TEXT = """Rent is 1,450 euros.[^1] The deposit is 9,999 euros.

## Costs
Chart: column

| Item | Euros |
|---|---|
| Rent | 1,450 |

[^1]: lease.txt "rent is 1,450 euros"
"""


async def test_reports_decks_and_answers_are_checked_and_have_their_plots(desk, home):
    (lease := home / "lease.txt").write_text("The rent is 1,450 euros.")
    plot = "from PIL import Image; Image.new('RGB', (80, 40)).save('output/a plot.png')"
    made = [call("create_report", title="Memo", content=TEXT, format=f) for f in ("docx", "pdf")]
    made += [call("create_deck", title="Memo", content=TEXT), made[0]]
    answer = 'It is 1,450 euros.[^1]\n\n[^1]: lease.txt "rent is 1,450 euros"'
    desk.provider.script(call("run_python", code=plot), calls(*made), say(answer))
    await desk.ask(files=[lease], review=False)
    _, word, pdf, deck, again = (Path(event.path) for event in desk.events(FileProduced))
    assert again == word
    assert [event.doubts[0].figure for event in desk.events(FileChecked)] == ["9,999"] * 4

    document = docx.Document(word)
    assert [cell.text for cell in document.tables[0].rows[1].cells] == ["Rent", "1,450"]
    assert len(document.inline_shapes) == 2  # the chart, and the plot
    notes = zipfile.ZipFile(word).read("word/footnotes.xml").decode()
    assert "lease.txt" in notes
    assert "unsupported" in notes
    pages = PdfReader(pdf).pages
    assert "9,999[2!]" in pages[0].extract_text()
    assert sum(len(page.images) for page in pages) == 2
    cover, slide = pptx.Presentation(deck).slides
    assert "unsupported" in cover.notes_slide.notes_text_frame.text
    assert slide.shapes[1].chart.series[0].values == (1450,)

    transfers, run = desk.runtime.transfers, desk.events(FileProduced)[0].run
    await transfers.save_answer(desk.chat, run, home / "Rent.docx")
    saved = docx.Document(home / "Rent.docx")
    assert [one.text for one in saved.paragraphs][:2] == ["Rent", "It is 1,450 euros."]
    assert len(saved.inline_shapes) == len(saved.element.xpath("//w:footnoteReference")) == 1
    for form in ("html", "md"):
        await transfers.export(desk.chat, form, home / "chat")
        assert (home / "chat").read_text().count("data:image/png") == 1


def test_a_pdf_keeps_each_footnote_and_the_header_on_the_page_of_its_row(tmp_path):
    rows = "".join(f"| row {n}.[^{n}] | {n} |\n" for n in range(60))
    notes = {str(n): (f"note {n}.", False) for n in range(60)}
    text = f"{'A long paragraph. ' * 500}\n\n| Name | Count |\n|-|-|\n{rows}"
    write_report(tmp_path / "a.pdf", "T", text, notes, [], [])
    pages = [page.extract_text() for page in PdfReader(tmp_path / "a.pdf").pages]
    assert "".join(pages).count("long") == 500
    for n in range(60):
        [page] = [one for one in pages if f"row {n}." in one]
        assert f"note {n}." in page
        assert "Count" in page


@pytest.mark.parametrize("kind", ["column", "bar", "line", "pie"])
def test_a_chart_follows_its_figures_and_takes_its_labels_as_text(tmp_path, kind):
    def picture(rent):
        table = f"| Item | Cost |\n|-|-|\n| `$\\x$` | $1,200 |\n| Rent | {rent} |\n| Fuel | – |"
        write_report(tmp_path / "a.docx", "T", f"Chart: {kind}\n\n{table}", {}, [], [])
        return zipfile.ZipFile(tmp_path / "a.docx").read("word/media/image1.png")

    assert picture("300") != picture("900")


def test_only_the_chats_own_plots_are_opened(tmp_path):
    Image.new("RGB", (8, 8)).save(private := tmp_path / "private.png")
    write_report(tmp_path / "a.docx", "T", f"![Look]({private})\n<b>x</b>\0", {}, [], [])
    document = docx.Document(tmp_path / "a.docx")
    assert not document.inline_shapes
    assert [one.text for one in document.paragraphs] == ["T", "Look", "<b>x</b>"]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.pdf", "שלום", "Hebrew script"),
        ("a.pptx", "## A\nChart: bar\n\n|a|b|\n|-|-|\n|x|1.234,5|", "can't draw"),
        ("a.docx", "Chart: pie\n\n|a|b|\n|-|-|\n|x|5|\n|y|(2)|", "positive numbers"),
        ("a.pptx", f"## A\n{'word ' * 2000}", "too much text"),
    ],
    ids=["script", "number", "pie", "length"],
)
def test_what_would_come_out_wrong_is_refused(tmp_path, name, text, said):
    with pytest.raises(DeskhandError, match=said):
        write_report(tmp_path / name, "T", text, {}, [], [])
    assert not (tmp_path / name).exists()
