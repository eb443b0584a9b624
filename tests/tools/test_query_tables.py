"""SQL on the chat's tables, in the real sandbox."""

import openpyxl
import pytest

from agent_core.documents.tables.model import Correction
from agent_core.documents.tables.records import table_of_records
from agent_core.events import ApprovalAsked, Checked, PythonRan, QueryRan, TableOffered
from agent_core.queries.engine import run_query
from agent_core.queries.syntax import parse
from agent_core.tools.base import BaseTool
from agent_core.tools.offered_tables import offer_table
from tests.support.trees import plant
from tests.support.turns import call, say

SALES = "Region,Day,Net amount\nNorth,13/01/2025,1200.10\nSouth,14/01/2025,n/a\nNorth,02/02/2025,77.20\nTotal,,1277.30\n"  # noqa: E501


async def query(desk, sql, **asking):
    return await desk.tool(call("query_tables", sql=sql), **asking)


def last(desk):
    return desk.events(QueryRan)[-1]


async def test_a_sum_is_evidence_and_its_guesses_are_in_the_coverage(desk, home):
    plant(home, {"Q3 sales.csv": SALES})
    sql = 'SELECT sum("Net amount") AS net, max(day) AS last, 4242 AS typed FROM q3_sales'
    desk.provider.script(call("query_tables", sql=sql), then=say("Net sales were 1,277.30."))
    await desk.ask("Sum it.", files=[home / "Q3 sales.csv"], review=False)
    ran = last(desk)
    assert ran.rows == ((1277.3, "2025-02-02", 4242),)
    assert (ran.kinds, ran.constants) == (("number", "date", "number"), (4242,))
    assert [(table.file, table.rows) for table in ran.tables] == [("Q3 sales.csv", 3)]
    assert "Left out 1 total row; dates read day first" in desk.events(Checked)[-1].coverage
    assert not desk.events(ApprovalAsked)

    await query(desk, "SELECT count(*) FROM 'Q3 sales.csv'")
    assert (last(desk).rows, last(desk).guesses) == (((3,),), ("left out 1 total row",))
    await query(desk, """SELECT "Net amount" FROM q3_sales_all WHERE _role = 'total'""")
    assert (last(desk).rows, last(desk).guesses) == (((1277.3,),), ("included 1 total row",))


async def test_mistakes_are_answered_with_the_nearest_name_and_only_reading_is_allowed(desk, home):
    plant(home, {"sales.csv": SALES, "other.csv": "n\n7\n"})
    wrong = await query(desk, "SELECT * FROM sale", files=[home / "sales.csv"])
    assert 'The nearest is "sales"' in wrong.output
    assert 'is "Net amount"' in (await query(desk, "SELECT net_amount FROM sales")).output
    assert '"Day" date' in (await query(desk, "SHOW TABLES")).output
    for sql in ("DROP VIEW sales", "SELECT 1; SELECT 2", "SET threads = 1", "COPY sales TO 'x'"):
        assert "Only one SELECT" in (await query(desk, sql)).output
    assert not desk.events(QueryRan)


def test_even_without_a_sandbox_a_query_reads_no_other_file(home):
    plant(home, {"other.csv": "n\n7\n"})
    reply = run_query(f"FROM read_csv('{home / 'other.csv'}')", {}, home, home, 256)
    assert reply["kind"] == "PermissionException"
    names = ("enable_external_access", "autoinstall_known_extensions", "lock_configuration")
    sql = "SELECT " + ", ".join(f"current_setting('{name}')" for name in names)
    assert run_query(sql, {}, home, home, 256)["rows"] == [[False, False, True]]


async def test_a_folders_like_files_are_one_table_and_the_others_are_named(desk, home):
    files = {
        "jan.csv": "item,qty\na,1\nb,2\n",
        "feb.csv": "qty;item\n40;a\n",
        "x.csv": "k,v\na,9\n",
    }
    plant(home / "orders", files)
    sql = "SELECT _file, sum(qty) FROM orders GROUP BY ALL ORDER BY 2"
    await query(desk, sql, files=[home / "orders"])
    assert last(desk).rows == (("orders/jan.csv", 3), ("orders/feb.csv", 40))
    assert last(desk).guesses == ("left out 1 file without these columns (orders/x.csv)",)
    await query(desk, "SELECT v FROM x")
    assert last(desk).rows == ((9,),)
    desk.runtime.chats.delete(desk.chat)
    assert not list(desk.runtime._services.library.folder.iterdir())


async def test_sheets_have_names_and_hidden_rows_are_counted_aloud(desk, home):
    book = openpyxl.Workbook()
    book.active.append(["a note"])
    costs = book.create_sheet("Costs 2024")
    for row in (["item", "cost"], ["rent", 5], ["power", 7]):
        costs.append(row)
    costs.row_dimensions[3].hidden = True
    book.save(home / "plan.xlsx")
    sql = "SELECT sum(cost), sum(cost) FILTER (NOT _hidden) FROM plan_costs_2024"
    await query(desk, sql, files=[home / "plan.xlsx"])
    assert (last(desk).rows, last(desk).guesses) == (((12, 5),), ("counted 1 hidden row",))


async def test_a_whole_result_is_paged_sorted_and_saved_as_text_where_it_is_text(desk, home):
    await query(desk, "SELECT n, '=' || n AS text FROM range(1000) t(n)")
    ran, results = last(desk), desk.runtime.queries
    assert len(ran.rows) < ran.row_count == 1000
    assert await results.page(ran, 998, 5) == [[998, "=998"], [999, "=999"]]
    assert await results.page(ran, 1, 1, sort=0, descending=True) == [[998, "=998"]]
    await results.save(ran, home / "out.xlsx", sort=0, descending=True)
    sheet = openpyxl.load_workbook(home / "out.xlsx").active
    assert (sheet.max_row, sheet["A2"].value, sheet["B2"].data_type) == (1001, 999, "s")
    await results.save(ran, home / "out.csv")
    assert (home / "out.csv").read_text("utf-8-sig").splitlines()[-1] == "999,'=999"


@pytest.mark.parametrize(
    ("sql", "typed"),
    [
        ("SELECT round(sum(x) * 100, 2) FROM t WHERE y = 2024 LIMIT 500", []),
        ("SELECT 42, 'about 1,577', sum(x) + 350.5 FROM t", [42, 1577, 350.5]),
        ("SELECT * FROM (VALUES (7), (1373)) WHERE 1 < 900", [7, 1373]),
        ("SELECT CASE WHEN y > 2000 THEN 5000 END FROM t", [5000]),
    ],
)
def test_constants_that_could_reach_the_result_are_listed(sql, typed):
    import duckdb

    assert parse(duckdb.connect(), sql).constants == typed


class TallyTool(BaseTool):
    """Count the contracts."""

    async def __call__(self, context, config):
        table = table_of_records(["file", "fee"], [["a.pdf", 120], ["b.pdf", None], ["c.pdf", 5]])
        return await offer_table(context, "Contract fees", table, "fees were extracted")


async def test_a_table_that_a_tool_offers_can_be_paged_and_queried(desk):
    desk.define("tallying", tools=["TallyTool"])
    await desk.tool(call(TallyTool.tool_name), agent="tallying")
    [offered] = desk.events(TableOffered)
    assert await desk.runtime.queries.page(offered, 0, 1, sort=1) == [["c.pdf", 5]]
    await query(desk, "SELECT sum(fee) FROM contract_fees")
    assert (last(desk).rows, last(desk).guesses) == (((125,),), ("fees were extracted",))


async def test_python_gets_the_same_tables_with_the_users_corrections(desk, home):
    notes = "# Costs\n\n| Item | Cost |\n|--|--|\n| a | 120 |\n| b | 235 |\n| Total | 355 |\n"
    plant(home, {"notes.md": f"{notes}\nAnd:\n\n| k | v |\n|--|--|\n| x | 1 |\n| y | 9 |\n"})
    library = desk.runtime._services.library
    library.correct(await library.open(home / "notes.md"), 1, Correction(roles={2: "total"}))
    sql = "SELECT (SELECT sum(cost) FROM notes), (SELECT sum(v) FROM notes_2)"
    await query(desk, sql, files=[home / "notes.md"])
    assert last(desk).rows == ((355, 1),)
    code = "print(load_table('notes.md').Cost.sum(), load_table('notes.md', table=1).v.sum())"
    await desk.tool(call("run_python", code=code))
    [ran] = desk.events(PythonRan)
    assert ran.printed.endswith("355 1")
    assert ran.guesses == ("left out 1 total row", "used your corrections")
