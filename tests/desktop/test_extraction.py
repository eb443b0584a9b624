"""Asking every file in the window, and children in the trace."""

import openpyxl
from PySide6.QtCore import Qt

from agent_core.config.settings import SettingsFile
from desktop.tables.questions import AskEveryFileDialog
from tests.support.extraction import file_of, reader, write_leases
from tests.support.turns import call, say


def test_a_folder_becomes_a_table_whose_doubts_are_corrected(app, provider, home):
    def one_wrong(seen):
        wrong = ("7", "The monthly rent is") if "0004" in file_of(seen) else None
        return reader(seen, rent=wrong)

    provider.script(purpose="extract", then=one_wrong)
    app.drop(write_leases(home / "leases", 21))
    app.click("Ask every file…")
    dialog = app.window.findChild(AskEveryFileDialog)
    [line] = dialog.editor.lines
    line.name.setText("Rent")
    app.click("Ask", dialog)
    app.see("needs a name and a question", dialog)
    line.question.setText("What is the rent?")
    line.kind.setCurrentText("Number")
    app.click("Ask", dialog)
    app.see("Ask the other 18 files?")
    app.see("3 done, 18 waiting")
    app.click("Go on")
    [card] = app.finish().extractions.values()
    app.see("20 supported, 1 doubted", card)

    app.click("Open", card)
    large = card.large
    large.only_doubts.setChecked(True)
    app.qtbot.keyClick(large.grid, Qt.Key.Key_Right)
    app.see("The quote does not have this value.", large)
    app.wait(lambda: large.source and large.source.opened)
    assert (large.grid.cells.count, large.source.citation.place) == (1, "line=3")
    for typed, said in (("much", "is not a number"), ("1004", "21 supported")):
        large.value.selectAll()
        app.qtbot.keyClicks(large.value, typed)
        app.qtbot.keyClick(large.value, Qt.Key.Key_Return)
        app.see(said, large)
    card.save(home / "leases.xlsx")
    app.see("Saved as", large)
    assert openpyxl.load_workbook(home / "leases.xlsx")["Table"]["B6"].value == 1004
    values = openpyxl.load_workbook(home / "leases.xlsx", data_only=True)
    rents = sum(cell.value for cell in values["Table"]["B"][1:])
    assert [*values["Totals"].values][1] == ("Rent", rents, 21, 21, 0)
    assert openpyxl.load_workbook(home / "leases.xlsx")["Totals"]["B2"].data_type == "f"


def test_a_column_is_added_to_a_finished_table(app, provider, home):
    def ask_for(name, question):
        dialog = app.window.findChildren(AskEveryFileDialog)[-1]
        dialog.editor.lines[-1].name.setText(name)
        dialog.editor.lines[-1].question.setText(question)
        app.click("Ask", dialog)

    provider.script(purpose="extract", then=reader)
    app.drop(write_leases(home / "leases", 2))
    app.click("Ask every file…")
    ask_for("Rent", "What is the rent?")
    [card] = app.finish().extractions.values()
    app.click("Add or change columns…", card)
    app.click("Add a column")
    ask_for("Start", "When does it start?")
    app.see("2 files: 2 done. 4 cells")
    asked = ["What is the rent?" in request.text for request in provider.seen("extract")]
    assert asked == [True, True, False, False]


def test_the_trace_nests_a_sub_agent_and_its_query_opens(app, provider, profile, home):
    def nested():
        spans = app.window.trace.timeline.spans
        return [one.depth for one in spans if vars(one.start).get("name") == "query_tables"]

    SettingsFile(profile).update(lambda _: {"agent": {"execution": {"review": False}}})
    query = call("query_tables", sql="SELECT sum(sales) AS sales FROM sales")
    provider.script(call("delegate", task="Add up."), query, then=say("Sales are 1,721."))
    (home / "sales.csv").write_text("region,sales\nWest,1300\nEast,421\n")
    app.drop(home / "sales.csv")
    app.window.show_trace("")
    turn = app.ask("Sum it.")
    app.wait(lambda: nested() == [3])
    app.window.trace.close_file()
    app.wait(lambda: nested() == [3])
    app.window.show_source(turn.checks.findings.claims[0].evidence)
    app.see("sum(sales)", app.window.sources)
