"""Whole jobs at their real size, in the real window: `pytest tests/desktop/jobs`.

A scripted model makes the calls that a capable one would. It takes its answers from what it is
shown, so a job passes only if the truth reaches it. `build/jobs` gets pictures of each job, and
all that the model was told.
"""

import pytest

from desktop.theme import theme
from tests.support.installed import ROOT


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr("tests.support.window.PATIENCE_MS", 240_000)


@pytest.fixture
def record(request, provider):
    (folder := ROOT / "build" / "jobs").mkdir(parents=True, exist_ok=True)
    name = request.node.name.removeprefix("test_")

    def record(app):
        app.window.resize(1280, 860)
        for look in ("dark", "light"):
            theme().choose(look)
            app.qtbot.wait(500)
            app.window.grab().save(str(folder / f"{name}-{look}.png"))

    yield record
    if provider.seen():
        (folder / f"{name}.txt").write_text(provider.seen()[-1].text, encoding="utf-8")
