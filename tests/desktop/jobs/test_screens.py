"""Every screen in a small window, with awkward content. `build/screens` gets the pictures."""

import openpyxl
import pytest
from PySide6.QtWidgets import QAbstractButton, QDialog, QScrollArea, QWidget

from agent_core.assets import asset
from agent_core.config.settings import SettingsFile
from agent_core.events import ToolStarted
from tests.support.extraction import RENT, START, TENANT, file_of, reader, write_leases
from tests.support.installed import ROOT
from tests.support.samples import pdf_of
from tests.support.turns import call, calls, say

WIDTH, HEIGHT = 800, 720
LONG_NAME = "Quarterly figures for the supervisory board, final version (2) with comments"
HEBREW = "ההכנסות של אזור המערב עלו ל-58,500 ברבעון השני."
WIDE = "\n".join(f"|{'|'.join([cell] * 9)}|" for cell in ("Quarter", "--:", "1,234,567"))
ANSWER = f"""<think>Look at the West.</think>
## The West grew fastest

It went from 49,500[^1] to 58,500, and the North made 99,999. The rent is 1,450 euros.[^2]

> A quotation, and `code`: https://example.org/{"a-very-long-address/" * 6}

{HEBREW}

- ارتفعت الإيرادات في الربع الثاني
- [x] 他说**“好”**了

{WIDE}

```python
print("{"long " * 30}")
```

[^1]: regional-sales.csv#line=8 "West | Q1 | 330 | 49500"
[^2]: {LONG_NAME}.pdf#page=1 "The rent is 1,450 euros"
"""

pytestmark = pytest.mark.parametrize(
    "look", [("light", 100), ("dark", 100), ("light", 200), ("dark", 200)], ids=str
)


@pytest.fixture
def show(look, profile, qtbot, monkeypatch):
    """Takes a picture, and notes what does not fit."""
    SettingsFile(profile).update(lambda _: {"theme": look[0], "text_size": look[1]})
    (folder := ROOT / "build/screens" / "-".join(map(str, look))).mkdir(parents=True, exist_ok=True)
    faults = []
    monkeypatch.setattr("tests.support.window.PATIENCE_MS", 30_000)

    def show(name, screen):
        screen.resize(min(screen.width(), WIDTH), min(screen.height(), HEIGHT))
        qtbot.wait(250)
        screen.grab().save(str(folder / f"{name}.png"))
        faults.extend(f"{name}: {fault}" for fault in misfits(screen))

    yield show
    assert not faults, "\n".join(faults)


def misfits(screen):
    def own(kind):
        found = screen.findChildren(kind)
        return [one for one in found if one.isVisible() and one.window() is screen]

    if screen.width() > WIDTH or screen.height() > HEIGHT:
        wide = {type(one).__name__ for one in own(QWidget) if one.minimumSizeHint().width() > 380}
        yield f"it needs {screen.width()} × {screen.height()}, for {sorted(wide)}"
    for area in own(QScrollArea):
        if area.widgetResizable() and (beyond := area.horizontalScrollBar().maximum()):
            yield f"{type(area).__name__} is {beyond} too wide"
    for button in own(QAbstractButton):
        if button.text() and button.width() < button.minimumSizeHint().width() - 8:
            yield f"“{button.text()}” is cut off"


def dialog_of(app):
    app.wait(lambda: any(one.isVisible() for one in app.window.findChildren(QDialog)))
    return [one for one in app.window.findChildren(QDialog) if one.isVisible()][-1]


def scrolled(show, name, screen, area):
    bar = area.verticalScrollBar()
    for page in range(6):
        show(f"{name}-{page}", screen)
        if bar.value() >= bar.maximum():
            break
        bar.triggerAction(bar.SliderAction.SliderPageStepAdd)


def test_first_launch(show, launch):
    app = launch()
    app.see("First, choose a model")
    scrolled(show, "first", app.window, app.chat.welcome)


def test_settings_and_dialogs(show, app):
    show("empty", app.window)
    app.settings("models")
    for name, page in app.window.settings_dialog.pages.items():
        app.settings(name)
        scrolled(show, f"settings-{name}", app.window.settings_dialog, page)
    app.window.settings_dialog.close()
    for path in (
        ("File", "New project"),
        ("View", "Compare"),
        ("Help", "Manual"),
        ("Help", "Short"),
    ):
        app.menu(*path)
        show(path[1].lower(), dialog := dialog_of(app))
        dialog.close()
    show("quick", app.window.show_quick())


def test_an_answer_with_its_sources_and_its_trace(show, app, provider, home):
    lease = pdf_of(home / f"{LONG_NAME}.pdf", "Lease\nThe rent is 1,450 euros a month.")
    (notes := home / "הערות.txt").write_text(f"{HEBREW}\nשלום.\n\n" * 30, "utf-8")
    app.drop(asset("samples/regional-sales.csv"), lease, notes)
    app.composer.editor.setPlainText(HEBREW)
    app.core(lambda runtime: runtime.settle())
    show("attached", app.window)
    query = call("query_tables", sql="SELECT * FROM regional_sales")
    provider.script(query, then=say(ANSWER))
    turn = app.ask(f"מה קרה במערב? {LONG_NAME}")
    app.findings()
    app.chat.transcript.hold(None)
    app.chat.transcript.verticalScrollBar().setValue(0)
    scrolled(show, "answer", app.window, app.chat.transcript)
    for number, citation in enumerate(c for c in turn.checks.findings.citations if c.document):
        app.window.show_source(citation)
        app.wait(lambda: app.window.sources.source.opened)
        app.wait(lambda: "Opening…" not in app.text(app.window.sources))
        show(f"source-{number}", app.window)
    turn.chips[str(notes)].clicked.emit()
    show("source-text", app.window)
    app.window.show_trace(next(e.span for e in app.session.events if isinstance(e, ToolStarted)))
    app.window.trace.totals.toggle.click()
    show("trace", app.window)
    app.window.inspector.panels.tabs.setCurrentWidget(app.window.outbound)
    show("sent-out", app.window)
    app.window.toggle_inspector()
    for action in ("Do this again", "Save as a skill", "Save as test"):
        app.click(action)
        show(action.lower(), dialog := dialog_of(app))
        dialog.close()


def test_asking_every_file(show, app, provider, home):
    def one_wrong(seen):
        return reader(seen, rent=("7", "The monthly rent is") if "0001" in file_of(seen) else None)

    provider.script(purpose="extract", then=one_wrong)
    app.drop(folder := write_leases(home / LONG_NAME, 22))
    app.click("Ask every file…")
    show("columns", dialog := dialog_of(app))
    dialog.close()
    asked = call("extract_table", path=str(folder), columns=[RENT, START, TENANT])
    provider.script(asked, say("The table is ready."))
    app.send("Make a table.")
    app.see("3 done")
    show("preview", app.window)
    app.click("Go on")
    [card] = app.finish().extractions.values()
    show("table", app.window)
    large = card.open()
    large.grid.setCurrentIndex(large.grid.cells.index(1, 1))
    app.wait(lambda: large.source and large.source.opened)
    show("table-large", large)


def test_changing_files(show, app, provider, home):
    book = openpyxl.Workbook()
    book.active.append([5, "=A1*2"])
    book.save(home / "plan.xlsx")
    app.drop(home / "plan.xlsx")
    code = "b = open_workbook('plan.xlsx'); b.active['A1'] = 7; b.save('output/plan.xlsx')"
    changes = calls(
        call("replace_file", path="plan.xlsx", source="scratch/plan.xlsx"),
        call("write_file", path=str(home / f"{LONG_NAME}.txt"), content=HEBREW),
    )
    provider.script(call("run_python", code=code), changes, say("Done."))
    app.send("Set it to 7.")
    app.wait(lambda: app.buttons("Allow once"))
    show("approval", app.window)

    def is_done():
        for allow in app.buttons("Allow once"):
            allow.click()
        return not app.session.running

    app.wait(is_done)
    show("changed", app.window)
