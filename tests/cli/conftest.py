import pytest

from agent_core.cli.main import main
from agent_core.runtime import services


@pytest.fixture
def run(capsys, profile, litellm, monkeypatch):
    """The command in this process, on the shared litellm helper. Gives (code, out, err)."""
    start = services.Services.__init__
    monkeypatch.setattr(
        services.Services, "__init__", lambda self, at, _=None: start(self, at, litellm)
    )

    def run(*words):
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def model(provider):
    return ("--model", "openai/gpt-4o", "--api-base", provider.url)
