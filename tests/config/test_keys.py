import json
import os
import shutil
import subprocess
import tempfile
import time

import pytest

from agent_core.config.keys import KeyStore
from agent_core.config.settings import SettingsFile
from agent_core.errors import DeskhandError
from tests.support.desk import deskhand
from tests.support.trees import files_holding
from tests.support.turns import call, say

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def secret_service(home):
    """The environment for a real, unlocked GNOME Keyring on a bus of its own."""
    if not all(map(shutil.which, ("dbus-daemon", "dbus-send", "gnome-keyring-daemon"))):
        pytest.skip("needs dbus and gnome-keyring")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with tempfile.TemporaryDirectory() as sockets:
        env = {**os.environ, "XDG_RUNTIME_DIR": sockets, "XDG_DATA_HOME": str(home / "xdg")}
        bus_command = [
            "dbus-daemon",
            "--session",
            "--print-address",
            f"--address=unix:dir={sockets}",
        ]
        with subprocess.Popen(bus_command, env=env, **pipes) as bus:
            env["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()
            env["PYTHON_KEYRING_BACKEND"] = "keyring.backends.SecretService.Keyring"
            daemon_command = [
                "gnome-keyring-daemon",
                "--foreground",
                "--unlock",
                "--components=secrets",
            ]
            with subprocess.Popen(daemon_command, env=env, **pipes) as daemon:
                daemon.stdin.write("a password")
                daemon.stdin.close()
                ask = [
                    "dbus-send",
                    "--print-reply",
                    "--dest=org.freedesktop.DBus",
                    "/",
                    "org.freedesktop.DBus.ListNames",
                ]
                while b"org.freedesktop.secrets" not in subprocess.check_output(ask, env=env):
                    time.sleep(0.05)
                yield env
                daemon.kill()
            bus.kill()


def test_a_key_in_the_real_keyring_is_used_and_written_nowhere(secret_service, provider, home):
    assert deskhand("keys", "set", "openai", stdin=KEY + "\n", env=secret_service).returncode == 0
    assert "openai       from the keyring" in deskhand("keys", env=secret_service).stdout
    provider.valid_key = KEY
    provider.script(say(f"I see {KEY} here."))
    model = ("--model", "openai/x", "--api-base", provider.url)
    asked = deskhand("ask", f"Is {KEY} my key?", *model, "--json", env=secret_service)

    assert json.loads(asked.stdout)["answer"] == "I see [secret] here."
    assert KEY not in asked.stdout + asked.stderr + provider.seen()[0].text
    assert files_holding(KEY, home) == []
    deskhand("keys", "delete", "openai", env=secret_service)
    assert "openai       not set" in deskhand("keys", env=secret_service).stdout


def test_without_a_keyring_the_command_explains_and_stores_nothing(home):
    done = deskhand("keys", "set", "openai", stdin=KEY)
    assert done.returncode == 1
    assert "no keyring" in done.stderr
    assert "OPENAI_API_KEY" in done.stderr
    assert files_holding(KEY, home) == []


def test_a_key_longer_than_windows_allows_is_kept_in_parts(vault, profile):
    keys = KeyStore(SettingsFile(profile))
    for length in (1500, 2400, 1200, 20):
        keys.save("gemini", "k" * length)
        assert KeyStore(SettingsFile(profile)).get("gemini") == "k" * length
    keys.delete("gemini")
    assert vault.entries == {}


def test_an_env_file_is_read_as_powershell_writes_it_or_is_refused_by_name(profile, home):
    keys, file = KeyStore(SettingsFile(profile)), home / "keys.env"
    file.write_bytes(f"# Schlüssel\r\nOPENAI_API_KEY={KEY}\r\n".encode("utf-16"))
    keys.read_env_file(file)
    assert keys.get("openai") == KEY
    file.write_bytes("# Schlüssel".encode("cp1252"))
    with pytest.raises(DeskhandError, match=r"keys\.env can't be read.*UTF-8"):
        keys.read_env_file(file)


def test_the_usual_variable_comes_before_the_keyring(vault, profile, monkeypatch):
    KeyStore(SettingsFile(profile)).save("anthropic", "from-the-keyring")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    assert KeyStore(SettingsFile(profile)).find("anthropic") == (KEY, "environment")


async def test_a_key_is_redacted_from_errors_and_from_what_tools_find(
    desk, provider, runtime, home
):
    runtime.keys.hold("openai", KEY)
    (home / "notes.txt").write_text(f"my key is {KEY}, not sk-another-0123456789")
    result = await desk.tool(call("read_file", path="~/notes.txt"), read=[home])
    assert "my key is [secret], not sk-another-0123456789" in result.output
    assert KEY not in provider.seen()[1].text

    provider.valid_key = "another"
    assert "Incorrect API key: [secret]" in (await desk.ask()).error
    assert not any(KEY in event.model_dump_json() for event in desk.events())


async def test_the_secrets_of_an_mcp_server_come_and_go_with_it(vault, runtime, home):
    servers = runtime.mcp
    await servers.add(json.dumps({"wiki": {"command": "wiki", "env": {"TOKEN": KEY}}}))
    assert (vault.entries, files_holding(KEY, home)) == ({"mcp/wiki/TOKEN": KEY}, [])
    stored = runtime.settings.load().mcpServers["wiki"].model_dump()
    await servers.add(json.dumps({"wiki": stored | {"args": ["--edited"]}}))
    assert vault.entries == {"mcp/wiki/TOKEN": KEY}
    await servers.remove("wiki")
    assert vault.entries == {}
