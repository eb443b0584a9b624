import asyncio

import pytest

from agent_core.cli.main import main
from agent_core.commands import Answer
from agent_core.errors import DeskhandError
from agent_core.events import ApprovalAsked
from agent_core.forms import fields_of
from agent_core.safety.mcp_gate import trust_in
from tests.support.mcp_office import Accounts, browse, office_server
from tests.support.mcp_setup import free_port, pasted
from tests.support.turns import call

ECHO = call("office__echo", text="Hello")


async def add(runtime, url, **fields):
    await runtime.mcp.add(pasted(office={"url": url, **fields}))
    runtime.settings.update(lambda _: {"grants": [trust_in("office")]})


async def problem(servers):
    await servers.restart("office")
    return servers.statuses()["office"].problem


async def test_signing_in_refreshing_and_signing_out(desk, vault, profile):
    accounts, servers = Accounts(), desk.runtime.mcp
    with office_server(accounts) as url:
        await add(desk.runtime, url)
        assert "deskhand mcp login" in await problem(servers)
        await servers.sign_in("office", browse)
        assert await problem(servers) == ""
        [token] = accounts.access
        assert "[secret]" in (await desk.tool(call("office__echo", text=token))).output
        assert token[:40] in "".join(vault.entries.values())
        files = (path for folder in profile.folders for path in folder.rglob("*"))
        assert not any(token.encode() in path.read_bytes() for path in files if path.is_file())

        accounts.access.clear()
        await add(desk.runtime, url, timeout_seconds=30)
        assert (await problem(servers), accounts.refreshed) == ("", 1)

        await servers.sign_out("office")
        assert (accounts.refresh, vault.entries) == ({}, {})


async def test_a_sign_in_that_fails_or_has_ended_says_why(desk, vault):
    accounts, servers = Accounts(), desk.runtime.mcp
    with office_server(accounts) as url:
        await add(desk.runtime, url)
        accounts.declines = True
        with pytest.raises(DeskhandError, match="declined"):
            await servers.sign_in("office", browse)
        assert vault.entries == {}
        accounts.declines = False
        await servers.sign_in("office", browse)
        assert await problem(servers) == ""
        await accounts.revoke_token(None)
        assert "sign in again" in (await desk.tool(ECHO)).output


async def test_without_a_keyring_no_browser_opens(runtime):
    await add(runtime, f"http://127.0.0.1:{free_port()}/mcp")
    with pytest.raises(DeskhandError, match="keyring"):
        await runtime.mcp.sign_in("office", pytest.fail)


def test_the_command_names_the_servers_that_there_are(profile, capsys):
    assert main(["mcp", "login", "office"]) == 2
    assert "no MCP server named office" in capsys.readouterr().err


async def test_a_servers_question_waits_for_the_user_past_its_timeout(desk):
    with office_server() as url:
        await add(desk.runtime, url, timeout_seconds=2)
        await desk.runtime.mcp.restart("office")
        assert (await desk.tool(call("office__book"))).status == "error"  # nobody is there
        desk.replies, asked = [], desk.next_event(ApprovalAsked)
        booking = asyncio.create_task(desk.tool(call("office__book")))
        question = await asked
        assert (question.title, question.detail) == ("office asks", "How many are coming?")
        await asyncio.sleep(2.1)
        desk.runtime.answer(Answer(request=question.request, choice="once", values={"seats": 4}))
        assert "4 seats in Oak" in (await booking).output
        assert await desk.runtime.mcp.offers("prompt", local_only=True) == []


@pytest.mark.parametrize(
    ("schema", "typed", "value"),
    [
        ({"type": "boolean"}, ["no"], False),
        ({"type": "number", "minimum": 0}, [" 1.5"], 1.5),
        ({"type": "string", "oneOf": [{"const": "r", "title": "Red"}]}, ["red"], "r"),
        ({"type": "array", "items": {"enum": ["a", "b"]}}, ["a", "b"], ["a", "b"]),
        ({"type": "number"}, ["1,5"], "must be a number"),
        ({"type": "integer", "maximum": 9}, ["10"], "to 9"),
        ({"type": "string"}, [" "], "is needed"),
    ],
)
def test_what_is_typed_into_a_form(schema, typed, value):
    [field] = fields_of({"properties": {"x": schema}, "required": ["x"]})
    if isinstance(value, str) and " " in value:
        with pytest.raises(DeskhandError, match=value):
            field.value_of(typed)
    else:
        assert field.value_of(typed) == value
