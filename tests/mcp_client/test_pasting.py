import pytest

from agent_core.config.keys import KeyStore
from agent_core.config.mcp import MCPServer
from agent_core.config.mcp_json import parse_servers
from agent_core.config.mcp_secrets import with_secrets, without_secrets
from agent_core.config.settings import SettingsFile
from agent_core.errors import DeskhandError

ONE = '"a": {"command": "uvx", "args": ["http://x/*,]", "-v"]}'


@pytest.mark.parametrize(
    "text",
    [
        f'{{"mcpServers": {{{ONE}}}, "theme": "dark"}}',
        f'{{"mcp": {{"servers": {{{ONE}}}}}}}',
        f'"mcpServers": {{{ONE}}},',
        f"{ONE},",
        f"\ufeff```json\r\n{{\xa0// mine\r\n{ONE}, /* no more */}}\r\n```",
        f"{{{ONE}}}".replace('"', "”"),
    ],
)
def test_each_usual_form_gives_the_same_server(text):
    assert parse_servers(text) == {"a": MCPServer(command="uvx", args=("http://x/*,]", "-v"))}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" ", "nothing to add"),
        ('{"mcpServers": {}}', "names no server"),
        ('{"command": "uvx"}', "has no name"),
        ('{\n"a": {"command": "C:\\Users"}}', "line 2.*must be written as"),
        ('{"a": {"command": "x"}, "a": {"command": "y"}}', "a is given twice"),
        ('{"a": {"args": []}}', "a: .*command or a url"),
        ('{"a": {"type": "sse", "url": "http://x"}}', "SSE"),
    ],
)
def test_what_is_wrong_is_named(text, cause):
    with pytest.raises(DeskhandError, match=cause):
        parse_servers(text)


@pytest.mark.parametrize(
    "fields",
    [
        {"env": {"GITHUB_PERSONAL_ACCESS_TOKEN": "hunter22"}},
        {"env": {"PGPASSWORD": "hunter22", "apiKey": "hunter22"}},
        {"env": {"DATABASE": "postgres://ann:hunter22@db/x"}},
        {"env": {"ODBC": "Server=db;Pwd=hunter22;Port=1"}},
        {"env": {"ANY": "sk-hunter22AbCdEfGhIjKlMnOpQrStUv"}},
        {"env": {"HEADERS": '{"Authorization": "Bearer hunter22"}'}},
        {"args": ["--api-key", "hunter22"]},
        {"args": ["--token=hunter22"]},
        {"args": ["-e", "API_KEY=hunter22"]},
        {"args": ["--header", "Authorization: Bearer hunter22"]},
        {"command": "server --api-key hunter22"},
        {"url": "https://x.example/mcp?a=1&api_key=hunter22"},
        {"url": "https://x.example/s/hunter22AbCdEfGhIjKlMnOpQrStUv/mcp"},
        {"url": "https://x.example", "headers": {"X-Api-Key": "hunter22"}},
    ],
)
def test_a_secret_is_taken_out_and_put_back(fields, profile):
    given = MCPServer(**({} if "url" in fields else {"command": "x"}) | fields)
    stored, secrets = without_secrets("a", given)
    assert "hunter22" not in stored.model_dump_json()
    assert without_secrets("a", stored) == (stored, {})
    keys = KeyStore(SettingsFile(profile))
    for name, secret in secrets.items():
        keys.hold(name, secret)
    assert with_secrets(stored, keys).model_dump() == given.model_dump()


def test_what_is_no_secret_stays():
    env = {"TZ": "Europe/Berlin", "KEY_FILE": "/home/ann/k.json", "AUTH": "true", "T_KEY": "${K}"}
    args = [
        "-y",
        "@modelcontextprotocol/server-filesystem",
        "--no-auth",
        "--port",
        "mcp-2025-server-with-long-name",
    ]
    assert without_secrets("a", MCPServer(command="npx", env=env, args=args))[1] == {}
