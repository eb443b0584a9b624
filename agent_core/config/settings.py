"""The user's settings, in one JSON file that the window and the command line share."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, StringConstraints, ValidationError

from agent_core.config.agent import AgentConfig, Section
from agent_core.config.atomic import replacing
from agent_core.config.mcp import MCPServer, ServerName
from agent_core.config.models import ModelSpec, Tier, Tiers
from agent_core.config.network import NetworkSettings, TelemetrySettings, WebSettings
from agent_core.config.profile import Profile
from agent_core.config.sandbox import SandboxSettings
from agent_core.config.text import config_text, json_fault, json_value
from agent_core.errors import DeskhandError, explain

SETTINGS_VERSION = 1
GRANT_KINDS = ("read", "write", "host", "site", "search", "mcp")


class Grant(BaseModel):
    """Permission to do something without asking: to `read` or `write` a path, or reach a `host`."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    kind: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
    target: str


def fault_of(grant: Grant) -> str | None:
    """Such a grant is kept, since earlier versions opened settings that had one."""
    if grant.kind not in GRANT_KINDS:
        return f"“{grant.kind}” is no kind of grant, so it allows nothing. Use read, write or host."
    if grant.kind in ("read", "write") and not Path(os.path.expanduser(grant.target)).is_absolute():
        return f"“{grant.target}” is not a full path, so it depends on where Deskhand was started."
    return None


class ProviderLimits(Section):
    concurrency: dict[str, PositiveInt] = Field({"openai": 30, "anthropic": 10})
    default_concurrency: PositiveInt = 10
    attempts: PositiveInt = 6
    backoff_seconds: float = Field(1.0, gt=0)


class Settings(Section):
    version: int = SETTINGS_VERSION
    tiers: Tiers = Field(default_factory=Tiers)
    models: tuple[ModelSpec, ...] = ()
    """Others that the window offers for a chat."""
    grants: tuple[Grant, ...] = ()
    agent: AgentConfig = Field(default_factory=AgentConfig)
    providers: ProviderLimits = Field(default_factory=ProviderLimits)
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    web: WebSettings = Field(default_factory=WebSettings)
    telemetry: TelemetrySettings = Field(default_factory=TelemetrySettings)
    sandbox: SandboxSettings = Field(default_factory=SandboxSettings)
    mcpServers: dict[ServerName, MCPServer] = Field(default_factory=dict)
    key_names: tuple[str, ...] = ()
    """Which keys the keyring holds, since a keyring can't be listed. Never the keys."""
    memory: bool = True
    instructions: str = ""
    """The user's standing instructions, for all chats."""
    daily_cap: float | None = Field(None, ge=0)
    """The most that model calls may cost in one local day, in US dollars."""
    speech_model: str = "base"
    """A size of Whisper (tiny, base, small, medium), or the folder of a faster-whisper model."""
    theme: Literal["system", "light", "dark"] = "system"
    text_size: int = Field(100, ge=80, le=200)
    """In percent."""
    keep_in_tray: bool = False
    notifications: bool = True


class SettingsFile:
    """Read afresh on each use, so that a change made by another process is seen.

    A file that can't be understood is reported and never overwritten.
    """

    def __init__(self, profile: Profile) -> None:
        self.path: Path = profile.config / "settings.json"

    def load(self) -> Settings:
        try:
            stored = self._parse(self.path.read_bytes())
            self._refuse_newer(stored)
            return Settings.model_validate(stored)
        except FileNotFoundError:
            return Settings()
        except ValidationError as error:
            raise self._damaged(describe_invalid(error)) from error
        except OSError as error:
            raise DeskhandError(explain(error), "settings_file") from error

    def update(self, change: Callable[[Settings], dict[str, object]]) -> Settings:
        """Save the fields that `change` returns, given the settings as they are now."""
        from filelock import FileLock

        try:
            with FileLock(self.path.with_suffix(".lock"), timeout=10):
                current = self.load()
                stored = current.model_dump(exclude_unset=True)
                settings = Settings.model_validate(
                    {**stored, **change(current), "version": SETTINGS_VERSION}
                )
                with replacing(self.path) as draft:
                    text = settings.model_dump_json(indent=2, exclude_unset=True)
                    draft.write_text(text + "\n", encoding="utf-8")
        except OSError as error:
            raise DeskhandError(f"The settings were not saved. {explain(error)}") from error
        return settings

    def set_tier(self, tier: Tier, spec: ModelSpec | None) -> Settings:
        return self.update(lambda now: {"tiers": now.tiers.model_copy(update={tier: spec})})

    def _parse(self, content: bytes) -> object:
        try:
            text = config_text(content)
            return json_value(text) if text.strip() else {}
        except json.JSONDecodeError as error:
            raise self._damaged(f"line {error.lineno}: {json_fault(error)}") from error
        except DeskhandError as error:
            raise self._damaged("it is not saved as UTF-8") from error
        except (ValueError, RecursionError) as error:
            raise self._damaged(str(error)) from error

    def _refuse_newer(self, stored: object) -> None:
        version = stored.get("version") if isinstance(stored, dict) else None
        if isinstance(version, int) and version > SETTINGS_VERSION:
            raise DeskhandError(
                f"{self.path} was written by a newer Deskhand. Upgrade to use it.", "newer_version"
            )

    def _damaged(self, cause: str) -> DeskhandError:
        return DeskhandError(
            f"The settings in {self.path} can't be read ({cause}). Correct the file, or move it "
            "away to start from the defaults. It has not been changed.",
            "settings_file",
        )


def describe_invalid(error: ValidationError) -> str:
    """Each wrong field and what is wrong with it. Values are left out: they may be secret."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc'])) or 'the whole'}: {problem['msg']}"
        for problem in error.errors()
    )
