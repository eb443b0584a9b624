"""The SDK's OAuth client, in the helper: under our network policy, with the app as its store."""

import asyncio
import contextvars
from functools import partial
from typing import Any

import httpx2
from mcp.client.oauth import (
    AuthorizationRequiredError,
    InMemoryOAuthStore,
    OAuthApp,
    OAuthError,
    PreRegistrationRequiredError,
    StoreKey,
    UserAuth,
    authorize_in_browser,
)

from agent_core.errors import DeskhandError
from agent_core.mcp.questions import ask
from agent_core.safety.addresses import host_of, special_host
from agent_core.safety.network import NetworkPolicy

REQUEST_SECONDS = 30


def user_auth(address: str, network: NetworkPolicy, *, in_browser: bool = False) -> UserAuth:
    """Unless `in_browser`, it only uses and refreshes the tokens that there are."""

    async def open_url(url: str) -> None:
        await ask("open", url=url)

    def new_client() -> httpx2.AsyncClient:
        transport = _Transport(network, is_public=not special_host(host_of(address)))
        return httpx2.AsyncClient(transport=transport, trust_env=False, timeout=REQUEST_SECONDS)

    app = OAuthApp(
        "Deskhand",
        store=_AppStore(),
        authorization_handler=partial(authorize_in_browser, open_url=open_url)
        if in_browser
        else None,
        http_client_factory=new_client,
    )
    return app.auth(address, user_id="local")


def sign_in_failure(error: OAuthError) -> str:
    """The rest of a sentence that begins with the server's name."""
    if isinstance(error, AuthorizationRequiredError):
        return "needs you to sign in again, under Settings or with `deskhand mcp login`."
    if isinstance(error, PreRegistrationRequiredError):
        return "admits only apps that were registered with it. Give it a token in its headers."
    if error.reason == "access_denied":
        return "was not signed in to, because access was declined."
    cause = f" {error.__cause__}" if isinstance(error.__cause__, DeskhandError) else ""
    return f"could not be signed in to. {str(error).rstrip('.')}.{cause}"


class _AppStore:
    """A sign-in that is under way stays in this process."""

    def __init__(self) -> None:
        self._pending = InMemoryOAuthStore()
        # A refreshed token must be stored even if the call that needed it is cancelled.
        self._context = contextvars.copy_context()

    async def get(self, key: StoreKey) -> str | None:
        if key.kind == "pending_authorization":
            return await self._pending.get(key)
        value: str | None = await self._ask("get", key=str(key))
        return value

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        if key.kind == "pending_authorization":
            return await self._pending.compare_and_set(key, expected, value, ttl)
        return bool(await self._ask("set", key=str(key), expected=expected, value=value, ttl=ttl))

    async def _ask(self, topic: str, **about: Any) -> Any:
        return await asyncio.create_task(ask(topic, **about), context=self._context.copy())


class _Transport(httpx2.AsyncBaseTransport):
    """The server says where these requests go, so the proxy is chosen for each."""

    def __init__(self, network: NetworkPolicy, *, is_public: bool) -> None:
        self._network = network
        self._is_public = is_public
        self._used: list[httpx2.AsyncHTTPTransport] = []

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if self._is_public and special_host(request.url.host):
            raise DeskhandError(f"It names {request.url.host}, which is a private address.")
        proxy = self._network.proxy_for(str(request.url))
        self._used.append(
            httpx2.AsyncHTTPTransport(proxy=proxy, verify=self._network.ssl_context())
        )
        return await self._used[-1].handle_async_request(request)

    async def aclose(self) -> None:
        for transport in self._used:
            await transport.aclose()
