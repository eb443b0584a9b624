import gc

import pytest
from PySide6.QtGui import QGuiApplication

from agent_core.config.settings import SettingsFile
from tests.support.window import App


@pytest.fixture(autouse=True)
def empty_clipboard():
    """The offscreen platform frees what it holds only after Python has ended, and then crashes."""
    yield
    if QGuiApplication.instance():
        QGuiApplication.clipboard().clear()


@pytest.fixture(scope="module")
def frozen_heap():
    """So that the collection after each test need not look through every imported module."""
    gc.collect()
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture
def launch(qtbot, profile, litellm, frozen_heap):
    """Opens a real window on the test's profile. Calling it again restarts the app."""
    apps = []

    def launch():
        if apps:
            apps[-1].quit()
        apps.append(App(qtbot, litellm))
        return apps[-1]

    yield launch
    if apps:
        apps[-1].quit()
    apps.clear()
    gc.collect()  # or the next test's core thread may free these widgets, which Qt forbids


@pytest.fixture
def app(launch, profile, provider) -> App:
    """A window whose model is the fake provider."""
    SettingsFile(profile).set_tier("strong", provider.spec())
    return launch()
