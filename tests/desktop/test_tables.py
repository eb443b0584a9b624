"""A query's card, and correcting how a table was read."""

import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from agent_core.config.settings import SettingsFile
from agent_core.events import QueryRan
from desktop.tables.grid import Marked, TableGrid, from_memory
from tests.support.turns import call, say


@pytest.fixture
def query(profile, app, provider):
    SettingsFile(profile).update(lambda _: {"agent": {"execution": {"review": False}}})

    def query(sql, answer="Done."):
        provider.script(call("query_tables", sql=sql), say(answer))
        app.ask("What does it come to?")
        return [event for event in app.session.events if isinstance(event, QueryRan)][-1]

    return query


def shown(app, grid, row, column):
    app.wait(lambda: grid.cells.index(row, column).data() is not None)
    return grid.cells.index(row, column).data()


def click(app, view, row, column):
    place = view.visualRect(view.model().index(row, column)).center()
    app.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)


def test_a_result_scrolls_sorts_copies_and_saves(app, query, home):
    query("SELECT n, '=' || n AS text, n * 1000.5 AS amount FROM range(300000) t(n)")
    view = app.turn.results.view
    grid = view.grid
    assert shown(app, grid, 299_999, 0) == "299999"
    assert shown(app, grid, 3, 2) == "3,001.50"
    grid.sortByColumn(0, Qt.SortOrder.DescendingOrder)
    assert shown(app, grid, 0, 1) == "=299999"
    grid.selectRow(1)
    app.qtbot.keyClick(grid, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    app.see("Copied 1 row")
    assert QGuiApplication.clipboard().text() == "299998\t'=299998\t300147999\n"

    query("SELECT '007' AS code, 1.5 AS n")
    app.turn.results.view.save(home / "result.xlsx")
    app.see("Saved as")
    sheet = openpyxl.load_workbook(home / "result.xlsx").active
    assert list(sheet.values) == [("code", "n"), ("007", 1.5)]


def test_a_citation_opens_the_query_and_a_correction_holds_for_the_file(app, query, home):
    (home / "stock.csv").write_text(
        "Shop,Stock,Note\nitem,count,-\nbolt,120,a\nnut,230,b\nall,351,c\n"
    )
    app.drop(home / "stock.csv")
    ran = query("SELECT count(*) + 1000 * max(length(#1)) AS n FROM stock", "It is done.")
    assert "left out 1 total row" not in ran.guesses
    app.click("Query")
    app.see("max(length(#1))", app.window.sources)
    app.click("stock.csv", app.window.sources)
    app.see("Select a row to correct")
    sheets = app.window.sources.source.body
    for row, role in ((1, "Header"), (4, "Total")):
        click(app, sheets.view, row, 0)
        app.click(role)
        app.wait(lambda row=row, role=role: sheets.view.outlines[0].role_at(row) == role.lower())
    app.see("Saved for this file")

    ran = query("SELECT sum(count) AS n FROM stock", 'It is 350.[^1]\n\n[^1]: query_tables "350"')
    assert ran.rows == ((350,),)
    assert ran.guesses == ("left out 1 total row", "used your corrections")
    app.turn.checks.open_claim(1)
    app.see("sum(count)", app.window.sources)


def test_the_grid_shows_marks_and_hands_back_their_details(app, qtbot):
    grid = TableGrid(app.bridge)
    qtbot.addWidget(grid)
    doubted = Marked(2, "alert", "danger", "The source says 3", detail="page 4")
    grid.show_rows(
        ["file", "n"], ["text", "number"], 3, from_memory([["a", None], ["b", 10], ["c", doubted]])
    )
    grid.show()
    grid.sortByColumn(1, Qt.SortOrder.AscendingOrder)
    assert [shown(app, grid, row, 0) for row in range(3)] == ["c", "b", "a"]
    assert grid.cells.index(0, 1).data(Qt.ItemDataRole.AccessibleTextRole) == "2 The source says 3"
    with qtbot.waitSignal(grid.cell_chosen) as chosen:
        click(app, grid, 0, 1)
    assert chosen.args[0].detail == "page 4"
