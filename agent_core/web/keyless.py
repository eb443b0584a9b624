"""Searching with no key, through ddgs.

ddgs reports engines that refuse it exactly as it reports an empty search, so each of its requests
is watched. It keeps its own HTTP client, since the engines answer only what looks like a browser.
"""

import os
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from agent_core.errors import DeskhandError
from agent_core.safety.addresses import host_of
from agent_core.safety.hops import failed_hop
from agent_core.safety.network import NetworkPolicy
from agent_core.web.client import Client
from agent_core.web.engines import Found, found

ENGINE_SECONDS = 8

# These look up article titles only: their answer says nothing about the rest of the web.
_ENCYCLOPAEDIAS = ("wikipedia.org", "grokipedia.com")


def search(client: Client, query: str, count: int) -> Found:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    # Each request is given its proxy below, and must not find another.
    for variable in (*NetworkPolicy().environment(), "DDGS_PROXY", "PRIMP_PROXY"):
        os.environ.pop(variable, None)
    os.environ["NO_PROXY"] = "*"
    results = []
    with _watching(client) as outcomes, _trusted_file(client.policy) as trusted:
        try:
            seconds = max(round(min(ENGINE_SECONDS, client.permit.seconds)), 1)
            results = DDGS(timeout=seconds, verify=trusted).text(query, max_results=count)
        except DDGSException:
            if not outcomes:
                raise
    engines = {host: why for host, why in outcomes.items() if not host.endswith(_ENCYCLOPAEDIAS)}
    failed = {host: why for host, why in engines.items() if why}
    if not results and failed and len(failed) == len(engines):
        throttled = [error for error in failed.values() if error.code == "throttled"]
        raise (throttled or list(failed.values()))[0]
    incomplete = not results or len(failed) == len(engines)
    return found(results, "href", "body", failed if incomplete else ())


@contextmanager
def _watching(client: Client) -> Iterator[dict[str, DeskhandError | None]]:
    """Put ddgs's requests under the network policy, and gather how each host answered."""
    from ddgs.http_client import HttpClient

    outcomes: dict[str, DeskhandError | None] = {}
    send, caller = HttpClient.request, copy_context()

    def request(self: Any, method: str, url: str, **options: Any) -> Any:
        host, proxy = host_of(url), client.policy.proxy_for(url)
        sent = urlencode(options.get("params") or options.get("data") or {})
        caller.copy().run(client.announce, url, sent)  # this is one of ddgs's threads
        if proxy:
            self.client.proxy = proxy
        if stand_in := client.stand_in_for(url):
            options["headers"] = {**options.get("headers", {}), "Host": urlsplit(url).netloc}
        try:
            response = send(self, method, stand_in or url, **options)
        except Exception as error:
            outcomes[host] = failed_hop(error, host, proxy) or DeskhandError("did not answer")
            raise
        throttled = DeskhandError(f"is being throttled (HTTP {response.status_code})", "throttled")
        outcomes[host] = None if response.status_code == 200 else throttled
        return response

    HttpClient.request = request  # type: ignore[method-assign]
    try:
        yield outcomes
    finally:
        HttpClient.request = send  # type: ignore[method-assign]


@contextmanager
def _trusted_file(policy: NetworkPolicy) -> Iterator[str]:
    """ddgs takes its certificates only as a file."""
    with tempfile.TemporaryDirectory(prefix="deskhand-") as folder:
        bundle = Path(folder) / "trusted.pem"
        bundle.write_text(_system_certificates() + policy.certificates(), encoding="ascii")
        yield str(bundle)


@cache
def _system_certificates() -> str:
    """macOS does not hand out its store, so there these are Mozilla's."""
    import certifi

    context = ssl.create_default_context()
    if not context.get_ca_certs():
        context.load_verify_locations(certifi.where())
    return "".join(map(ssl.DER_cert_to_PEM_cert, context.get_ca_certs(binary_form=True)))
