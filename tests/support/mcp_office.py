"""An MCP server behind the SDK's own authorization server, with a question, a prompt and a file."""

import secrets
import threading
import time
import urllib.request
from contextlib import contextmanager
from typing import Annotated, Literal

import uvicorn
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.resolve import Elicit, Resolve
from mcp.shared.auth import OAuthToken
from pydantic import BaseModel

from tests.support.mcp_setup import free_port


class Accounts:
    """What the SDK's endpoints keep. The user at the browser agrees, unless `declines`."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.declines = False
        self.refreshed = 0

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        back, code = str(params.redirect_uri), secrets.token_hex(16)
        if self.declines:
            return construct_redirect_uri(back, error="access_denied", state=params.state)
        asked = params.model_dump(exclude={"state", "scopes"})
        self.codes[code] = AuthorizationCode(
            code=code, scopes=[], expires_at=time.time() + 60, client_id=client.client_id, **asked
        )
        return construct_redirect_uri(back, code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.get(authorization_code)

    async def exchange_authorization_code(self, client, authorization_code):
        return self._issue(client, self.codes.pop(authorization_code.code).resource)

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh.get(refresh_token)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        self.refreshed += 1
        return self._issue(client, self.refresh.pop(refresh_token.token).resource)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        self.access.clear()
        self.refresh.clear()

    def _issue(self, client, resource):
        access, refresh = secrets.token_hex(700), secrets.token_hex(16)
        whose = {"client_id": client.client_id, "scopes": [], "resource": resource}
        self.access[access] = AccessToken(token=access, **whose)
        self.refresh[refresh] = RefreshToken(token=refresh, **whose)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)


class Booking(BaseModel):
    seats: int
    room: Literal["Oak", "Elm"] = "Oak"


def ask_booking() -> Elicit[Booking]:
    return Elicit("How many are coming?", Booking)


def _server(address, accounts):
    auth = accounts and AuthSettings(
        issuer_url=address,
        resource_server_url=f"{address}/mcp",
        validate_token_resource=True,
        client_registration_options=ClientRegistrationOptions(enabled=True),
        revocation_options=RevocationOptions(enabled=True),
    )
    server = MCPServer("office", auth=auth, auth_server_provider=accounts, log_level="ERROR")

    @server.tool()
    def echo(text: str) -> str:
        return text

    @server.tool()
    def book(booking: Annotated[Booking, Resolve(ask_booking)]) -> str:
        return f"{booking.seats} seats in {booking.room}"

    @server.prompt()
    def brief(client: str) -> str:
        """Brief me on a client."""
        return f"Sum up our work for {client}."

    @server.resource("office://rates", mime_type="text/csv")
    def rates() -> str:
        return "room,rate\nOak,120\n"

    return server


@contextmanager
def office_server(accounts=None):
    """Yields its address. Without `accounts`, it needs no sign-in."""
    port = free_port()
    app = _server(f"http://127.0.0.1:{port}", accounts).streamable_http_app()
    options = {"log_config": None, "log_level": "critical", "timeout_graceful_shutdown": 1}
    server = uvicorn.Server(uvicorn.Config(app, host="127.0.0.1", port=port, **options))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    while thread.is_alive() and not server.started:
        time.sleep(0.01)
    try:
        yield f"http://127.0.0.1:{port}/mcp"
    finally:
        server.should_exit = True
        thread.join()


def browse(url):
    """Follows the redirects, as a browser would."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    threading.Thread(target=lambda: opener.open(str(url)).close(), daemon=True).start()
