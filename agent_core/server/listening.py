"""The socket, and uvicorn on it."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from agent_core.errors import DeskhandError, explain
from agent_core.server.routes import Api

LOOPBACK = "127.0.0.1"
SHUTDOWN_SECONDS = 5


def listen(port: int) -> socket.socket:
    """Port 0 is any that is free."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "It is in use." if error.errno == errno.EADDRINUSE else explain(error)
        raise DeskhandError(f"Port {port} can't be used. {cause} Try another --port.") from error


class Server(uvicorn.Server):
    """`serve` returns after `stop`. Signals are the caller's, which has more to close."""

    def __init__(self, api: Api) -> None:
        config = uvicorn.Config(
            api.app,
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        super().__init__(config)
        self._api = api

    def stop(self) -> None:
        self.should_exit = True
        self._api.runs.abandon_all()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield
