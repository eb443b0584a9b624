"""MCP servers, as the usual `mcpServers` JSON describes them."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

_TRANSPORTS = {"streamablehttp": "http", "local": "stdio", "remote": "http"}
# What other programs call the same fields.
_SPELLINGS = {"serverUrl": "url", "httpUrl": "url", "transport": "type"}


def _is_name(name: str) -> str:
    if not re.fullmatch(r'[^/\\\n{}"]{1,60}', name) or not name.strip():
        raise ValueError("a server's name has 1 to 60 characters, and no slash, brace or quote")
    return name


ServerName = Annotated[str, AfterValidator(_is_name)]


class MCPServer(BaseModel):
    """Any text here may hold `${VARIABLE}` or `${keyring:NAME}`."""

    model_config = ConfigDict(
        extra="allow", frozen=True, defer_build=True, coerce_numbers_to_str=True
    )

    type: Literal["stdio", "http"] | None = None
    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict)
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    disabled: bool = False
    local: bool = False
    """The user declares that it sends nothing off this computer."""
    timeout_seconds: float = Field(60, gt=0, allow_inf_nan=False)

    @property
    def identity(self) -> tuple[object, ...]:
        """What the user's trust in it rests on."""
        return self.command, self.args, self.cwd, self.url

    @model_validator(mode="before")
    @classmethod
    def _normalised(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = {_SPELLINGS.get(k, k): value for k, value in given.items() if value is not None}
        if isinstance(kind := fields.get("type"), str):
            kind = re.sub(r"[-_]", "", kind.lower())
            if kind == "sse":
                raise ValueError("the old SSE transport is not supported; use streamable HTTP")
            fields["type"] = _TRANSPORTS.get(kind, kind)
        if isinstance(env := fields.get("env"), dict):
            fields["env"] = {
                k: str(v).lower() if isinstance(v, bool) else v for k, v in env.items()
            }
        return fields

    @field_validator("headers")
    @classmethod
    def _can_be_sent(cls, headers: dict[str, str]) -> dict[str, str]:
        tidy = {name.strip(): " ".join(value.split()) for name, value in headers.items()}
        for name, value in tidy.items():
            if not re.sub(r"\$\{.*?\}", "", name + value).isascii():
                raise ValueError(f"{name} holds a character that a header can't")
        return tidy

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if bool((self.command or "").strip()) == bool(self.url):
            raise ValueError("give either a command or a url")
        if self.url and not self.url.startswith("${"):
            parts = urlsplit(self.url)
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("the url must start with http:// or https://")
        return self
