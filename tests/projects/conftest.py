import pytest

from agent_core.config.profile import Profile
from agent_core.projects.store import Project
from agent_core.runtime import Runtime


@pytest.fixture
def acme(runtime, home):
    (home / "acme").mkdir()
    (home / "acme/terms.txt").write_text("The retainer is 4,200 a month.")
    project = Project(name="Acme", folders=["~/acme"], instructions="Amounts are in euros.")
    return runtime.projects.save(project)


@pytest.fixture
async def elsewhere(home, litellm):
    async with Runtime(Profile.under(home / "elsewhere"), litellm=litellm) as runtime:
        yield runtime
