"""The one network policy: which proxy to use, and which certificates to trust.

It is worked out afresh for each use and handed to the helper, so a changed setting holds at once.
"""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from ipaddress import ip_network
from pathlib import Path
from typing import TYPE_CHECKING, Self
from urllib.parse import quote, urlsplit

from agent_core.errors import DeskhandError, explain
from agent_core.safety.addresses import host_of, literal, port_of, special_host

if TYPE_CHECKING:
    from ssl import SSLContext

    from agent_core.config.keys import KeyStore
    from agent_core.config.network import NetworkSettings

_PEM = re.compile(r"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----", re.ASCII)
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


@dataclass(frozen=True)
class NetworkPolicy:
    """It crosses to helpers as `vars(policy)`."""

    proxies: dict[str, str] = field(default_factory=dict, repr=False)
    """By scheme. An address here may hold a password."""
    bypass: list[str] = field(default_factory=list)
    system_bypass: bool = False
    """The exceptions in Windows' or macOS's proxy settings hold too."""
    ca_file: str | None = None

    @classmethod
    def of(cls, settings: "NetworkSettings", keys: "KeyStore") -> Self:
        """This may wait for the keyring."""
        from urllib.request import getproxies, getproxies_environment

        from agent_core.config.network import PROXY_KEY

        ca_file = os.path.expanduser(settings.ca_file) if settings.ca_file else None
        if settings.proxy == "none":
            return cls(ca_file=ca_file)
        if settings.proxy != "system":
            proxy = settings.proxy
            if "@" in proxy and (password := keys.get(PROXY_KEY)):
                user, _, server = proxy.rpartition("@")
                proxy = f"{user}:{quote(password, safe='')}@{server}"
            return cls({"http": proxy, "https": proxy}, list(settings.bypass), ca_file=ca_file)
        system = getproxies()
        proxies = {
            scheme: found if "://" in found else f"http://{found}"
            for scheme in ("http", "https")
            if (found := system.get(scheme) or system.get("all"))
        }
        bypass = [*settings.bypass, *system.get("no", "").replace(",", " ").split()]
        return cls(proxies, bypass, not getproxies_environment(), ca_file)

    @classmethod
    def current(cls) -> Self:
        """For a helper that was handed none: the policy of the user's own profile."""
        from agent_core.config.keys import KeyStore
        from agent_core.config.profile import Profile
        from agent_core.config.settings import SettingsFile

        settings = SettingsFile(Profile.current())
        return cls.of(settings.load().network, KeyStore(settings))

    def proxy_for(self, address: str) -> str | None:
        """Loopback never goes through a proxy."""
        proxy = self.proxies.get(urlsplit(address).scheme)
        host = host_of(address)
        if not proxy or special_host(host) == "loopback":
            return None
        if any(_covers(entry, host, port_of(address)) for entry in self.bypass):
            return None
        if self.system_bypass and _system_bypasses(host):
            return None
        if not proxy.startswith(("http://", "https://")):
            raise DeskhandError(
                f"The system's proxy, {proxy_name(proxy)}, is not an HTTP proxy. Name one, or "
                "choose no proxy, under Settings, Web and network.",
                "network_settings",
            )
        return proxy

    def environment(self, direct_hosts: Iterable[str] = ()) -> dict[str, str]:
        """For a library that takes its proxy from variables.

        Those know no ranges or patterns, so name the hosts for which `proxy_for` gave None.
        """
        domains = [entry.removeprefix("*.") for entry in self.bypass]
        plain = [name for name in domains if name == "*" or not set(name) & set("*/<")]
        direct = dict.fromkeys([*_LOOPBACK_NAMES, *plain, *direct_hosts])
        values = {
            "http_proxy": self.proxies.get("http", ""),
            "https_proxy": self.proxies.get("https", ""),
            "all_proxy": "",
            "no_proxy": ",".join(direct) if self.proxies and "*" not in direct else "*",
        }
        return values | {name.upper(): value for name, value in values.items()}

    def certificates(self) -> str:
        """The chosen CA file as PEM text, however it was saved."""
        import ssl

        if not self.ca_file:
            return ""
        try:
            content = Path(self.ca_file).read_bytes()
        except OSError as error:
            raise _bad_ca_file(explain(error)) from error
        if content.startswith(b"\x30\x82"):
            return ssl.DER_cert_to_PEM_cert(content)
        wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        text = content.decode("utf-16" if wide else "ascii", errors="ignore")
        if not (found := _PEM.findall(text)):
            raise _bad_ca_file(f"{self.ca_file} holds no certificate.")
        return "\n".join(found).replace("\r", "") + "\n"

    def ssl_context(self) -> "SSLContext":
        """It trusts the system's store and the chosen file. Verification can't be switched off."""
        return _ssl_context(self.certificates())


def proxy_name(proxy: str) -> str:
    """Without the password."""
    return urlsplit(proxy).netloc.rpartition("@")[2]


@lru_cache(maxsize=2)
def _ssl_context(certificates: str) -> "SSLContext":
    import ssl

    context: SSLContext
    if sys.platform in ("win32", "darwin"):
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        # Here truststore would parse the whole store again for each connection.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
        # A frozen app's OpenSSL looks where the system that built it kept them.
        if not ssl.get_default_verify_paths().cafile:
            for bundle in filter(os.path.exists, _SYSTEM_BUNDLES):
                context.load_verify_locations(bundle)
    if certificates:
        try:
            context.load_verify_locations(cadata=certificates)
        except ssl.SSLError as error:
            raise _bad_ca_file("A certificate in it is damaged.") from error
    return context


def _covers(entry: str, host: str, port: int) -> bool:
    entry = entry.lower().rpartition("://")[2].rstrip("/")
    if entry == "<local>":
        return "." not in host and ":" not in host
    with suppress(ValueError):
        network = ip_network(entry.strip("[]"), strict=False)
        return (address := literal(host)) is not None and address in network
    domain = entry.removesuffix(f":{port}").removeprefix("*.").lstrip(".")
    return fnmatchcase(host, domain) or host.endswith(f".{domain}")


def _system_bypasses(host: str) -> bool:
    import urllib.request

    checks = ("proxy_bypass_registry", "proxy_bypass_macosx_sysconf")
    return any(check(host) for name in checks if (check := getattr(urllib.request, name, None)))


def _bad_ca_file(cause: str) -> DeskhandError:
    return DeskhandError(
        f"The CA file can't be used. {cause} Choose another under Settings, Web and network.",
        "network_settings",
    )
