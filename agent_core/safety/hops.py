"""Which hop of a connection failed: the name, the proxy, the certificate or the server."""

import re
from collections.abc import Iterator

from agent_core.errors import DeskhandError
from agent_core.safety.network import proxy_name

_SETTINGS = "under Settings, Web and network"
# Clients wrap these in types of their own, or keep only the words, so the words are matched.
_CERTIFICATE = re.compile(
    r"(?:certificate verify failed|invalid peer certificate|SSLCertVerificationError):? ?"
    r"(?!.*certificate verify failed)([\w ,.'-]*)",
    re.IGNORECASE,
)
_PROXY_SAID = re.compile(r"(?:ProxyError:|proxy CONNECT failed: \S+) (\d{3})")
_NO_NAME = re.compile(r"gaierror|dns error|Name or service not known|getaddrinfo failed")
_NO_CONNECTION = re.compile(
    r"Connect\w*(Error|Timeout)|ConnectionRefused|ProxyConnectionError|Cannot connect to host"
)


def failed_hop(error: BaseException, host: str, proxy: str | None) -> DeskhandError | None:
    """None if the connection was made, and `error` came later."""
    text = " ".join(f"{type(cause).__name__}: {cause}" for cause in _causes(error))
    if found := _CERTIFICATE.search(text):
        return DeskhandError(
            f"The certificate of {host} is not trusted ({found[1].strip(' .') or 'invalid'}). If "
            f"your organisation inspects traffic, choose its CA file {_SETTINGS}.",
            "certificate",
        )
    if proxy and (found := _PROXY_SAID.search(text)):
        return proxy_refusal(host, proxy, found[1])
    if not (_NO_NAME.search(text) or _NO_CONNECTION.search(text)):
        return None
    if proxy:
        return DeskhandError(
            f"The proxy at {proxy_name(proxy)} can't be reached, so nothing was sent to {host}. "
            f"Check the connection, or the proxy and its bypass list {_SETTINGS}.",
            "proxy",
        )
    if _NO_NAME.search(text):
        return DeskhandError(
            f"The name {host} was not found. Check its spelling; if other sites fail too, this "
            "computer is offline.",
            "unreachable",
        )
    return DeskhandError(
        f"{host} can't be reached. It may be down; if other sites fail too, this computer is "
        "offline.",
        "unreachable",
    )


def proxy_refusal(host: str, proxy: str, status: str) -> DeskhandError:
    if status == "407":
        cause = f"wants a user name and password. Enter them {_SETTINGS}"
    else:
        cause = (
            f"would not connect to {host} (HTTP {status}). If that host is on your own network, "
            f"add it to the bypass list {_SETTINGS}"
        )
    return DeskhandError(f"The proxy at {proxy_name(proxy)} {cause}.", "proxy")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
