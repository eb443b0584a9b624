"""A loopback HTTP server for fakes to build on."""

import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.systems import UNDER_WINE


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.fake.handle(self)

    do_POST = do_HEAD = do_DELETE = do_CONNECT = do_GET

    def handle(self):
        with suppress(ConnectionError, ssl.SSLError):  # clients hang up, or distrust us
            super().handle()

    def reply(self, status, body=b"", headers=None, content_type="application/json"):
        body = body.encode() if isinstance(body, str) else body
        self.begin(
            status, {"Content-Type": content_type, "Content-Length": len(body), **(headers or {})}
        )
        self.wfile.write(body)

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def chunk(self, data):
        """One piece of a chunked body. An empty one ends it."""
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class LoopbackServer:
    """Subclasses define `handle(request)`, where `request` is a `Handler`."""

    def __init__(self):
        self.closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), Handler)
        self._server.fake = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def secured(self, authority, *names):
        """Speak TLS, with a certificate from a `trustme.CA`. Call this before entering."""
        if UNDER_WINE:
            pytest.skip("Wine's certificate check accepts an unknown issuer")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(*names or ["127.0.0.1"]).configure_cert(context)
        self._server.socket = context.wrap_socket(
            self._server.socket, server_side=True, do_handshake_on_connect=False
        )
        self.url = f"https://127.0.0.1:{self.port}"
        return self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
