"""The internet on loopback: one server that answers for many hosts, by their Host header."""

import json
import time
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from tests.support.http import LoopbackServer

PROSE = "The harbour authority counts every ship that calls, and publishes the figures each spring."


@dataclass
class Visit:
    host: str
    path: str
    query: dict
    headers: object
    body: bytes
    at: float


class Internet(LoopbackServer):
    """A site or a service is a function of a `Handler`, which has the `Visit` as `visit`."""

    def __init__(self):
        super().__init__()
        self.visits = []
        self._routes = {}

    def route(self, address, answer):
        """`address` is one page's, or a bare host for all of its pages."""
        parts = urlsplit(address if "://" in address else f"//{address}")
        self._routes[parts.hostname, parts.path or None] = answer
        return address

    def serve(self, address, body, content_type="text/html", status=200, headers=None):
        return self.route(
            address, lambda request: request.reply(status, body, headers, content_type)
        )

    def redirect(self, address, onward, **headers):
        return self.serve(address, "", status=302, headers={"Location": onward, **headers})

    def add(self, service):
        for host in service.hosts:
            self.route(host, service.handle)
        return service

    def visits_to(self, host):
        return [visit for visit in self.visits if visit.host == host]

    def handle(self, request):
        host, parts = urlsplit(f"//{request.headers['Host']}").hostname, urlsplit(request.path)
        query = dict(parse_qsl(parts.query))
        request.visit = Visit(
            host, parts.path, query, request.headers, request.body, time.monotonic()
        )
        self.visits.append(request.visit)
        if answer := self._routes.get((host, parts.path)) or self._routes.get((host, None)):
            return answer(request)
        known = any(host == routed for routed, _ in self._routes)
        return request.reply(404 if known else 502, "Nothing here.", content_type="text/plain")


def send_json(request, value, status=200, headers=None):
    request.reply(status, json.dumps(value), headers)


def article(*paragraphs, title="Harbour news", head="", after=""):
    """A page as sites build them, with a menu and a footer round its text."""
    filler = [f"Part {number}. {PROSE}" for number in range(1, 6)]
    body = "".join(p if p.startswith("<") else f"<p>{p}</p>" for p in (*paragraphs, *filler))
    return (
        f"<!DOCTYPE html><html><head>{head}<title>{title}</title></head><body>"
        '<nav><a href="/">Front page</a> <a href="/about">About us</a></nav>'
        f"<main><article><h1>{title}</h1>{body}</article></main>{after}"
        "<footer><p>Imprint and cookies</p></footer></body></html>"
    )
