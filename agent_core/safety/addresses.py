"""Which addresses a tool may reach. Pure rules: nothing here touches the network."""

import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import quote, urlsplit, urlunsplit

from agent_core.errors import DeskhandError

IPAddress = IPv4Address | IPv6Address

LONGEST_ADDRESS = 4000
DEFAULT_PORTS = {"http": 80, "https": 443}

# IANA's special-purpose registries. Python's own `is_global` differs between its releases.
_RANGES = {
    "loopback": ("127.0.0.0/8", "::1/128"),
    "private": ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"),
    "link-local": ("169.254.0.0/16", "fe80::/10"),
    "multicast": ("224.0.0.0/4", "ff00::/8"),
    "reserved": (
        *("0.0.0.0/8", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15"),
        *("198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4"),
        "168.63.129.16/32",  # Azure's host agent, which looks public
        *("2001::/23", "2001:db8::/32", "3fff::/20"),
    ),
}
_NETWORKS = [(ip_network(text), kind) for kind, texts in _RANGES.items() for text in texts]
_GLOBAL_IPV6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_PRIVATE_ENDINGS = (".local", ".internal", ".lan", ".home.arpa", ".localdomain", ".corp")


def clean_address(text: str) -> str:
    """The one spelling that is judged, shown for approval and sent. It has no fragment."""
    text = text.strip().strip("<>")
    if not re.match(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", text, re.IGNORECASE):
        text = "https://" + text.removeprefix("//")
    try:
        parts = urlsplit(text)
        if parts.scheme not in DEFAULT_PORTS:
            raise DeskhandError(
                f"Only http and https addresses can be fetched, not {parts.scheme}:. For a file "
                "on this computer, use read_file.",
                "refused",
            )
        if "@" in parts.netloc:
            raise ValueError("it holds a user name or password")
        if len(text) > LONGEST_ADDRESS:
            raise ValueError(f"it is longer than {LONGEST_ADDRESS:,} characters")
        host = _ascii_host(parts.hostname or "")
        port = "" if parts.port in (None, DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
        path, query = (quote(p, safe="%/?:@!$&'()*+,;=[]") for p in (parts.path, parts.query))
    except ValueError as error:
        raise DeskhandError(
            f"That is not a usable address: {error}. Write it as https://host/path.", "refused"
        ) from None
    netloc = (f"[{host}]" if ":" in host else host) + port
    return urlunsplit((parts.scheme, netloc, path or "/", query, ""))


def host_of(address: str) -> str:
    return urlsplit(address).hostname or ""


def port_of(address: str) -> int:
    parts = urlsplit(address)
    return parts.port or DEFAULT_PORTS[parts.scheme]


def literal(host: str) -> IPAddress | None:
    """The IP address that `host` spells, in any form that resolvers take, such as 0x7f.1."""
    with suppress(ValueError):
        return ip_address(host.partition("%")[0])
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host))
    return None


def special_range(address: IPAddress) -> str | None:
    """The kind of range that `address` is in, or None if it is on the public internet."""
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return special_range(inner)
    unassigned = "reserved" if address.version == 6 and address not in _GLOBAL_IPV6 else None
    return next((kind for network, kind in _NETWORKS if address in network), unassigned)


def special_host(host: str) -> str | None:
    """As `special_range`, as far as a host's spelling tells."""
    host = host.lower().rstrip(".")
    if address := literal(host):
        return special_range(address)
    if host == "localhost" or host.endswith(".localhost"):
        return "loopback"
    return "private" if "." not in host or host.endswith(_PRIVATE_ENDINGS) else None


def host_entry(text: str) -> str:
    """What the user typed or pasted, as an entry for the list of allowed hosts."""
    return urlsplit(clean_address(text)).netloc


def is_allowed(address: str, hosts: Iterable[str]) -> bool:
    """Each of `hosts` is a host, with a port if it is meant for that one only."""
    for entry in hosts:
        with suppress(ValueError):
            bare_ipv6 = entry.count(":") > 1 and "[" not in entry and "/" not in entry
            entry = f"[{entry}]" if bare_ipv6 else entry.strip()
            parts = urlsplit(entry if "://" in entry else f"//{entry}")
            same_host = _ascii_host(parts.hostname or "") == host_of(address)
            if same_host and parts.port in (None, port_of(address)):
                return True
    return False


def judge(address: str, resolved: Iterable[IPAddress], allowed_hosts: Iterable[str]) -> None:
    """Raise unless the user allowed the host, or all that it resolved to is public.

    With nothing resolved, as behind some proxies, only the host's spelling can be judged.
    """
    if is_allowed(address, allowed_hosts):
        return
    host = host_of(address)
    kinds = [special_range(one) for one in resolved] or [special_host(host)]
    if kind := next(filter(None, kinds), None):
        raise DeskhandError(
            f"Refused: {host} is a {kind} address, not on the public web. Only the user can allow "
            f"it, in Settings or with --allow-host {host}. Go on without it.",
            "special_address",
            address=address,
        )


def _ascii_host(host: str) -> str:
    if not host.isascii():
        import idna

        host = idna.encode(host, uts46=True).decode()
    host = host.rstrip(".")
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*|[0-9a-f:.]+", host):
        raise ValueError("it names no valid host")
    return str(literal(host) or host)
