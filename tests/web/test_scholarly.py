import asyncio
from dataclasses import replace
from itertools import pairwise

import pytest

from agent_core.errors import DeskhandError
from agent_core.safety.network import NetworkPolicy
from agent_core.safety.permit import Permit
from agent_core.tools.conditions import matching
from agent_core.web import arxiv
from agent_core.web.client import Client
from tests.support.scholarly import Arxiv, Crossref

PAPERS = [(f"Ships of type {n}", f"2024-{n % 2 + 1:02}-15") for n in range(450)]
JOURNALS = [
    ("Harbour Studies Letters", ["1111-1111"]),
    ("The Harbour Studies", ["2222-2222", "2222-222X"]),
    ("Tides", ["3333-3333"]),
    ("Tides", ["4444-4444"]),
]
WORKS = [
    ("Cranes", "2020-01-01", "2222-2222", "journal-article"),
    ("<i>Quays</i>", "2020-12-31", "2222-222X", "journal-article"),
    ("Issue 4", "2020-06-01", "2222-2222", "journal-issue"),
    ("Piers", "2021-01-01", "2222-2222", "journal-article"),
    ("Cranes again", "2020-05-05", "1111-1111", "journal-article"),
]


@pytest.fixture
def desk(fresh_desk):
    return fresh_desk


@pytest.fixture
def ask_arxiv(internet, monkeypatch):
    """The client in this process, where it need not wait three seconds for each request."""
    unlimited = replace(arxiv._limiter, seconds=0, _one_at_a_time=asyncio.Lock())
    monkeypatch.setattr(arxiv, "_limiter", unlimited)
    client = Client(vars(Permit("search", vars(NetworkPolicy()), [], 10, None, internet.url)))
    return lambda query, count=10: arxiv.search(client, query, None, None, count)


async def test_arxiv_is_paged_to_the_end_at_its_own_pace(desk, internet):
    internet.add(Arxiv(PAPERS))
    text = await desk.run(
        "arxiv_search",
        query="the ships",
        from_date="2024-01",
        until_date="2024-01",
        max_results=999,
    )
    assert text.startswith(
        '<data source="arXiv">\n{"title": "Ships of type 0", "authors": ["A. Author"]'
    )
    assert "225 match. The first 225 are in scratch/arxiv-results.jsonl." in text
    first, second = internet.visits
    assert second.at - first.at >= 3
    assert first.query["sortBy"] == "relevance"
    assert (
        first.query["search_query"]
        == "(all:ships) AND submittedDate:[202401010000 TO 202401312359]"
    )

    where = ["title contains type 44", "date = 2024"]
    sifted = await desk.run("filter_entities", path="scratch/arxiv-results.jsonl", where=where)
    assert sifted.startswith("6 of 225 records meet")


async def test_arxivs_mishaps_are_ridden_out_or_reported(internet, ask_arxiv):
    service = internet.add(Arxiv(PAPERS, [406, None, "empty", 429]))
    assert len((await ask_arxiv("ships", 999))["records"]) == 450
    service.mishaps = [None, *["empty"] * 3]
    assert (await ask_arxiv("ships", 999))["broke_off"]
    assert await ask_arxiv("submarines") == {"total": 0, "records": [], "broke_off": False}
    with pytest.raises(DeskhandError, match="unbalanced parentheses"):
        await ask_arxiv("(ti:ships")
    internet.serve("export.arxiv.org", "", status=429, headers={"Retry-After": 3600})
    with pytest.raises(DeskhandError, match="limiting requests"):
        await ask_arxiv("ships")


async def test_crossref_is_paged_to_the_end_within_its_limit(desk, internet):
    works = [(f"Cranes {n}", "2020-01-01", "2222-2222", "journal-article") for n in range(2100)]
    crossref = internet.add(Crossref(JOURNALS, works))
    text = await desk.run("crossref_search", query="cranes", max_results=5000)
    assert "2,100 match. The first 2,100" in text
    assert '"authors": ["Ann Author", "The Port Group"], "date": "2020-01-01"' in text
    assert all(b.at - a.at >= 1 for a, b in pairwise(internet.visits))
    assert (len(internet.visits), crossref.throttled) == (3, 0)


async def test_counting_takes_the_one_journal_meant(desk, internet, configure):
    configure(web={"contact": "ann@office.example"})
    crossref = internet.add(Crossref(JOURNALS, WORKS))
    year = {"from_date": 2020, "until_date": 2020}
    for journal in ("harbour studies", "2222222x"):
        text = await desk.run("count_journal_articles", journal=journal, **year)
        assert "2222-222X): 2 articles from 2020-01-01 to 2020-12-31" in text
    listed = await desk.run("crossref_search", journal="Harbour Studies", until_date="2020")
    assert '"title": "Quays"' in listed
    assert "again" not in listed
    assert crossref.throttled == 0


async def test_an_unknown_or_ambiguous_journal_is_never_counted(desk, internet, configure):
    configure(web={"contact": "ann@office.example"})
    internet.add(Crossref(JOURNALS, WORKS))
    ambiguous = await desk.error("count_journal_articles", journal="Tides")
    assert "3333-3333" in ambiguous
    assert "4444-4444" in ambiguous
    assert "Harbour Studies Letters" in await desk.error(
        "count_journal_articles", journal="Harbour"
    )
    assert "spelling" in await desk.error("count_journal_articles", journal="Moons")
    assert "no journal" in await desk.error("count_journal_articles", journal="9999-9999")
    assert "Swap" in await desk.error(
        "count_journal_articles", journal="Tides", from_date="2021", until_date="2020"
    )
    assert not [visit for visit in internet.visits if visit.path == "/works"]


RECORDS = [
    {"name": "a", "date": "2020-05-01", "pages": 9, "by": ["Ann", "Bo"]},
    {"name": "b", "date": "2021", "pages": "1,200", "by": ["Cy"]},
    {"name": "c", "date": "2021-07-09", "pages": "n/a"},
]


@pytest.mark.parametrize(
    ("where", "names", "undecided"),
    [
        (["pages > 10"], "b", 1),
        (["date <= 2020"], "a", 0),
        (["Date >= 2021-03"], "c", 1),
        (["by = 'ann'"], "a", 1),
        (["by !contains ann", "name != c"], "b", 0),
        ([], "abc", 0),
    ],
)
def test_conditions(where, names, undecided):
    kept, lacking = matching(RECORDS, where)
    assert ("".join(record["name"] for record in kept), lacking) == (names, undecided)


async def test_filtering_names_what_it_cannot_do(desk, home):
    assert "1 of 3" in await desk.run("filter_entities", entities=RECORDS, where=["pages = 9"])
    assert "name, date" in await desk.error("filter_entities", entities=RECORDS, where=["year > 1"])
    assert "not a condition" in await desk.error("filter_entities", entities=RECORDS, where=["big"])
    (home / "list.json").write_text("[1, 2]")
    reading = {"read": [home]}
    assert "not a JSON list" in await desk.error(
        "filter_entities", reading, path="list.json", where=[]
    )
