"""Who may call: a program on this computer that has the token, and no web page."""

import re
import secrets

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from agent_core.server.errors import ApiError

# Any other name that leads here is a page's DNS rebinding.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope))
        await (refusal.response() if refusal else self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> ApiError | None:
        if not _OWN_HOST.fullmatch(headers.get("host", "")):
            return ApiError(403, "wrong_host", "The Host header must be 127.0.0.1 or localhost.")
        if "origin" in headers:
            return ApiError(403, "cross_origin", "Web pages may not call this. Send no Origin.")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        is_ours = secrets.compare_digest(token.strip().encode("latin-1"), self._token)
        if scheme.lower() != "bearer" or not is_ours:
            message = "The token is missing or wrong. Send `Authorization: Bearer TOKEN`."
            return ApiError(401, "invalid_api_key", message)
        return None
