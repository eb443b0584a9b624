from datetime import date
from pathlib import Path

from markdown_it import MarkdownIt

from agent_core.events import FileProduced
from tests.support.internet import article

PAGE = "https://port.example/fees"
CONTENT = f"""Rent is 1,450.[^lease] The fee is 20.[^web] Again 20.[^web] Tides vary.[^x]

`a[^1]` stays code.

## Sources
[^web]: {PAGE}#para=2 "The fee is 20."
[^lease]: lease.txt#line=1 "rent is 1,450"
[^x]: https://tides.example/
"""


def report_of(desk):
    return Path(desk.events(FileProduced)[-1].path)


async def test_a_report_numbers_its_sources(desk, internet, home):
    internet.serve(PAGE, article("The fee is 20.", title="Fees [2024]"))
    (home / "lease.txt").write_text("The rent is 1,450 euros.")
    await desk.run("fetch_url", {"text": f"Read {PAGE}", "files": [home / "lease.txt"]}, url=PAGE)
    result = await desk.run("create_report", title="Costs: 2024/25", content=CONTENT)
    assert "“Tides vary.” — unsupported: this source was never opened" in result
    assert report_of(desk).name == "Costs_ 2024_25.md"
    assert report_of(desk).read_text(encoding="utf-8") == (
        "# Costs: 2024/25\n\n"
        "Rent is 1,450\\[1\\]. The fee is 20\\[2\\]. Again 20\\[3\\]. Tides vary.\\[4!\\]\n\n"
        "`a[^1]` stays code.\n\n"
        "## Sources\n\n"
        "1. lease.txt, line 1: “rent is 1,450”\n"
        f"2. [Fees \\[2024\\]]({PAGE}), para 2, fetched {date.today()}: “The fee is 20.”\n"
        f"3. [Fees \\[2024\\]]({PAGE}), para 2, fetched {date.today()}: “The fee is 20.”\n"
        "4. <https://tides.example/> *(unsupported: this source was never opened)*\n"
    )


async def test_opening_a_report_fetches_nothing(desk):
    content = (
        '![x](https://a.example/?s=1) <img src="https://a.example/"> 1 < 2!\n\n'
        "` unclosed\n``<img src=https://a.example/>` `` ![y](https://a.example/)`"
    )
    await desk.run("create_report", title="<img src=x>", content=content)
    drawn = MarkdownIt("commonmark").render(report_of(desk).read_text())
    assert "<img" not in drawn
    assert "1 &lt; 2!" in drawn


async def test_nothing_is_overwritten_or_half_written(desk):
    assert "[^1] is not defined" in await desk.error("create_report", title="A", content="So.[^1]")
    assert desk.events(FileProduced) == []
    for content in ("One", "Two"):
        await desk.run("create_report", title="A", content=content)
    [path] = {Path(event.path) for event in desk.events(FileProduced)}
    assert "Two" in path.read_text()
    assert "One" in (path.parent / "earlier" / "A.md").read_text()
