import pytest
from PySide6.QtCore import QPointF, Qt

from agent_core.config.models import ModelSpec
from agent_core.config.settings import SettingsFile
from agent_core.evaluation.own_tests import OwnTests
from desktop.compare.plot import spread_out
from desktop.compare.save_test import SaveTestDialog
from desktop.trace.panel import TracePanel
from tests.support.turns import say


@pytest.fixture
def two_models(app, profile, provider):
    SettingsFile(profile).set_tier("cheap", provider.spec(model="openai/gpt-4o-mini"))
    provider.script(then=lambda seen: say("Paris" if "mini" in seen.model else "Lyon"))


def opened(app):
    app.window.show_compare()
    app.settle()
    return app.window.compare_dialog


def run(app, page):
    app.click("Run", page)
    app.wait(lambda: app.buttons("Run", page))


def test_an_answer_becomes_a_test_with_the_files_attached_before_it(app, provider, profile, home):
    (home / "lease.txt").write_text("The rent is 2,750 euros.")
    app.drop(home / "lease.txt")
    provider.script(say("A lease."), say("The answer is **2,750**."))
    app.ask("What is this?")
    app.click("Save as test", app.ask("What is the rent?"))
    dialog = app.window.findChild(SaveTestDialog)
    assert dialog.answer.text() == "2,750"
    dialog.answer.clear()
    app.click("Save", dialog)
    app.see("needs a question and its right answer", dialog)
    dialog.answer.setText("2750")
    app.click("Save", dialog)
    app.wait(OwnTests(profile).questions)
    assert [*OwnTests(profile).questions().values()] == ["What is the rent?"]
    assert list(profile.suites.rglob("lease.txt"))

    page = opened(app)
    page.choices.tests.setCurrentRow(0)
    app.click("Remove the selected test", page)
    app.see("None yet", page)
    assert not list(profile.suites.rglob("lease.txt"))


def test_models_are_compared_and_one_click_sets_a_tier(app, launch, two_models, profile, provider):
    OwnTests(profile).add("Capital?", "Paris", [])
    run(app, page := opened(app))
    assert app.window.sidebar.list.count() == 0

    page = opened(app := launch())
    app.see("1. openai/gpt-4o-mini", page)
    plot = page.outcome.plot
    cheap, dear = map(plot.place_of, plot._ranked)
    assert (cheap.x() < dear.x(), cheap.y() < dear.y()) == (True, True)

    app.click("Use openai/gpt-4o-mini as Standard", page)
    app.wait(lambda: app.buttons("openai/gpt-4o-mini serves as Standard", page))
    assert SettingsFile(profile).load().tiers.strong == provider.spec(model="openai/gpt-4o-mini")

    tasks = page.outcome.tasks
    tasks.setCurrentItem(tasks.topLevelItem(1).child(0))
    app.qtbot.keyClick(tasks, Qt.Key.Key_Return)
    app.see(".jsonl", page.findChild(TracePanel))


def test_stop_leaves_the_rest_to_do(app, profile, provider):
    for question in ("One?", "Two?"):
        OwnTests(profile).add(question, "Paris", [])
    provider.script(say("Paris"), say("Late.", delay=60), then=say("Paris"))
    page = opened(app)
    app.click("Run", page)
    app.see("1 of 2 done", page)
    app.wait(lambda: len(provider.seen()) == 2)
    app.click("Stop", page)
    app.wait(lambda: list(profile.data.rglob("leaderboard/*.jsonl")))
    app.settle()
    run(app, page)
    app.see("2/2 (100%)", page)
    assert len(provider.seen()) == 3


def test_a_test_from_a_local_chat_goes_to_no_hosted_model(app, two_models, profile, provider):
    SettingsFile(profile).set_tier("strong", provider.spec(local=False))
    OwnTests(profile).add("My secret?", "Paris", [], local_only=True)
    run(app, page := opened(app))
    app.see("given to local models only: 1 test", page)
    assert {request.model for request in provider.requests} == {"gpt-4o-mini"}


def test_a_missing_key_is_explained_without_a_terminal_command(launch, profile):
    SettingsFile(profile).set_tier("strong", ModelSpec(model="openai/gpt-4o"))
    OwnTests(profile).add("Capital?", "Paris", [])
    app = launch()
    run(app, page := opened(app))
    app.see("no key for OpenAI", page)
    assert "deskhand keys" not in app.text(page)


def test_like_models_in_the_middle_of_the_plot_each_get_a_place():
    places = spread_out([QPointF(x, 50) for x in (295, 305, 305)], middle=300)
    assert [place.x() for place in places] == [295, 265, 245]
