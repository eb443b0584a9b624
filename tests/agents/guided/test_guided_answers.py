"""A guided model chooses and copies, and code counts and computes."""

import json
import re
import zipfile

import pytest
from openpyxl.styles import PatternFill

from agent_core.evaluation.desk import files
from agent_core.events import (
    QueryRan,
    Reviewed,
    ToolFinished,
)
from agent_core.storage.memory import Memory
from tests.support.prompt_size import weakened
from tests.support.turns import call, guided, offered, say, second_query

NORTH = "SELECT sum(`Amount (net)`) FROM `sales` WHERE `Region` = 'North'"
FREIGHT = "Freight was 1,911 in 2024 and 1,812 in 2023."
SUM = guided("A sum.", "query_tables", sql=NORTH, answer="North sold {}.")


@pytest.mark.parametrize(("exact", "start"), [(False, "Freight rose 5.46%."), (True, "5.46")])
async def test_a_formula_is_worked_out_and_its_facts_are_checked(ask, provider, exact, start):
    formula = "(1911 - 1812) / 1812 * 100"
    provider.script(guided(FREIGHT, "calculate", formula=formula, answer="Freight rose {}%."))
    result = await ask("costs.md", exact=exact)
    assert result.answer.partition("\n")[0] == start
    assert {"1,911", "1,812", "5.46"} <= {claim.figure for claim in result.claims}
    assert {claim.verdict for claim in result.claims} == {"supported"}


@pytest.mark.parametrize(
    ("facts", "formula", "told"),
    [
        ("Freight was 1,812 in 2024 and 800 in 2023.", "1812 - 800", "In 2024 it is 1,911"),
        (FREIGHT, "1991 - 1812", "1,991"),
    ],
)
async def test_a_wrong_fact_or_a_miscopied_one_goes_back(ask, desk, provider, facts, formula, told):
    provider.script(
        guided(facts, "calculate", formula=formula, answer="{}"),
        guided(FREIGHT, "calculate", formula="1911 - 1812", answer="{}"),
    )
    assert (await ask("costs.md", exact=True)).answer == "99"
    assert [one.verdict for one in desk.events(Reviewed)] == ["send_back"]
    assert told in provider.seen()[1].body["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("question", "answer"),
    [("What was the change in rent?", "-160"), ("How far did it fall?", "160")],
)
async def test_a_change_that_is_the_wrong_way_round_goes_back(ask, provider, question, answer):
    rent = "Rent was 640 in 2024 and 800 in 2023."
    steps = (guided(rent, "calculate", formula=f, answer="{}") for f in ("800 - 640", "640 - 800"))
    provider.script(*steps)
    result = await ask("costs.md", question, exact=True)
    assert (result.answer, {claim.verdict for claim in result.claims}) == (answer, {"supported"})


@pytest.mark.parametrize("formula", ["1 / 0", "(4 + ", "9 ** 9999", "1,5 + 2"])
async def test_a_formula_that_has_no_value_is_an_error(ask, desk, provider, formula):
    provider.script(
        guided("", "calculate", formula=formula, answer="{}"),
        guided("", "final_answer", answer="No idea."),
    )
    assert (await ask("costs.md")).answer == "No idea."
    assert "can't be worked out" in desk.events(ToolFinished)[0].output


async def test_a_result_is_the_answer_with_no_further_step(ask, desk, provider):
    provider.script(SUM, second_query(NORTH.replace("sum(", "1 * sum(")))
    result = await ask("sales.csv")
    assert result.answer.startswith("North sold 40,000.")
    assert [claim.verdict for claim in result.claims] == ["supported"]
    assert len(desk.events(QueryRan)) == 1, "the second query is no step, and has no card"
    assert NORTH not in provider.seen()[1].text


@pytest.mark.parametrize(
    ("sql", "verdicts"),
    [
        ("SELECT sum(`Amount (net)`) FROM `sales`", ["unsupported"]),
        (
            "SELECT `Amount (net)` * 200 FROM `sales` WHERE `Region` = 'North' LIMIT 2",
            ["unchecked"],
        ),
        ("SELECT nothing FROM `sales`", ["unchecked"]),
        ("SELECT 40000", ["unchecked"]),
    ],
)
async def test_a_result_has_no_tick_unless_a_second_query_agrees(ask, provider, sql, verdicts):
    provider.script(SUM, second_query(sql))
    claims = (await ask("sales.csv")).claims
    assert [claim.verdict for claim in claims] == verdicts
    assert ('42800: SELECT sum("Amount (net)")' in claims[0].reason) == claims[0].is_doubted


@pytest.mark.parametrize("grouping", ["GROUP BY `Region` ", ""])
async def test_a_name_that_two_queries_give_is_supported(ask, provider, grouping):
    best = f"SELECT `Region` FROM `sales` {grouping}ORDER BY sum(`Amount (net)`) DESC LIMIT 1"
    provider.script(
        guided("", "query_tables", sql=best, answer="{} sold the most."), second_query(best)
    )
    [claim] = (await ask("sales.csv")).claims
    assert (claim.text, claim.verdict) == ("North sold the most.", "supported")


async def test_several_rows_are_answered_as_a_table(ask, provider):
    sql = "SELECT `Region`, sum(`Amount (net)`) AS sold FROM `sales` GROUP BY 1 ORDER BY 1"
    provider.script(guided("", "query_tables", sql=sql, answer="{}"))
    assert "| North | 40,000 |\n| South | 2800 |" in (await ask("sales.csv", review=False)).answer


async def test_a_filter_that_matches_no_cell_is_no_answer_and_names_the_nearest(ask, provider):
    miss = "SELECT count(*) FROM `sales` WHERE `Region` = 'Nort'"
    provider.script(guided("", "query_tables", sql=miss, answer="{}"), SUM)
    assert (await ask("sales.csv", exact=True, review=False)).answer == "40000"
    assert "No cell of Region is 'Nort'. The nearest: North" in provider.seen()[1].text


@pytest.mark.parametrize(
    ("answer", "start"),
    [("In Q3 it was {}.", "In Q3 it was 40,000."), ("It was 39,000, or {}.", "40,000")],
)
async def test_words_with_a_result_of_the_models_own_are_dropped(ask, provider, answer, start):
    provider.script(guided("A sum.", "query_tables", sql=NORTH, answer=answer))
    result = await ask("sales.csv", "What is the amount (net) in Q3?", review=False)
    assert result.answer.startswith(start)


async def test_a_query_can_name_only_what_exists(ask, provider):
    provider.script(SUM)
    await ask("sales.csv", review=False)
    [request] = provider.seen()
    assert "`Region` ('North'/'South')" in request.text
    pattern = offered(request)["query_tables"]["sql"]["pattern"]
    assert re.match(pattern, NORTH)
    for wrong in (("Region", "Town"), ("sales", "trips"), ("'North'", "north")):
        assert not re.match(pattern, NORTH.replace(*wrong))


async def test_a_long_text_is_shown_by_its_best_passages(ask, provider, home):
    filler = "".join(f"Rule {n} concerns the canteen.\n\n" for n in range(400))
    (home / "rules.txt").write_text(f"{filler}Parking costs 4 euros a day.\n\n{filler}")
    provider.script(guided("", "final_answer", answer="Parking costs 4 euros a day."))
    result = await ask("rules.txt", "What does parking cost?")
    assert [claim.verdict for claim in result.claims] == ["supported"]
    assert offered(provider.seen()[0])["read_file"]["path"]["enum"] == ["rules.txt"]


async def test_passages_are_chosen_by_the_subject_of_a_request(ask, provider, home):
    routine = "".join(f"Rule {n} concerns the canteen.\n\n" for n in range(400))
    form = "".join(
        f"Write memo {n} over the last three years, with a chart.\n\n" for n in range(150)
    )
    (home / "rules.txt").write_text(f"{form}{routine}Parking costs 4 euros a day.\n\n{routine}")
    provider.script(then=guided("", "final_answer", answer="Done."))
    await ask("rules.txt", "Write a memo on parking over the last three years, with a chart.")
    assert "4 euros" in str(provider.seen()[0].body["messages"])


async def test_other_tools_are_asked_for_in_any_language(ask, desk, provider, home):
    desk.replies = ["once"]
    provider.script(
        guided("", "more_tools", to="change files"),
        guided("", "move_file", source="~/costs.md", destination="~/Kosten.md"),
        guided("", "final_answer", answer="Erledigt."),
    )
    await ask("costs.md", "Benenne die Datei um.")
    before, after, _ = provider.seen()
    assert set(offered(before)) == {"final_answer", "calculate", "cannot_answer", "more_tools"}
    assert "move_file" in offered(after)
    assert after.body["messages"][: len(before.body["messages"])] == before.body["messages"]
    assert (home / "Kosten.md").exists()


@pytest.mark.parametrize(("question", "calls"), [("What of fuel?", 1), ("What of Eastwick?", 2)])
async def test_giving_up_on_a_long_table_waits_for_a_search(ask, provider, home, question, calls):
    with (home / "sales.csv").open("a") as sales:
        sales.write("Eastwick,55\n")
    provider.script(then=guided("", "cannot_answer", reason="It is not there."))
    assert (await ask("sales.csv", question)).unsolvable_reason == "It is not there."
    assert len(provider.seen()) == calls
    assert ("Eastwick | 55" in provider.seen()[-1].text) == (calls == 2)


async def test_a_second_query_confirms_only_the_figures_that_it_gives(ask, provider):
    sql = "SELECT `Region`, sum(`Amount (net)`) FROM `sales` GROUP BY 1 ORDER BY 2 LIMIT 1"
    first = guided("", "query_tables", sql=sql, answer="{}")
    provider.script(first, second_query("SELECT max(`Region`) FROM `sales`"))
    assert [claim.verdict for claim in (await ask("sales.csv")).claims] == ["unchecked"]


@pytest.mark.parametrize(
    ("periods", "told"),
    [((2023, 2024), "\n50\n"), (("Q1", "Q2"), "\n50\n"), (("Q4 2023", "Q1 2024"), "sort by time")],
)
async def test_growth_is_from_the_first_periods_sum_to_the_lasts(desk, home, periods, told):
    rows = "When,Item,Sold\n{1},a,11\n{0},a,13\n{0},b,7\n{1},b,19\n".format(*periods)
    (home / "sold.csv").write_text(rows)
    query = call("query_tables", sql='SELECT growth(Sold, "When") FROM sold')
    assert told in (await desk.tool(query, files=[home / "sold.csv"])).output


async def test_a_column_that_is_sought_in_the_wrong_table_is_placed(desk, home):
    (home / "orders.csv").write_text("Item,Count\ndesk,2\n")
    (home / "prices.csv").write_text("Item,Price\ndesk,9\n")
    query = call("query_tables", sql="SELECT sum(`Count` * `Price`) FROM `prices`")
    failed = await desk.tool(query, files=[home / "orders.csv", home / "prices.csv"])
    assert "It is in `orders`: JOIN that" in failed.output


async def test_a_file_that_is_sought_by_its_content_is_found(ask, desk, provider, home):
    desk.replies = ["once", "once"]
    provider.script(
        guided("", "find_files", name="freight", root="~"), guided("", "final_answer", answer="Ok.")
    )
    await ask("sales.csv", "What was freight? It is under ~.", review=False)
    assert "1,911" in provider.seen()[1].last


async def test_an_answer_about_what_no_table_has_goes_back(ask, provider):
    provider.script(SUM, second_query(NORTH.replace("North", "Atlantis")))
    provider.script(then=guided("", "final_answer", answer="cannot_answer"))
    assert (await ask("sales.csv", "What is Atlantis's amount (net)?")).unsolvable_reason
    assert "No cell of the tables has “Atlantis”" in provider.seen()[2].last


@pytest.mark.parametrize(
    ("column", "verdict"), [("Amount (net)", "unchecked"), ("none", "unsupported")]
)
async def test_a_sum_of_a_column_that_was_not_asked_for_goes_back_and_is_doubted(
    ask, desk, provider, column, verdict
):
    which = say(json.dumps({"quantity": "tax", "column": column}))
    provider.script(
        SUM,
        second_query(NORTH),
        which,
        then=guided("", "query_tables", sql=f"{NORTH} ", answer="{}."),
    )
    [claim] = (await ask("sales.csv", "How much tax did the North pay?")).claims
    assert claim.verdict == verdict
    assert ("No column seems to hold “tax”" in claim.reason) == claim.is_doubted
    assert [one.reason for one in desk.events(Reviewed)] == [
        "No column holds “tax”"
    ] * claim.is_doubted


async def test_a_filter_in_the_wrong_case_finds_its_rows(ask, desk, provider):
    sql = NORTH.replace("North", "north")
    provider.script(guided("", "query_tables", sql=sql, answer="North sold {}."), second_query(sql))
    [claim] = (await ask("sales.csv")).claims
    assert (claim.figure, claim.verdict) == ("40,000", "supported")
    assert "'North'" in desk.events(QueryRan)[0].sql


async def test_a_long_table_that_was_only_glanced_at_has_to_be_queried(ask, desk, provider, home):
    desk.replies = ["once"]
    provider.script(guided("", "read_file", path="~/sales.csv"), SUM)
    await ask("costs.md", "What did the North sell, by ~/sales.csv?", review=False)
    assert ["final_answer" in offered(one) for one in provider.seen()[:2]] == [True, False]


async def test_an_archives_like_files_are_one_table(ask, provider, home):
    with zipfile.ZipFile(home / "all.zip", "w") as archive:
        for name in ("a.csv", "b.csv"):
            archive.write(home / "sales.csv", name)
    provider.script(guided("", "query_tables", sql=NORTH.replace("sales", "all"), answer="{}"))
    assert (await ask("all.zip", exact=True, review=False)).answer == "80000"
    assert "`all`, 1,600 rows" in provider.seen()[0].text


async def test_rows_are_picked_by_their_fill(desk, home):
    book = files.book({"Claims": [["Claim", "Amount"], ["a", 5], ["b", 70], ["c", 900]]})
    for cell in ("A2", "A3", "A4", "B2", "B4"):
        book.active[cell].fill = PatternFill(
            "solid", start_color="FF0000" if "B" in cell else "DDDDDD"
        )
    book.save(home / "claims.xlsx")
    query = call("query_tables", sql="SELECT sum(Amount) FROM claims WHERE _fill = 'red'")
    assert "\n905\n" in (await desk.tool(query, files=[home / "claims.xlsx"])).output


async def test_a_reading_that_a_query_disputes_is_worked_out_again(ask, provider, home):
    (home / "sales.csv").write_text("Region,Amount (net)\nNorth,100\nSouth,7\nNorth,20\n")
    provider.script(guided("", "final_answer", answer="North sold 100."), second_query(NORTH), SUM)
    result = await ask("sales.csv")
    assert (result.answer[:15], result.claims[0].verdict) == ("North sold 120.", "supported")
    assert "final_answer" not in offered(again := provider.seen()[2])
    assert NORTH not in again.text


async def test_it_is_offered_facts_but_no_episodes(ask, desk, provider):
    for kind in ("fact", "episode"):
        text = f"The net amount of the North: one {kind}."
        desk.runtime.memory.add(Memory(kind=kind, text=text, chat="earlier"))
    provider.script(SUM)
    await ask("sales.csv", "What is the net amount of the North?", review=False)
    assert ("one fact." in (seen := provider.seen()[0].text), "one episode." in seen) == (
        True,
        False,
    )


async def test_a_later_question_gets_its_own_passages_of_a_long_text(ask, desk, provider, home):
    filler = [f"Clause {n} is about the upkeep of room {n} and of its windows." for n in range(400)]
    clauses = ["The rent is 900.", *filler[:200], "The deposit is 2,700.", *filler[200:]]
    (home / "lease.txt").write_text("\n\n".join(clauses))
    provider.script(then=guided("", "final_answer", answer="The deposit is 2,700."))
    await ask("lease.txt", "What is the rent?", review=False)
    assert "2,700" not in provider.seen()[0].text
    with weakened(desk):
        result = await desk.ask("And the deposit?")
    assert provider.seen()[-1].last.endswith("And the deposit?")
    assert [claim.verdict for claim in result.claims] == ["supported"]


@pytest.mark.parametrize(
    ("header", "formula", "said"),
    [
        ("Cost", "sum(#2)", "It is 5500."),
        ("Cost (in thousands)", "sum(#2)", "It is 5500 thousand."),
        ("Cost", "sum(#2) / 1000", "It is 5.5 thousand."),
    ],
)
async def test_a_scale_is_kept_only_where_there_is_one(ask, provider, home, header, formula, said):
    (home / "trips.csv").write_text(f"Town,{header}\nKiel,2500\nRiga,3000\n")
    sql = f"SELECT {formula} FROM trips"
    provider.script(then=guided("", "query_tables", sql=sql, answer="It is {} thousand."))
    assert (await ask("trips.csv", review=False)).answer.startswith(said)
