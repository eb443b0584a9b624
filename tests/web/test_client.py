"""Address rules, limits and the network policy, on real connections to our own servers."""

import asyncio
import gzip
import socket
import threading
import time
import zlib
from ipaddress import ip_address

import pytest

from agent_core.errors import DeskhandError
from agent_core.events import ApprovalAsked, RequestSent
from agent_core.safety.network import NetworkPolicy
from agent_core.safety.permit import Permit
from agent_core.safety.web_gate import STAND_IN_VARIABLE
from agent_core.web import client
from tests.support.desk import Desk
from tests.support.internet import Internet, article
from tests.support.proxy import Authority, FakeProxy, closed_address
from tests.support.search_services import PublicEngines
from tests.support.turns import call, say
from tests.support.youtube import ADDRESS, Youtube

PAGE = "https://port.example/page"


@pytest.fixture
def intranet():
    with Internet() as server:
        server.serve("127.0.0.1", article("The canteen opens at noon."))
        yield server


async def test_loopback_is_refused_unless_the_user_allowed_it(desk, intranet):
    desk.replies = []
    for host in ("127.0.0.1", "localhost", "0x7f.1"):
        refusal = await desk.error("fetch_url", url=f"http://{host}:{intranet.port}/")
        assert "is a loopback address" in refusal
    assert intranet.visits == desk.events(RequestSent) == desk.events(ApprovalAsked) == []
    assert "canteen" in await desk.run("fetch_url", {"hosts": ["127.0.0.1"]}, url=intranet.url)


async def test_a_private_host_that_the_user_named_is_put_to_them(desk, intranet):
    desk.replies = ["deny", "chat"]
    asking = {"text": f"Read {intranet.url}/menu"}
    assert "said no" in await desk.error("fetch_url", asking, url=f"{intranet.url}/menu")
    assert intranet.visits == []
    assert "canteen" in await desk.run("fetch_url", url=f"{intranet.url}/menu")
    assert "canteen" in await desk.run("fetch_url", url=f"{intranet.url}/hours")
    assert [asked.grant.target for asked in desk.events(ApprovalAsked)] == [
        f"127.0.0.1:{intranet.port}"
    ] * 2


async def test_each_redirect_is_judged_again(desk, internet, intranet, home):
    internet.redirect(PAGE, intranet.url)
    assert "is a loopback address" in await desk.error("fetch_url", url=PAGE)
    internet.serve(PAGE, f'<meta http-equiv="refresh" content="0;url={intranet.url}">')
    assert "is a loopback address" in await desk.error("fetch_url", url=PAGE)
    internet.redirect(f"{internet.url}/hop", intranet.url)
    one_port = {"hosts": [f"127.0.0.1:{internet.port}"]}
    assert "loopback" in await desk.error("fetch_url", one_port, url=f"{internet.url}/hop")
    assert intranet.visits == []
    internet.redirect(PAGE, (home / "notes.txt").as_uri())
    assert "not an http or https" in await desk.error("fetch_url", url=PAGE)


def direct_client(allowed=(), **policy):
    """With no stand-in. Each test that uses it answers the name look-ups itself."""
    return client.Client(
        vars(Permit("fetch", vars(NetworkPolicy(**policy)), allowed, 5, None, None))
    )


async def test_the_address_that_was_judged_is_the_one_connected_to(monkeypatch, home):
    authority, looked_up = Authority(), []

    async def resolve(host):
        looked_up.append(host)
        return [ip_address("127.0.0.1")]

    def system_lookup(host, *arguments, **options):
        raise AssertionError(f"{host} was looked up a second time")

    monkeypatch.setattr(client, "resolve", resolve)
    monkeypatch.setattr(socket, "getaddrinfo", system_lookup)
    with Internet().secured(authority, "wiki.test") as server:
        server.serve("wiki.test", "hello")
        with pytest.raises(DeskhandError, match=r"wiki\.test is a loopback address"):
            await direct_client().request(f"https://wiki.test:{server.port}/")
        allowed = direct_client(["wiki.test", "other.test"], ca_file=authority.saved_in(home))
        assert (await allowed.request(f"https://wiki.test:{server.port}/")).text == "hello"
        with pytest.raises(DeskhandError, match=r"certificate of other\.test is not trusted"):
            await allowed.request(f"https://other.test:{server.port}/")
    assert looked_up == ["wiki.test", "wiki.test", "other.test"]
    assert len(server.visits) == 1


async def test_being_offline_is_said_and_a_proxy_may_resolve_for_us(monkeypatch, intranet):
    async def resolve(host):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    monkeypatch.setattr(client, "resolve", resolve)
    address = intranet.serve(f"http://site.test:{intranet.port}/", "hello")
    with pytest.raises(DeskhandError, match=r"site\.test was not found.*offline"):
        await direct_client().request(address)
    with FakeProxy(intranet) as proxy:
        behind = direct_client(proxies={"http": proxy.url})
        assert (await behind.request(address)).text == "hello"
        with pytest.raises(DeskhandError, match="private address"):
            await behind.request(f"http://wiki:{intranet.port}/")
    assert len(proxy.asked) == 1


async def test_a_key_does_not_follow_a_redirect_to_another_server(internet, intranet):
    internet.redirect(f"{internet.url}/api", intranet.url)
    keyed = {"Authorization": "Bearer dummy", "X-Subscription-Token": "dummy"}
    await direct_client(["127.0.0.1"]).request(f"{internet.url}/api", headers=keyed)
    assert "dummy" in str(internet.visits[0].headers)
    assert "dummy" not in str(intranet.visits[0].headers)


async def test_a_site_that_sets_a_cookie_and_redirects_works(desk, internet):
    def answer(request):
        if request.headers.get("Cookie") == "seen=1":
            return request.reply(200, article("Welcome back."), content_type="text/html")
        return request.reply(302, headers={"Location": "/page", "Set-Cookie": "seen=1"})

    internet.route(PAGE, answer)
    assert "Welcome back." in await desk.run("fetch_url", url=PAGE)


@pytest.mark.parametrize("coding", ["gzip", "deflate", "bare deflate"])
async def test_compressed_pages(desk, internet, coding):
    page = article("Squeezed.").encode()
    body = gzip.compress(page) if coding == "gzip" else zlib.compress(page)
    body = body[2:-4] if coding == "bare deflate" else body
    internet.serve(PAGE, body, headers={"Content-Encoding": coding.split()[-1]})
    assert "Squeezed." in await desk.run("fetch_url", url=PAGE)


def endless(piece, pause=0):
    def answer(request):
        request.begin(200, {"Content-Type": "text/html", "Transfer-Encoding": "chunked"})
        while not request.server.fake.closing.wait(pause):
            request.chunk(piece)

    return answer


def bomb(request):
    body = gzip.compress(bytes(10**7)) * 100
    request.reply(200, body, {"Content-Encoding": "gzip"}, "application/pdf")


def cut_short(request):
    request.begin(200, {"Content-Type": "text/html", "Content-Length": 1000})
    request.close_connection = True


@pytest.mark.parametrize(
    ("answer", "seconds", "words"),
    [
        (lambda request: request.server.fake.closing.wait(), 0.3, "in time"),
        (endless(b"x", pause=0.02), 0.3, "in time"),
        (endless(b"x" * 2**20), 30, "limit of 15 MB"),
        (lambda request: request.begin(200, {"Content-Length": 10**10}), 30, "limit of 200 MB"),
        (bomb, 30, "expands over 100 times"),
        (lambda request: request.reply(302, headers={"Location": "/page"}), 30, "in a loop"),
        (
            lambda request: request.reply(200, "junk", {"Content-Encoding": "gzip"}),
            30,
            "decompress",
        ),
        (cut_short, 30, "broke off"),
    ],
    ids=["silent", "dripping", "endless", "huge", "bomb", "loop", "damaged", "cut"],
)
async def test_bad_input_gives_a_short_error(desk, internet, configure, answer, seconds, words):
    configure(web={"timeout_seconds": seconds})
    internet.route(PAGE, answer)
    error = await desk.error("fetch_url", url=PAGE)
    assert words in error
    assert "another source" in error or "smaller version" in error
    assert len(error) < 200
    assert not list(desk.runtime.profile.cache.glob("fetch-*"))


async def test_with_no_connection_each_tool_says_so(desk, monkeypatch):
    monkeypatch.setenv(STAND_IN_VARIABLE, closed_address())
    assert "offline" in await desk.error("fetch_url", url=PAGE)
    assert "offline" in await desk.error("web_search", query="ships")
    assert "offline" in await desk.error("youtube_transcript", url=ADDRESS)
    assert "offline" in await desk.error("youtube_frame_at", url=ADDRESS, time="1")


async def test_stop_ends_a_download(desk, internet):
    loop, hung_up = asyncio.get_running_loop(), asyncio.Event()

    def answer(request):
        loop.call_soon_threadsafe(desk.runtime.cancel, desk.chat)
        try:
            endless(b"x", pause=0.01)(request)
        finally:
            loop.call_soon_threadsafe(hung_up.set)

    internet.route(PAGE, answer)
    desk.provider.script(call("fetch_url", url=PAGE), say("Done."))
    assert (await desk.ask()).status == "cancelled"
    await asyncio.wait_for(hung_up.wait(), 10)
    assert [sent.address for sent in desk.events(RequestSent)] == [PAGE]


async def test_a_request_is_recorded_though_stop_overtakes_the_news_of_it(desk, internet):
    loop, onward = asyncio.get_running_loop(), "https://port.example/onward"
    busy, asked = threading.Event(), threading.Event()

    def stay_busy_then_stop():
        busy.set()
        asked.wait(10)
        time.sleep(0.2)  # for the thread that reads the helper's pipe
        desk.runtime.cancel(desk.chat)

    def redirect(request):
        loop.call_soon_threadsafe(stay_busy_then_stop)
        busy.wait(10)
        request.reply(302, "", {"Location": onward})

    internet.route(PAGE, redirect)
    internet.route(onward, lambda request: (asked.set(), request.reply(200, "")))
    desk.provider.script(call("fetch_url", url=PAGE), say("Done."))
    assert (await desk.ask()).status == "cancelled"
    assert [sent.address for sent in desk.events(RequestSent)] == [PAGE, onward]


@pytest.mark.parametrize(
    "turn",
    [
        call("fetch_url", url=PAGE),
        call("web_search", query="ships"),
        call("youtube_transcript", url=ADDRESS),
        call("youtube_frame_at", url=ADDRESS, time="1"),
    ],
    ids=lambda turn: turn.calls[0][0],
)
async def test_every_client_follows_the_policy(desk, configure, monkeypatch, home, turn):
    authority = Authority()
    with Internet().secured(authority) as far, FakeProxy(far) as proxy:
        monkeypatch.setenv(STAND_IN_VARIABLE, far.url)
        far.serve(PAGE, article())
        far.add(PublicEngines())
        far.add(Youtube({"en": [(0, "Hello")]}))
        trusting = {"proxy": proxy.url, "ca_file": authority.saved_in(home)}

        configure(network={"proxy": proxy.url})
        assert "is not trusted" in (await desk.tool(turn)).output
        assert far.visits == []

        configure(network=trusting)
        proxy.asked.clear()
        assert (await desk.tool(turn)).status == "ok"
        assert proxy.asked
        assert desk.events(RequestSent)[-1].proxy == f"127.0.0.1:{proxy.port}"

        desk.new_chat()
        configure(network=trusting | {"bypass": ["*.com", "*.org", "example"]})
        proxy.asked.clear()
        assert (await desk.tool(turn)).status == "ok"
        assert proxy.asked == []

        desk.new_chat()
        configure(network=trusting)
        proxy.ports.clear()
        assert f"proxy at 127.0.0.1:{proxy.port} would not" in (await desk.tool(turn)).output


async def test_a_test_that_sets_up_no_internet_reaches_none(
    runtime, provider, no_real_web, monkeypatch
):
    monkeypatch.setenv("no_proxy", "*")
    desk = Desk(runtime, provider)
    assert (await desk.tool(call("fetch_url", url=PAGE))).status == "error"
    assert no_real_web.visits[-1].host == "port.example"
