"""Which model serves which tier."""

import ipaddress
import os
from dataclasses import dataclass
from typing import Literal, get_args
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator

Tier = Literal["cheap", "strong", "extra_strong"]
TIERS: tuple[Tier, ...] = get_args(Tier)
EMBEDDED_PREFIX = "local/"


@dataclass(frozen=True)
class Provider:
    label: str
    suggested: dict[Tier, str]


HOSTED_PROVIDERS = {
    "openai": Provider(
        "OpenAI", {"cheap": "gpt-6-luna", "strong": "gpt-6.2-sol", "extra_strong": "gpt-6.2-astra"}
    ),
    "anthropic": Provider(
        "Anthropic",
        {
            "cheap": "claude-haiku-5-5",
            "strong": "claude-sonnet-5-5",
            "extra_strong": "claude-opus-5-5",
        },
    ),
    "gemini": Provider(
        "Google Gemini",
        {
            "cheap": "gemini-flash-lite-latest",
            "strong": "gemini-flash-latest",
            "extra_strong": "gemini-pro-latest",
        },
    ),
}


PROVIDER_NAMES = {name: provider.label for name, provider in HOSTED_PROVIDERS.items()} | {
    "openrouter": "OpenRouter",
    "azure": "Azure OpenAI",
    "bedrock": "Amazon Bedrock",
    "ollama": "Ollama",
    "lm_studio": "LM Studio",
}


def usual_address(provider: str) -> str | None:
    """Where a provider that lists its models is found, unless it is given an address."""
    return {
        "ollama": os.environ.get("OLLAMA_API_BASE", "http://localhost:11434"),
        "lm_studio": os.environ.get("LM_STUDIO_API_BASE", "http://localhost:1234/v1"),
        "openrouter": "https://openrouter.ai/api/v1",
    }.get(provider)


def short_name(model: str) -> str:
    """Without the provider, which for a private server would name the wrong one."""
    is_built_in = model.startswith(EMBEDDED_PREFIX) and not model.lower().endswith(".gguf")
    return model if is_built_in else model.rpartition("/")[2]


def web_address(address: str | None) -> str | None:
    if not address:
        return None
    parts = urlsplit(address)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("the address must start with http:// or https://")
    return address.rstrip("/")


class ModelSpec(BaseModel):
    """A model and how to reach it. Facts left as None are looked up."""

    model_config = ConfigDict(
        frozen=True, extra="allow", str_strip_whitespace=True, defer_build=True
    )

    model: str = Field(min_length=1)
    api_base: str | None = None
    key_name: str | None = None
    native_tools: bool | None = None
    vision: bool | None = None
    context_window: int | None = Field(None, ge=1024)
    local: bool | None = None
    silence_seconds: float | None = Field(None, gt=0)
    """The longest silence accepted from it, unless the run sets one."""
    api_version: str | None = None
    """For Azure OpenAI."""
    region: str | None = None
    """For Amazon Bedrock."""

    @field_validator("api_base")
    @classmethod
    def _is_web_address(cls, address: str | None) -> str | None:
        return web_address(address)

    @property
    def is_embedded(self) -> bool:
        return self.model.startswith(EMBEDDED_PREFIX)

    @property
    def short_name(self) -> str:
        return short_name(self.model)

    @property
    def provider(self) -> str:
        """As far as the name tells."""
        return "ollama" if self.is_ollama else self.model.partition("/")[0]

    @property
    def address(self) -> str | None:
        """None leaves it to litellm."""
        is_own_server = self.provider in ("ollama", "lm_studio")
        return self.api_base or (usual_address(self.provider) if is_own_server else None)

    @property
    def is_ollama(self) -> bool:
        return self.model.startswith(("ollama/", "ollama_chat/"))

    @property
    def is_local(self) -> bool:
        """Whether what is sent to this model stays on this computer."""
        if self.is_embedded:
            return True
        if self.local is not None:
            return self.local
        relayed = self.is_ollama and self.model.endswith(("-cloud", ":cloud"))
        return not relayed and _is_loopback(self.address or "")


class Tiers(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    cheap: ModelSpec | None = None
    strong: ModelSpec | None = None
    extra_strong: ModelSpec | None = None

    @property
    def any(self) -> bool:
        return bool(self.cheap or self.strong or self.extra_strong)

    def get(self, tier: Tier) -> ModelSpec | None:
        spec: ModelSpec | None = getattr(self, tier)
        return spec

    def overridden_by(self, other: "Tiers") -> "Tiers":
        return Tiers(**{tier: other.get(tier) or self.get(tier) for tier in TIERS})


def _is_loopback(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
