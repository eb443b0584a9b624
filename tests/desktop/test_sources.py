import zipfile

import pytest
from openpyxl import Workbook
from openpyxl.comments import Comment
from openpyxl.styles import PatternFill
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from agent_core.config.settings import SettingsFile
from agent_core.documents.blocks import Block
from agent_core.events import Citation
from desktop.sources.text import PassageView
from desktop.theme import theme
from tests.support.internet import PROSE
from tests.support.samples import pdf_of, picture_of, video_of
from tests.support.turns import call, say


@pytest.fixture
def cite(profile, app, provider):
    """Has an answer cite `footnote`, clicks that citation, and returns the source's view."""
    SettingsFile(profile).update(lambda _: {"agent": {"execution": {"review": False}}})

    def cite(footnote, *files, calls=(), question="What does it say?"):
        if files:
            app.drop(*files)
        provider.script(*calls, say(f"So it says.[^1]\n\n[^1]: {footnote}"))
        app.ask(question)
        return click_citation(app)

    return cite


def click_citation(app):
    app.qtbot.mouseClick(app.findings()[0], Qt.MouseButton.LeftButton)
    source = app.window.sources.source
    app.wait(lambda: source.body and source.body.isVisible())
    app.settle()
    return source


def marked(view):
    return [one.cursor.selectedText() for one in view.extraSelections()]


def colours(widget, rect=None):
    image = widget.grab(rect or widget.rect()).toImage()
    points = ((x, y) for x in range(0, image.width(), 3) for y in range(0, image.height(), 3))
    return {image.pixelColor(*point).name() for point in points}


def test_a_pdf_opens_at_its_page_as_it_was_read(app, cite, home):
    lease = pdf_of(home / "lease.pdf", "Cover", "Terms\nThe monthly rent is 1,450 euros.", "End")
    source = cite('lease.pdf#page=1 "rent is 1,450 euros"', lease)
    pages = source.body
    app.wait(lambda: pages.canvas.boxes)
    assert pages.number.value() == 2
    assert theme().tokens["marker"] in colours(pages.canvas)
    app.click("Next page")
    app.wait(lambda: not pages.canvas.boxes)
    app.click("Text")
    assert marked(source.text.view) == ["rent is 1,450 euros"]
    assert "the version read" not in app.text(source)

    pdf_of(lease, "Another lease")
    pages = click_citation(app).body
    app.see("has changed since")
    app.wait(lambda: pages.canvas.boxes)
    lease.unlink()
    click_citation(app)
    app.see("moved or deleted")


def test_without_a_copy_the_text_that_was_read_is_shown(app, cite, home):
    lease = pdf_of(home / "lease.pdf", "The rent is 1,450 euros.")
    cite('lease.pdf#page=1 "rent is 1,450"', lease).opened.document.original.unlink()
    pages = click_citation(app).body
    app.wait(lambda: pages.canvas.boxes)
    pdf_of(lease, "The rent is 9,999 euros.")
    app.window.show_source(app.turn.checks.findings.citations[0])
    app.see("no copy of the file was kept")
    app.see("The rent is 1,450 euros.", app.window.sources)


def test_a_locked_pdf_asks_for_its_password_again(app, launch, home):
    locked = pdf_of(home / "pay.pdf", "Salary 51,000", encrypt="sesame")

    async def read(runtime):
        runtime._services.library.choose(locked, password="sesame")
        return (await runtime._services.library.open(locked)).id

    citation = Citation(source="pay.pdf", origin=str(locked), document=app.core(read))
    app = launch()
    app.window.show_source(citation)
    for said, typed in (("needs a password", "barley"), ("password is wrong", "sesame")):
        app.see(said)
        app.window.sources.source.body.password.setText(typed)
        app.click("Unlock")
    app.wait(lambda: not app.window.sources.source.body.canvas.image.isNull())


def test_a_sheet_opens_at_its_cell_with_its_colours(app, cite, home):
    book = Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Q&A")
    sheet.append(["region", "share"])
    for number in range(2, 900):
        sheet.append([f"Region {number}", number / 1000])
    sheet["B700"].number_format = "0.0%"
    sheet["B700"].fill = PatternFill("solid", fgColor="FFC000")
    sheet["B700"].comment = Comment("<b>Checked</b>", "Ada")
    sheet.merge_cells("A702:B703")
    book.save(home / "sales.xlsx")
    sheets = cite('sales.xlsx#cell=Q&A!B700 "70.0%"', home / "sales.xlsx").body
    view, index = sheets.view, sheets.view.currentIndex()
    assert (sheets.tabs.currentIndex(), sheets.address.text(), index.data()) == (1, "B700", "70.0%")
    assert "<b>Checked</b>" in sheets.about.text()
    assert view.viewport().rect().contains(view.visualRect(index))
    assert "#ffc000" in colours(view.viewport(), view.visualRect(index))
    assert (view.rowSpan(701, 0), view.columnSpan(701, 0)) == (2, 2)
    assert view.model().headerData(1, Qt.Orientation.Horizontal) == "B  share"
    sheets.tabs.setCurrentIndex(0)
    assert sheets.view.model().index(0, 0).data() == "Read me"


def test_a_csv_file_opens_at_the_quoted_cells_of_its_line(cite, home):
    (home / "t.csv").write_text('name;note;sum\nAda;"two\nlines";5\nBob;late;1,5\n')
    sheets = cite('t.csv#line=4 "late;1,5"', home / "t.csv").body
    assert [one.data() for one in sheets.view.selectedIndexes()] == ["late", "1,5"]
    assert sheets.address.text() == "Line 4"


def test_a_long_text_opens_at_its_line_also_inside_an_archive(app, cite, home):
    lines = [f"😀 entry {number} <i>done</i>" for number in range(1, 2001)]
    with zipfile.ZipFile(home / "logs.zip", "w") as archive:
        archive.writestr("app.log", "\n".join(lines))
    reading = [call("read_file", path="logs.zip/app.log")]
    footnote = 'logs.zip/app.log#line=1200 "entry 1200 <i>done"'
    view = cite(footnote, home / "logs.zip", calls=reading).body.view
    assert marked(view) == ["entry 1200 <i>done"]
    assert view.viewport().rect().contains(view.cursorRect())
    assert "entry 1600 " not in view.toPlainText()
    app.click("Show later text")
    app.wait(lambda: "entry 1600 " in view.toPlainText())


def test_a_false_quote_opens_its_place_and_marks_nothing(app, cite, home):
    (home / "a.txt").write_text("Lease\nThe rent is 1,450 euros.")
    view = cite('a.txt#line=2 "The rent is 1,540 euros"', home / "a.txt").body.view
    app.see("The source does not hold this quote.")
    assert (marked(view), view.current) == ([], 1)
    cite('b.txt#line=2 "rent"')
    app.see("Nothing of this name was opened")
    app.click("All sources")
    listed = app.window.sources.list
    place = listed.visualItemRect(listed.item(0)).center()
    app.qtbot.mouseClick(listed.viewport(), Qt.MouseButton.LeftButton, pos=place)
    app.see("The rent is 1,450 euros.", app.window.sources)
    app.chat.start_new()
    app.see("appear here once they are read")


def test_a_page_opens_as_it_was_fetched(internet, app, cite):
    page = f"<title>Port</title><main><p>{PROSE}</p><p>So <a href='/x'>412 ships</a> came.</p>"
    address = internet.serve("https://example.org/ships", page)
    source = cite(
        f'{address} "412 ships came"', calls=[call("fetch_url", url=address)], question=address
    )
    assert (source.name.text(), marked(source.body.view)) == ("Port", ["412 ships came"])
    assert "example.org · fetched" in source.about.text()
    assert len(internet.visits) == 1


@pytest.mark.qt_log_ignore("pulse|pa_context|PulseAudio|pipewire|No RHI backend", extend=True)
def test_a_recording_plays_from_its_second_until_it_is_out_of_sight(app, home):
    films = (picture_of("", ground=colour) for colour in ("red", "red", "blue", "blue", "blue"))
    video = video_of(home / "clip.mp4", *films)

    async def watch(runtime):
        library = runtime._services.library
        seen = Block("t=5", "A blue wall.", "vision")
        return library.derive(await library.open(video), seen, "").id

    cited = {"place": "t=5", "quote": "blue wall", "verified": True, "origin": str(video)}
    app.window.show_source(Citation(source="clip.mp4", document=app.core(watch), **cited))
    source = app.window.sources.source
    app.wait(lambda: source.body and source.body.player and source.body.player.isPlaying())
    recording = source.body
    assert recording.player.position() >= 5000
    app.wait(lambda: not recording.picture.image.isNull())
    assert QColor(recording.picture.image.pixel(9, 9)).blue() > 200
    assert marked(recording.transcript.view) == ["blue wall"]
    app.window.show_trace()
    assert not recording.player.isPlaying()


def test_code_runs_again_on_the_files_as_they_are_now(app, cite, provider, home):
    (home / "n.txt").write_text("20 22")
    calls = [
        call("run_python", code="parts = open('n.txt').read().split()"),
        call("run_python", code="print('sum', sum(map(int, parts)))"),
    ]
    step = cite('run_python#step=2 "sum 42"', home / "n.txt", calls=calls).body
    assert "sum(map(int, parts))" in step.given.toPlainText()
    assert marked(step.output) == ["sum 42"]
    app.core(lambda runtime: runtime.settle())
    asked = len(provider.requests)
    app.click("Run again")
    app.see("The output is the same.")
    (home / "n.txt").write_text("20 23")
    app.click("Run again")
    app.see("The output differs.")
    assert (step.new_output.toPlainText(), len(provider.requests)) == ("sum 43", asked)


def test_an_attachment_opens_on_a_click_and_can_be_searched(app, provider, home):
    pdf_of(home / "a.pdf", "Cover", "The rent is due.", "Other terms", "Rents rise.")
    Image.new("RGB", (40, 30), "red").save(home / "b.png")
    app.drop(home / "a.pdf", home / "b.png")
    provider.script(say("Read."))
    first, second = app.ask("Well?").chips.values()
    app.wait(second.thumbnail.isVisible)
    assert first.x() < second.x()
    app.qtbot.mouseClick(first, Qt.MouseButton.LeftButton)
    source = app.window.sources.source
    app.wait(lambda: source.body)
    source.body.canvas.setFocus()
    app.window.open_find()
    app.qtbot.keyClicks(source.finder.field, "rent")
    for page in (2, 4):
        app.qtbot.keyClick(source.finder.field, Qt.Key.Key_Return)
        app.wait(
            lambda at=page: (
                source.body and source.body.number.value() == at and source.body.canvas.boxes
            )
        )
    assert (source.finder.count.text(), source.body.canvas.zoom > 1) == ("2 of 2", True)


def test_stepping_quickly_through_matches_shows_the_one_that_is_counted(app, cite, home):
    (home / "a.txt").write_text("Rent one.\nRent two.\nRent three.\n")
    source = cite('a.txt#line=1 "Rent one"', home / "a.txt")
    source.open_find()
    source.finder.field.setText("rent")
    source.finder.step(1)
    app.see("1 of 3")
    for _ in range(2):
        source.finder.step(1)
    app.wait(lambda: source.opened.citation.place == "line=3")
    app.settle()
    assert [one.current for one in source.findChildren(PassageView) if one.isVisible()] == [2]


def test_what_a_sub_agent_read_is_listed(internet, app, provider):
    address = internet.serve("https://example.org/ships", f"<title>Port</title><p>{PROSE}</p>")
    delegate = call("delegate", task=f"Read {address}")
    provider.script(delegate, call("fetch_url", url=address), then=say("Done."))
    app.window.show_trace()
    app.window.inspector.panels.tabs.setCurrentWidget(app.window.sources)
    app.ask(f"What is at {address} ?")
    app.wait(lambda: app.window.sources.list.count() == 1)
