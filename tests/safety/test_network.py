"""The network policy, and that models and downloads follow it.

Names under .test exist only in the fake proxy, which leads them to servers on loopback.
"""

import os
import ssl
from pathlib import Path
from urllib.request import proxy_bypass_environment

import pytest
from pydantic import ValidationError

from agent_core.config.keys import KeyStore
from agent_core.config.models import ModelSpec, Tiers
from agent_core.config.network import NetworkSettings
from agent_core.config.settings import SettingsFile
from agent_core.errors import DeskhandError
from agent_core.hub import download
from agent_core.safety.network import NetworkPolicy
from tests.support.http import LoopbackServer
from tests.support.provider import FakeProvider
from tests.support.proxy import Authority, FakeProxy, closed_address
from tests.support.turns import say
from tests.support.wires import WIRES

PROXY = "http://proxy.test:3128"


@pytest.fixture(autouse=True)
def no_system_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def policy(profile):
    keys = KeyStore(SettingsFile(profile))
    return lambda **fields: NetworkPolicy.of(NetworkSettings(**fields), keys)


def configure(profile, **network):
    SettingsFile(profile).update(lambda _: {"network": network})


@pytest.mark.parametrize(
    ("entry", "direct", "proxied"),
    [
        ("corp.test", "wiki.corp.test", "notcorp.test"),
        (".corp.test", "corp.test", "corp.test.other.test"),
        ("*.Corp.test", "a.b.corp.test", "corp.testing.test"),
        ("10.0.0.0/8", "10.1.2.3", "11.1.2.3"),
        ("192.168.*", "192.168.0.7", "192.169.0.7"),
        ("fd00::/8", "[fd00::5]", "[fe00::5]"),
        ("gpu.test:8000", "gpu.test:8000", "gpu.test:8001"),
        ("<local>", "wiki", "wiki.test"),
        ("", "127.0.0.2:9", "site.test"),
        ("", "localhost", "localhost.test"),
    ],
)
def test_the_bypass_list(policy, entry, direct, proxied):
    rules = policy(proxy="proxy.test:3128", bypass=f"else.test; {entry}")
    assert rules.proxy_for(f"http://{direct}/") is None
    assert rules.proxy_for(f"http://{proxied}/") == PROXY


def test_the_systems_proxy_is_the_default(policy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", "a.test, b.test")
    rules = policy(bypass=["c.test"])
    assert [rules.proxy_for(f"https://{x}.test") for x in "abcd"] == [None, None, None, PROXY]
    assert policy(proxy="none").proxy_for("https://d.test") is None
    monkeypatch.setenv("HTTPS_PROXY", "socks5://me:secret@proxy.test:1080")
    with pytest.raises(DeskhandError, match=r"proxy, proxy\.test:1080, is not an HTTP proxy"):
        policy().proxy_for("https://d.test")


def test_libraries_that_read_variables_get_the_same_answers(policy):
    variables = policy(proxy=PROXY, bypass=["*.corp.test", "10.0.0.0/8"]).environment(["10.1.2.3"])
    hosts = ["a.corp.test", "10.1.2.3", "127.0.0.1", "site.test"]
    direct = [h for h in hosts if proxy_bypass_environment(h, {"no": variables["no_proxy"]})]
    assert direct == hosts[:3]
    assert variables["HTTPS_PROXY"] == PROXY


def test_a_proxy_password_is_kept_out_of_the_settings():
    with pytest.raises(ValidationError, match="keyring"):
        NetworkSettings(proxy="http://me:secret@proxy.test:3128")


@pytest.mark.parametrize("saved_as", ["pem", "der", "utf-16", "utf-8-sig"])
def test_a_ca_file_is_read_however_it_was_saved(policy, home, saved_as):
    pem = Authority().cert_pem.bytes().decode()
    forms = {"pem": pem.encode(), "der": ssl.PEM_cert_to_DER_cert(pem)}
    content = forms.get(saved_as) or f"Büro CA\n{pem}".replace("\n", "\r\n").encode(saved_as)
    (home / "ca.cer").write_bytes(content)
    context = policy(ca_file="~/ca.cer").ssl_context()
    inner = getattr(context, "_ctx", context)  # truststore's does not list them
    assert ssl.PEM_cert_to_DER_cert(pem) in inner.get_ca_certs(binary_form=True)
    assert (context.verify_mode, context.check_hostname) == (ssl.CERT_REQUIRED, True)


def test_a_bad_ca_file_is_named(policy, home):
    with pytest.raises(DeskhandError, match=r"gone\.pem: No such file"):
        policy(ca_file="~/gone.pem").ssl_context()
    (home / "notes.pem").write_text("hello")
    with pytest.raises(DeskhandError, match="holds no certificate"):
        policy(ca_file="~/notes.pem").ssl_context()


async def ask_at(desk, address, wire="openai"):
    desk.tiers = Tiers(strong=ModelSpec(model=WIRES[wire].model, api_base=address))
    return await desk.ask(review=False)


@pytest.mark.parametrize("wire", WIRES)
async def test_models_follow_the_proxy_and_the_ca_file_without_a_restart(desk, profile, home, wire):
    authority = Authority()
    with FakeProvider().secured(authority, "models.test") as model, FakeProxy(model) as proxy:
        model.script(then=say("Hello."))
        address = f"https://models.test:{model.port}"
        configure(profile, proxy=proxy.url)
        assert (
            "certificate of models.test is not trusted" in (await ask_at(desk, address, wire)).error
        )
        configure(profile, proxy=proxy.url, ca_file=authority.saved_in(home))
        assert (await ask_at(desk, address, wire)).answer == "Hello."
        assert set(proxy.asked) == {f"models.test:{model.port}"}

        proxy_gone = closed_address()
        configure(profile, proxy=proxy_gone, ca_file=authority.saved_in(home))
        error = (await ask_at(desk, address, wire)).error
        assert f"The proxy at {proxy_gone.removeprefix('http://')} can't be reached" in error


async def test_a_proxy_that_blocks_a_model_server_is_named(desk, profile):
    with FakeProxy() as proxy:
        configure(profile, proxy=proxy.url)
        tunnelled = (await ask_at(desk, f"https://models.test:{desk.provider.port}")).error
        plain = (await ask_at(desk, f"http://models.test:{desk.provider.port}")).error
    assert f"proxy at 127.0.0.1:{proxy.port} would not connect to models.test" in tunnelled
    assert "bypass list" in tunnelled
    assert f"through the proxy at 127.0.0.1:{proxy.port}" in plain


async def test_the_proxys_password_comes_from_the_keys(desk, profile, home):
    authority = Authority()
    model = FakeProvider().secured(authority, "models.test")
    with model, FakeProxy(model, login="ann:p@ss word/1") as proxy:
        model.script(then=say("Hello."))
        address = f"https://models.test:{model.port}"
        configure(profile, proxy=f"ann@127.0.0.1:{proxy.port}", ca_file=authority.saved_in(home))
        assert "wants a user name and password" in (await ask_at(desk, address)).error
        desk.runtime.keys.hold("proxy", "p@ss word/1")
        assert (await ask_at(desk, address)).answer == "Hello."
    assert "ss word" not in str(desk.events())


async def test_a_loopback_model_never_goes_through_the_proxy(desk, monkeypatch):
    desk.provider.script(say("Hello."))
    with FakeProxy(desk.provider) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert (await desk.ask(review=False)).answer == "Hello."
    assert proxy.asked == []


class Hub(LoopbackServer):
    def handle(self, request):
        if request.path.startswith("/signed"):
            return request.reply(200, b"weights")
        return request.reply(302, headers={"Location": f"https://cdn.test:{self.port}/signed?s=1"})


def test_downloads_follow_the_policy(profile, home, monkeypatch):
    authority = Authority()
    with Hub().secured(authority, "hub.test", "cdn.test") as hub, FakeProxy(hub) as proxy:
        monkeypatch.setenv("HF_ENDPOINT", f"https://hub.test:{hub.port}")
        configure(profile, proxy=proxy.url)
        with pytest.raises(DeskhandError, match=r"certificate of hub\.test is not trusted"):
            download("some/model", "weights.bin", home)
        configure(profile, proxy=proxy.url, ca_file=authority.saved_in(home))
        assert Path(download("some/model", "weights.bin", home)).read_bytes() == b"weights"
    assert proxy.asked[-1] == f"cdn.test:{hub.port}"
