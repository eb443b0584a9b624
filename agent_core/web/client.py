"""The HTTP client behind the web tools: address rules, network policy and limits.

Each hop is resolved once, judged, reported, and then connected to at the address that was judged.
"""

import asyncio
import io
import json
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from http.cookiejar import CookieJar
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

import httpx

from agent_core.errors import DeskhandError
from agent_core.safety.addresses import (
    IPAddress,
    clean_address,
    host_of,
    judge,
    literal,
    special_host,
)
from agent_core.safety.hops import failed_hop, proxy_refusal
from agent_core.safety.network import NetworkPolicy, proxy_name
from agent_core.safety.permit import Permit
from agent_core.web.body import FILE_BYTES, PAGE_BYTES, copy_body
from agent_core.web.identity import user_agent
from agent_core.workers.child import report_request

REDIRECTS = 10
CONNECT_SECONDS = 10.0
FILE_TIME_FACTOR = 10
"""A file may take this many times as long as a page."""

_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
_FOR_ANY_HOST = ("user-agent", "accept", "accept-encoding", "accept-language", "range")


@dataclass(frozen=True)
class Reply:
    address: str
    """After redirects."""
    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except ValueError:
            raise DeskhandError(
                f"{host_of(self.address)} sent something other than its usual answer (HTTP "
                f"{self.status}). Try again later, or try another source."
            ) from None


class Client:
    def __init__(self, permit: dict[str, Any], cookies: CookieJar | None = None) -> None:
        self.permit = Permit(**permit)
        self.policy = NetworkPolicy(**self.permit.network)
        self._cookies = httpx.Cookies(cookies)

    async def request(
        self,
        address: str,
        query: Mapping[str, Any] | None = None,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
        save_to: Path | None = None,
        large: bool = False,
    ) -> Reply:
        """Any status is a reply. A good body goes to `save_to`, if that is given.

        With `large`, what is not a page has the limits of a file.
        """
        address = clean_address(f"{address}?{urlencode(query)}" if query else address)
        sent = httpx.Headers(_HEADERS)
        sent.update({**(headers or {}), "Accept-Encoding": "gzip, deflate"})
        seconds = self.permit.seconds
        try:
            async with asyncio.timeout(seconds) as deadline:
                for _ in range(REDIRECTS + 1):
                    request = httpx.Request(method, address, headers=sent, content=content)
                    agent = user_agent(host_of(address), self.permit.contact)
                    request.headers.setdefault("User-Agent", agent)
                    async with self._exchange(request, address) as response:
                        if not response.has_redirect_location:
                            is_file = large and "html" not in response.headers.get(
                                "Content-Type", ""
                            )
                            if is_file:
                                seconds *= FILE_TIME_FACTOR
                                deadline.reschedule(asyncio.get_running_loop().time() + seconds)
                            limit = FILE_BYTES if is_file else PAGE_BYTES
                            return await _reply(response, address, save_to, limit)
                    onward = _redirected(address, response.headers["Location"])
                    if urlsplit(onward)[:2] != urlsplit(address)[:2]:
                        sent = httpx.Headers({k: sent[k] for k in sent if k in _FOR_ANY_HOST})
                    if response.status_code in (301, 302, 303) and method == "POST":
                        method, content = "GET", None
                    address = onward
        except (TimeoutError, httpx.TimeoutException):
            raise DeskhandError(
                f"{host_of(address)} did not finish answering in time. Try again later, or try "
                "another source.",
                "timeout",
            ) from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            if isinstance(error, OSError) and error.filename:
                raise  # the disk's, not the network's
            raise DeskhandError(
                f"The connection to {host_of(address)} broke off. Try again, or another source.",
                "broken",
            ) from error
        raise DeskhandError(
            f"{host_of(address)} redirects in a loop (over {REDIRECTS} times). It may want a "
            "browser or a login. Try another source.",
            "redirects",
        )

    def stand_in_for(self, address: str) -> str | None:
        if not self.permit.stand_in or special_host(host_of(address)) == "loopback":
            return None
        server = urlsplit(self.permit.stand_in)
        return urlsplit(address)._replace(scheme=server.scheme, netloc=server.netloc).geturl()

    def announce(self, address: str, content: str = "") -> None:
        proxy = self.policy.proxy_for(address)
        report_request(
            host=host_of(address),
            purpose=self.permit.purpose,
            address=address,
            content=content[:1000],
            proxy=proxy and proxy_name(proxy),
        )

    @asynccontextmanager
    async def _exchange(
        self, request: httpx.Request, address: str
    ) -> AsyncIterator[httpx.Response]:
        host, proxy = host_of(address), self.policy.proxy_for(address)
        stand_in = self.stand_in_for(address)
        resolved = [] if stand_in else await self._look_up(address, proxy)
        judge(address, resolved, self.permit.allowed_hosts)
        self.announce(address, request.content.decode(errors="replace"))
        self._cookies.set_cookie_header(request)
        if stand_in or proxy:
            targets, name = [httpx.URL(stand_in or address)], None
        else:
            targets, name = [request.url.copy_with(host=str(one)) for one in resolved], host
        trust = self.policy.ssl_context()
        secure_proxy = trust if proxy and proxy.startswith("https:") else None
        through = httpx.Proxy(proxy, ssl_context=secure_proxy) if proxy else None
        # One transport for each hop: pooled by address, a connection could serve the wrong name.
        async with httpx.AsyncHTTPTransport(verify=trust, proxy=through) as transport:
            try:
                response = await self._first_to_answer(transport, request, targets, name)
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
                raise failed_hop(error, host, proxy) or error from error
            if proxy and response.status_code == httpx.codes.PROXY_AUTHENTICATION_REQUIRED:
                raise proxy_refusal(host, proxy, "407")
            response.request = request
            self._cookies.extract_cookies(response)
            yield response

    async def _first_to_answer(
        self,
        transport: httpx.AsyncHTTPTransport,
        request: httpx.Request,
        targets: list[httpx.URL],
        name: str | None,
    ) -> httpx.Response:
        def request_to(target: httpx.URL, connect_seconds: float) -> httpx.Request:
            timeout = httpx.Timeout(self.permit.seconds, connect=connect_seconds).as_dict()
            return httpx.Request(
                request.method,
                target,
                headers=request.headers,
                content=request.content,
                extensions={"timeout": timeout, "sni_hostname": name},
            )

        for target in targets[:-1]:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await transport.handle_async_request(request_to(target, CONNECT_SECONDS / 3))
        return await transport.handle_async_request(request_to(targets[-1], CONNECT_SECONDS))

    async def _look_up(self, address: str, proxy: str | None) -> list[IPAddress]:
        host = host_of(address)
        if known := literal(host):
            return [known]
        try:
            return await resolve(host)
        except socket.gaierror as error:
            if proxy:  # in some networks only the proxy can resolve outside names
                return []
            raise failed_hop(error, host, None) or error from error


async def resolve(host: str) -> list[IPAddress]:
    """IPv4 comes last, where it gets the longest wait and its failure is the one reported."""
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(ip_address(str(entry[4][0])) for entry in found))
    six, four = ([one for one in addresses if one.version == version] for version in (6, 4))
    return [*six[:1], *four[:3]]


async def _reply(response: httpx.Response, address: str, save_to: Path | None, limit: int) -> Reply:
    body = io.BytesIO()
    if not response.is_success:
        with suppress(DeskhandError, httpx.HTTPError):  # the status says enough
            await copy_body(response, body, 100_000)
    elif save_to:
        with save_to.open("wb") as file:
            await copy_body(response, file, limit)
    else:
        await copy_body(response, body, limit)
    return Reply(address, response.status_code, response.headers, body.getvalue())


def _redirected(address: str, location: str) -> str:
    try:
        return clean_address(urljoin(address, location))
    except (DeskhandError, ValueError):
        raise DeskhandError(
            f"Refused: {host_of(address)} redirects to something that is not an http or https "
            "address. Try another source.",
            "refused",
        ) from None
