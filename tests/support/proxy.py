"""A company's proxy and certificate authority, on loopback."""

import base64
import select
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import trustme

from tests.support.http import LoopbackServer


class Authority(trustme.CA):
    def saved_in(self, folder):
        path = folder / "company-ca.pem"
        self.cert_pem.write_to_path(str(path))
        return str(path)


class FakeProxy(LoopbackServer):
    """It looks no name up: it leads to the servers that it is given, by port, and nowhere else."""

    def __init__(self, *servers, login=None):
        super().__init__()
        self.ports = {server.port for server in servers}
        self.login = login
        self.asked = []

    def handle(self, request):
        tunnel = request.command == "CONNECT"
        target = urlsplit(f"//{request.path}" if tunnel else request.path)
        self.asked.append(target.netloc)
        request.close_connection = True
        given = request.headers.get("Proxy-Authorization", "").removeprefix("Basic ")
        if self.login and base64.b64decode(given).decode() != self.login:
            return request.reply(407, headers={"Proxy-Authenticate": 'Basic realm="office"'})
        if target.port not in self.ports:
            return request.reply(403, "Blocked by policy", content_type="text/plain")
        with socket.create_connection(("127.0.0.1", target.port)) as onward:
            if tunnel:
                request.begin(200, {})
            else:
                kept = {k: v for k, v in request.headers.items() if k.lower() != "connection"}
                head = "".join(f"{k}: {v}\r\n" for k, v in {**kept, "Connection": "close"}.items())
                path = target.path + (target.query and f"?{target.query}")
                onward.sendall(f"{request.command} {path} HTTP/1.1\r\n{head}\r\n".encode())
                onward.sendall(request.body)
            return self._relay(request.connection, onward)

    def _relay(self, near, far):
        with suppress(OSError):
            while not self.closing.is_set():
                for source in select.select([near, far], [], [], 0.05)[0]:
                    if not (data := source.recv(65536)):
                        return
                    (far if source is near else near).sendall(data)


def closed_address():
    """Where a server of ours has just stopped listening."""
    with LoopbackServer() as server:
        return server.url
