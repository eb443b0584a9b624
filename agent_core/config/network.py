"""How this computer reaches the network, and which services the web tools use."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from agent_core.config.agent import Section

PROXY_KEY = "proxy"
"""The name under which the keyring holds the proxy's password."""
KEYED_SEARCH = {"tavily": "Tavily", "brave": "Brave Search"}


class NetworkSettings(Section):
    proxy: str = "system"
    """`system`, `none`, or an address."""
    bypass: tuple[str, ...] = ()
    """Domains, patterns and address ranges that are reached without the proxy."""
    ca_file: Path | None = None
    """Certificates to trust besides the system's."""

    @field_validator("proxy")
    @classmethod
    def _names_a_proxy(cls, text: str) -> str:
        text = text.strip() or "system"
        if text.lower() in ("system", "none"):
            return text.lower()
        return _server_address(text if "://" in text else f"http://{text}")

    @field_validator("bypass", mode="before")
    @classmethod
    def _as_list(cls, given: object) -> object:
        return re.findall(r"[^\s,;]+", given) if isinstance(given, str) else given

    @field_validator("ca_file", mode="before")
    @classmethod
    def _blank_is_none(cls, given: object) -> object:
        return given.strip() or None if isinstance(given, str) else given


class WebSettings(Section):
    searxng_url: str | None = None
    contact: str | None = None
    """An email address for Crossref and Wikimedia, which throttle or refuse unknown callers."""
    timeout_seconds: float = Field(30, gt=0)
    """For one page. A file gets ten times as long."""

    @field_validator("searxng_url")
    @classmethod
    def _names_a_server(cls, text: str | None) -> str | None:
        return _server_address(text.strip()).removesuffix("/search") if text else None

    @field_validator("contact")
    @classmethod
    def _is_email(cls, text: str | None) -> str | None:
        text = (text or "").strip()
        if text and not re.fullmatch(r"[\w.+-]+@[\w-]+(\.[\w-]+)+", text, re.ASCII):
            raise ValueError("that is not an email address")
        return text or None


class TelemetrySettings(Section):
    endpoint: str | None = None
    """An OpenTelemetry collector's OTLP/HTTP address. Without one, no spans are sent."""

    @field_validator("endpoint")
    @classmethod
    def _names_a_server(cls, text: str | None) -> str | None:
        text = (text or "").strip()
        return _server_address(text).removesuffix("/v1/traces") if text else None


def _server_address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"\s", text):
        raise ValueError("the address must look like http://host:8080")
    if parts.password:
        raise ValueError("leave the password out of the address; passwords belong in the keyring")
    _ = parts.port  # raises if it is no number
    return text.rstrip("/")
