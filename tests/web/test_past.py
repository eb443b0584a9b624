"""Pages as they were: the Wayback Machine, and Wikipedia's history."""

import pytest

from agent_core.events import SourceFetched
from tests.support.archives import Wayback, Wikipedia
from tests.support.internet import article

PAGE = "https://port.example/fees"
KIEL = "https://en.m.wikipedia.org/wiki/Kiel_Canal"


@pytest.fixture
def desk(desk, web_helpers):
    """The rate limits start afresh with their helper. The parsers, which start slowly, stay."""
    web_helpers._network.close()
    yield desk
    web_helpers._network.close()


@pytest.fixture
def wayback(internet):
    copies = {
        "20190301120000": article('The fee is 10. <a href="/more">More</a>'),
        "20200702120000": article("The fee is 20."),
    }
    return internet.add(Wayback(PAGE, copies))


async def test_a_date_gives_the_last_copy_before_it_not_the_closest(desk, wayback):
    text = await desk.run("fetch_url", url=PAGE, date="2020-06")
    assert "The fee is 10. [More](https://port.example/more)" in text
    assert "copy of 2019-03-01" in text
    assert "toolbar" not in text
    source = desk.events(SourceFetched)[0]
    assert source.origin == f"https://web.archive.org/web/20190301120000/{PAGE}"
    assert "The fee is 20." in await desk.run("fetch_url", url=PAGE, date="latest")

    assert "offers no copy" in await desk.error("fetch_url", url=f"{PAGE}/other", date="2020")
    wayback.index_up = False
    assert "AFTER 2020-06-29" in await desk.run("fetch_url", url=PAGE, date="2020-06-29")
    assert "is not a date" in await desk.error("fetch_url", url=PAGE, date="2020-13")


async def test_a_dead_page_comes_from_the_archive_unless_it_may_be_private(
    desk, internet, wayback, home
):
    internet.serve("port.example", "Gone", status=404)
    text = await desk.run("fetch_url", url=PAGE)
    assert "The page itself is gone." in text
    assert "The fee is 20." in text

    asked = len(internet.visits_to("archive.org"))
    assert 'date="latest"' in await desk.error("fetch_url", url=f"{PAGE}?token=abc")
    assert "private" in await desk.error("fetch_url", url=internet.url, date="2020")
    (home / "notes.txt").write_text(f"See {PAGE}")
    assert "404" in await desk.error("fetch_url", {"files": [home / "notes.txt"]}, url=PAGE)
    assert len(internet.visits_to("archive.org")) == asked


async def test_wikipedia_as_of_a_date(desk, internet, configure):
    configure(web={"contact": "ann@office.example"})
    history = {"2021-05-01T08:00:00Z": "It is 98 km long.", "2023-01-01T00:00:01Z": "It is 99 km."}
    wikipedia = internet.add(Wikipedia("Kiel Canal", history))
    wikipedia.throttles = 1
    text = await desk.run("fetch_url", url=KIEL, date="2022")
    assert "It is 98 km long." in text
    assert "revision 100 of 2021-05-01" in text
    assert "(https://en.wikipedia.org/wiki/Ship)" in text
    assert desk.events(SourceFetched)[0].origin.endswith("title=Kiel_Canal&oldid=100")
    assert internet.visits[1].at - internet.visits[0].at >= 1
    assert "ann@office.example" in internet.visits[0].headers["User-Agent"]

    assert "did not exist yet" in await desk.error("fetch_url", url=KIEL, date="2020")
    assert "no article named" in await desk.error("fetch_url", url=f"{KIEL}s", date="2022")
    wikipedia.failing = {"parse"}
    assert "'''It is 99 km.'''" in await desk.run("fetch_url", url=KIEL, date="2023")
    wikipedia.failing = {"query"}
    assert "A database error." in await desk.error("fetch_url", url=KIEL, date="2024")

    await desk.run("fetch_url", url=internet.serve(PAGE, article()))
    assert "ann@" not in str(internet.visits[-1].headers)


async def test_wikimedia_alone_is_sent_the_contact_and_its_refusal_names_it(
    desk, internet, configure
):
    wikipedia = internet.add(Wikipedia("Kiel Canal", {"2021-05-01T08:00:00Z": "It is 98 km."}))
    wikipedia.needs_contact = True
    pages = [f"https://{host}/wiki/Kiel_Canal" for host in wikipedia.hosts]
    for arguments in ({"url": pages[0]}, {"url": KIEL, "date": "2022"}):
        assert "contact address" in await desk.error("fetch_url", **arguments)
    assert not any("@" in visit.headers["User-Agent"] for visit in internet.visits)

    configure(web={"contact": "ann@office.example"})
    for page in (*pages, internet.redirect("https://short.example/k", pages[0])):
        assert "It is 98 km." in await desk.run("fetch_url", url=page)
    lookalike = internet.serve("https://notwikipedia.org/a", article())
    await desk.run("fetch_url", url=internet.redirect("https://en.wikipedia.org/out", lookalike))
    told = {visit.host for visit in internet.visits if "ann@" in str(visit.headers)}
    assert told == set(wikipedia.hosts)


async def test_the_archives_index_stands_in_for_a_throttled_look_up(desk, wayback):
    wayback.throttled = {"/wayback/available"}
    assert "The fee is 10." in await desk.run("fetch_url", url=PAGE, date="2020-06")
    assert "limiting requests" in await desk.error("fetch_url", url=PAGE, date="2018")


async def test_a_failed_index_is_not_taken_for_an_archive_with_no_copy(desk, wayback):
    wayback.index_up = False
    assert "did not answer" in await desk.error("fetch_url", url=f"{PAGE}/other", date="2020")
