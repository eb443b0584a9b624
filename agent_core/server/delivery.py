"""Replies that take a while, and so must notice when their client has gone."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

KEEP_ALIVE_SECONDS = 15
_EVENT_HEADERS = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-store")]


class WatchedResponse(Response):
    """Runs `deliver` until it is done or the client disconnects, and then `afterwards`."""

    def __init__(
        self,
        deliver: Callable[[Scope, Receive, Send], Awaitable[None]],
        afterwards: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__()
        self._deliver = deliver
        self._afterwards = afterwards

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def until_disconnected() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        delivery = asyncio.ensure_future(self._deliver(scope, receive, send))
        watch = asyncio.create_task(until_disconnected())
        try:
            await asyncio.wait([delivery, watch], return_when=asyncio.FIRST_COMPLETED)
            if delivery.done():
                delivery.result()
        finally:
            delivery.cancel()
            watch.cancel()
            self._afterwards()


def event_stream(
    frames: AsyncIterator[str], afterwards: Callable[[], object] = lambda: None
) -> WatchedResponse:
    """Server-sent events. A comment now and then keeps a client from timing out on a long step."""

    async def deliver(scope: Scope, receive: Receive, send: Send) -> None:
        async def write(frame: str) -> None:
            body = f"{frame}\n\n".encode()
            await send({"type": "http.response.body", "body": body, "more_body": True})

        async def keep_alive() -> None:
            while True:
                await asyncio.sleep(KEEP_ALIVE_SECONDS)
                await write(": working")

        await send({"type": "http.response.start", "status": 200, "headers": _EVENT_HEADERS})
        comments = asyncio.create_task(keep_alive())
        try:
            async for frame in frames:
                await write(frame)
        finally:
            comments.cancel()
        await send({"type": "http.response.body"})

    return WatchedResponse(deliver, afterwards)
