import re

import pytest
from PySide6.QtCore import Qt

from agent_core.config.settings import SettingsFile
from tests.support.turns import call, say
from tests.support.whole_jobs import DECISIONS, SCANNED, TERMS, contract, meeting, report

pytestmark = pytest.mark.timeout(1200)


def cited(source, found):
    """An answer that quotes each pair of a place and a text."""
    claims = [f"- {text}[^{number}]" for number, (_, text) in enumerate(found, 1)]
    notes = [f'[^{n}]: {source}#{place} "{text}"' for n, (place, text) in enumerate(found, 1)]
    return say("\n".join([*claims, "", *notes]))


def click_through(app, row):
    app.qtbot.mouseClick(row, Qt.MouseButton.LeftButton)
    source = app.window.sources.source
    app.wait(lambda: source.body and source.body.isVisible())
    app.settle()
    return source.body


def test_debt_terms_in_a_partly_scanned_report(app, provider, home, record):
    def search_the_scans_too(seen):
        assert "ocr_all" in seen.last
        return call("inspect_pdf", path="report.pdf", query="loan", ocr_all=True)

    def answer(seen):
        pages = re.split(r"\[(page=\d+)[^\]]*\]", seen.last)[1:]
        texts = zip(pages[::2], pages[1::2], strict=True)
        found = [(page, re.search(r"The (term )?loan.*\.", text)) for page, text in texts]
        return cited("report.pdf", [(page, term[0]) for page, term in found if term])

    app.drop(report(home / "report.pdf"))
    search = call("inspect_pdf", path="report.pdf", query="loan")
    provider.script(search, search_the_scans_too, answer)
    turn = app.ask("What are the debt terms?")
    assert [(one.quote, one.verified, one.via) for one in turn.checks.findings.citations] == [
        (term, True, "ocr" if page in SCANNED else "") for page, term in TERMS.items()
    ]
    for page, row in zip(TERMS, app.findings(), strict=True):
        pages = click_through(app, row)
        app.wait(lambda pages=pages: pages.canvas.boxes)
        assert pages.number.value() == page
        if page in SCANNED:
            record(app)


def test_comparing_drafts_with_tracked_changes(app, provider, home, record):
    theirs = contract(home / "Draft 2.docx", ("30", "90"), "500,000")
    ours = contract(home / "Draft 3.docx", ("90", "60"), "750,000")
    code = """
drafts = {name: load_text(name).splitlines() for name in ("Draft 2.docx", "Draft 3.docx")}
for lines in zip(*drafts.values()):
    if len(set(lines)) > 1:
        print(*(f"- {name}: {line}" for name, line in zip(drafts, lines)), sep="\\n")
"""
    app.drop(theirs, ours)
    provider.script(
        call("run_python", code=code),
        lambda seen: say("\n".join(re.findall(r"^- Draft.*", seen.last, re.MULTILINE))),
    )
    turn = app.ask("What differs between the drafts?")
    record(app)
    assert "tracked change" in provider.seen()[0].text
    figures = re.findall(r"\d\d[\d,]*", re.sub(r"\[\d+\]", "", turn.answer.toPlainText()))
    assert figures == ["12", "30", "90", "12", "90", "60", "47", "500,000", "47", "750,000"]
    assert turn.checks.findings.untraced == ()


@pytest.mark.qt_log_ignore("PulseAudio|pipewire|No audio device", extend=True)
def test_decisions_from_a_long_recording(model_cache, app, provider, profile, home, record):
    SettingsFile(profile).update(lambda _: {"speech_model": "tiny"})
    starts = meeting(home / "meeting.wav")

    def answer(seen):
        found = re.findall(r"\[(t=\d+)[^\]]*\].*?(We decided[^.\n]*)", seen.last)
        return cited("meeting.wav", found)

    app.drop(home / "meeting.wav")
    provider.script(call("transcribe_audio", path="meeting.wav"), answer)
    turn = app.ask("What was decided, and when?")
    citations = turn.checks.findings.citations
    click_through(app, app.findings()[-1])
    record(app)
    assert [(one.verified, one.via) for one in citations] == [(True, "speech")] * len(DECISIONS)
    assert [int(one.place[2:]) for one in citations] == pytest.approx(starts, abs=10)
