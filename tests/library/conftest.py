import pytest

from agent_core.config.settings import SettingsFile
from agent_core.runtime import scripting


@pytest.fixture
def model(profile, provider, litellm, monkeypatch):
    """The fake provider as the model in the user's settings, for a script to find there."""
    monkeypatch.setattr(scripting, "_shared_litellm", lambda: litellm)
    SettingsFile(profile).set_tier("strong", provider.spec())
    return provider
