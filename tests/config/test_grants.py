import pytest

from agent_core.config.settings import SettingsFile
from agent_core.events import Notice
from tests.support.turns import say


@pytest.mark.parametrize(
    ("kind", "target", "told"),
    [("reed", "~/a", "allows nothing"), ("read", "a", "not a full path"), ("Read", "~/a", None)],
)
async def test_a_faulty_grant_is_named_and_stops_no_run(
    desk, provider, profile, kind, target, told
):
    SettingsFile(profile).update(lambda _: {"grants": [{"kind": kind, "target": target}]})
    provider.script(say("Hello."))
    assert (await desk.ask("Hi.")).status == "completed"
    notices = [one.text for one in desk.events(Notice) if one.for_user]
    assert [told in text for text in notices] == [True] * bool(told)
