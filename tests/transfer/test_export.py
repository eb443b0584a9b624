import json
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from agent_core.events import Checked, Citation, Claim, RunFinished, RunStarted, Steered
from agent_core.storage.run_log import RunLog
from agent_core.transfer.export import FORMATS
from agent_core.transfer.transcript import Transcript
from agent_core.typesetting import typeset
from tests.support.chats import converse

HOSTILE = "<script>x()</script> ![p](https://a.example/p.png) *a* &amp;\n# b\n1. c\n---"


@pytest.fixture
def export(runtime):
    return lambda chat, form: FORMATS[form](Transcript.of(runtime.branch(chat)))


def checked_turn(runtime, chat, quote="rent is 1,450"):
    log = RunLog(runtime.chats, chat)
    log.emit(RunStarted(text="Rent?", files=("/home/ada/private/lease_2024.pdf",)))
    log.emit(Steered(text="In euros."))
    path = "/home/ada/private/lease_2024.pdf"
    good = Citation(
        source="lease_2024.pdf", place="page=3", quote=quote, verified=True, origin=path
    )
    bad = Citation(source="other.pdf", quote="no pets", problem="not_opened")
    text = "1,450, no pets, 17,400."
    claims = (
        Claim(text=text, figure="1,450", end=5, verdict="supported", evidence=good),
        Claim(text=text, start=7, end=15, verdict="unsupported", evidence=bad),
        Claim(
            text=text, figure="17,400", start=16, end=22, verdict="unsupported", reason="Nowhere."
        ),
    )
    found = {"coverage": ("pages 1-3 of 9",), "warnings": ("Not saved",)}
    log.emit(Checked(text=text, claims=claims, citations=(good, bad), **found))
    log.close(RunFinished(status="partial", answer="As the model wrote it.", error="Out of steps."))
    return chat


@pytest.mark.parametrize("form", FORMATS)
async def test_every_format_carries_what_the_checks_found(runtime, export, form):
    text = export(checked_turn(runtime, runtime.new_chat().id), form)
    for words in (
        "In euros.",
        "lease_2024.pdf#page=3",
        "(supported)",
        "unsupported: this source was never opened",
        "unsupported: Nowhere.",
        "pages 1-3 of 9",
        "Not saved",
        "Out of steps.",
    ):
        assert words in text
    assert "/home/ada" not in text


@pytest.mark.parametrize("form", ["md", "html"])
async def test_text_stays_text(runtime, export, form):
    chat = converse(runtime, HOSTILE, f"{HOSTILE} [l](javascript:x) $\\text{{<i>}}^2$")
    text = export(checked_turn(runtime, chat, quote=HOSTILE), form)
    page = BeautifulSoup(MarkdownIt().render(text) if form == "md" else text, "lxml")
    assert page.find_all(["script", "i"]) == []
    assert page.select("img[src^=http], a[href^=javascript]") == []
    assert page.select_one("blockquote, .question").get_text().split() == HOSTILE.split()


async def test_footnotes_of_two_answers_do_not_collide(runtime, export):
    chat = checked_turn(runtime, checked_turn(runtime, runtime.new_chat().id))
    text = export(chat, "md")
    assert "1,450[^4], no pets,[^5] 17,400[^6]." in text
    assert [text.count(f"[^{label}]:") for label in "123456"] == [1] * 6
    page = BeautifulSoup(export(chat, "html"), "lxml")
    assert [len(page.select(link["href"])) for link in page.select("sup a")] == [1] * 6
    looks = [link["class"] for link in page.select("sup a")[:3]]
    assert looks == [["supported"], ["doubted"], ["doubted"]]


async def test_an_answer_cut_off_inside_code_does_not_swallow_the_rest(runtime, export):
    chat = converse(runtime, "Next", chat=converse(runtime, "Code", "```python\nx ="))
    assert "<p>Next</p>" in MarkdownIt().render(export(chat, "md"))


async def test_the_command_writes_the_branch_in_view(runtime):
    chat = converse(runtime, "東京?", "はい", converse(runtime, "Old", "Gone"), after=None)

    def run(*words):
        command = [sys.executable, "-m", "desktop", "export", *words]
        return subprocess.run(command, capture_output=True, encoding="utf-8")

    messages = json.loads(run(chat, "--format", "json").stdout)["messages"]
    assert [(m["role"], m["text"]) for m in messages] == [("user", "東京?"), ("assistant", "はい")]
    unknown = run("nonesuch")
    assert (unknown.returncode, unknown.stdout, "no chat" in unknown.stderr) == (2, "", True)


@pytest.mark.parametrize("tex", [r"\frac{", r"\nosuch{x}", r"\text{利益}"])
def test_a_formula_that_cannot_be_drawn_in_full_is_not_drawn(tex):
    assert typeset(r"\frac{a}{b}", False).startswith("<svg")
    assert typeset(tex, False) is None
