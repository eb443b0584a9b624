import pytest

from agent_core.config.settings import SettingsFile
from agent_core.web.helpers import WebHelpers
from tests.support.desk import Desk
from tests.support.turns import call


class Researcher(Desk):
    async def run(self, tool, /, asking=None, **arguments):
        """The output of one call that has to succeed."""
        finished = await self.tool(call(tool, **arguments), **asking or {})
        assert finished.status == "ok", finished.output
        return finished.output

    async def error(self, tool, /, asking=None, **arguments):
        """The output of one call that has to fail."""
        finished = await self.tool(call(tool, **arguments), **asking or {})
        assert finished.status == "error", finished.output
        return finished.output


@pytest.fixture(scope="package")
def web_helpers():
    """Started once, like litellm's."""
    helpers = WebHelpers()
    yield helpers
    helpers.close()


@pytest.fixture
def desk(runtime, provider, internet, web_helpers):
    runtime._services.web = web_helpers
    return Researcher(runtime, provider)


@pytest.fixture
def fresh_desk(runtime, provider, internet):
    """With helpers of its own, which remember no earlier test's requests in their rate limits."""
    return Researcher(runtime, provider)


@pytest.fixture
def configure(profile):
    return lambda **sections: SettingsFile(profile).update(lambda _: sections)
