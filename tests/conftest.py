import os
import sys
from pathlib import Path

import platformdirs
import pytest
import send2trash
from hypothesis import HealthCheck, settings

from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from agent_core.documents.readers.ocr_models import MIRROR_VARIABLE
from agent_core.models.gateway import litellm_worker
from agent_core.runtime import Runtime
from agent_core.safety.web_gate import STAND_IN_VARIABLE
from tests.support.desk import Desk
from tests.support.internet import Internet
from tests.support.provider import FakeProvider

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# No test may touch the developer's own keyring, or spend their keys.
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
for variable in [name for name in os.environ if name.endswith("_API_KEY")]:
    del os.environ[variable]
# Nor play sound through their speakers.
os.environ |= {"PULSE_SERVER": f"unix:{os.devnull}", "PIPEWIRE_REMOTE": os.devnull}

MODEL_CACHE = platformdirs.user_cache_path("deskhand-test-models")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.register_profile(
    "fuzz", settings.get_profile("seeded"), derandomize=False, max_examples=5000
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_real_web():
    """No test can reach a real site or service, in this process or in one that it starts.

    The web tools look up no name, and send everything to a stand-in on loopback that has no sites.
    """
    with Internet() as nowhere, pytest.MonkeyPatch.context() as patch:
        patch.setenv(STAND_IN_VARIABLE, nowhere.url)
        patch.setenv(MIRROR_VARIABLE, nowhere.url)
        yield nowhere


@pytest.fixture
def internet(monkeypatch):
    """A stand-in of this test's own, to put sites and services on."""
    with Internet() as internet:
        monkeypatch.setenv(STAND_IN_VARIABLE, internet.url)
        monkeypatch.setenv("no_proxy", "*")  # a developer's proxy can't reach loopback
        yield internet


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch) -> Path:
    """Every test has a home folder and a profile of its own."""
    home = tmp_path.resolve() / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("DESKHAND_HOME", str(home / "profile"))
    monkeypatch.delenv("DESKHAND_MODELS", raising=False)
    return home


@pytest.fixture(autouse=True)
def trash(home, monkeypatch) -> Path:
    """The files in the system's trash, which is inside the test's home folder too."""
    data = home / ".local" / "share"
    files = data / "Trash" / "files"
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    if sys.platform == "linux":
        from send2trash import plat_other  # which looks for the trash when it is imported

        monkeypatch.setattr(plat_other, "XDG_DATA_HOME", bytes(data))
        monkeypatch.setattr(plat_other, "HOMETRASH_B", bytes(files.parent))
        monkeypatch.setattr(send2trash, "send2trash", plat_other.send2trash)
    else:  # their trash can't be pointed elsewhere
        monkeypatch.setattr(send2trash, "send2trash", lambda at: os.renames(at, files / at.name))
    return files


@pytest.fixture
def profile() -> Profile:
    profile = Profile.current()
    profile.create()
    SettingsFile(profile).update(lambda _: {"providers": {"backoff_seconds": 0.001}})
    return profile


@pytest.fixture
def model_cache(monkeypatch) -> Path:
    """Downloaded models are kept between test runs."""
    monkeypatch.setenv("DESKHAND_MODELS", str(MODEL_CACHE))
    return MODEL_CACHE


@pytest.fixture(scope="session")
def litellm():
    """One real litellm helper for all tests, because it takes seconds to start."""
    worker = litellm_worker()
    yield worker
    worker.close()


@pytest.fixture
def provider():
    with FakeProvider() as provider:
        yield provider
    assert provider.rejected == [], "the provider was sent a malformed request"


@pytest.fixture
async def runtime(profile, litellm):
    async with Runtime(profile, litellm=litellm) as runtime:
        yield runtime


@pytest.fixture
def desk(runtime, provider) -> Desk:
    return Desk(runtime, provider)


@pytest.fixture
def vault():
    import keyring

    from tests.support.vault import LikeWindows

    before, vault = keyring.get_keyring(), LikeWindows()
    keyring.set_keyring(vault)
    yield vault
    keyring.set_keyring(before)
