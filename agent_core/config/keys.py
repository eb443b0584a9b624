"""Keys: from the environment, else the OS keyring, else memory. Never from a file of ours."""

import io
import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Literal

from agent_core.config.settings import SettingsFile
from agent_core.config.text import config_text
from agent_core.errors import DeskhandError

SERVICE = "deskhand"
REDACTED = "[secret]"
# Windows' credential store takes 1,280 characters at most, so longer keys are kept in parts.
PART_LENGTH = 1200
# Local servers take any key, and redacting what people give them would corrupt ordinary text.
SHORTEST_SECRET = 8
PLACEHOLDER = re.compile(
    r"(?:(?:sk|api|key|not?|none|needed|required|used|unused|your|here|placeholder|dummy|fake"
    r"|example|empty|anything|whatever|something|local|localhost|lm|studio|ollama|llama|cpp|vllm"
    r")[-_. ]?)+",
    re.IGNORECASE,
)
OTHER_VARIABLES = {"gemini": ["GOOGLE_API_KEY"], "huggingface": ["HF_TOKEN"]}

KeySource = Literal["environment", "memory", "keyring"]


def key_variable(name: str) -> str:
    return re.sub(r"\W", "_", name).upper() + "_API_KEY"


def redact(text: str, secrets: Iterable[str]) -> str:
    """Remove known secrets. Patterns would corrupt file text and signed thinking."""
    for secret in secrets:
        text = text.replace(secret, REDACTED)
    return text


class KeyStore:
    """Keyring calls can block on an unlock prompt, so call these methods from a thread."""

    def __init__(self, settings: SettingsFile) -> None:
        self._settings = settings
        self._environment = dict(os.environ)
        self._memory: dict[str, str] = {}
        self._secrets: tuple[str, ...] = ()
        self._conceal_environment()

    @property
    def secrets(self) -> tuple[str, ...]:
        """What `redact` removes, for a helper that must redact too."""
        return self._secrets

    def read_env_file(self, path: Path) -> None:
        """Take keys from `path`, ahead of the environment's."""
        from dotenv import dotenv_values

        try:
            text = config_text(path.expanduser().read_bytes())
        except DeskhandError as error:
            raise DeskhandError(f"{path.name} can't be read. {error}", "usage") from error
        values = dotenv_values(stream=io.StringIO(text, newline=None))
        self._environment.update({name: value for name, value in values.items() if value})
        self._conceal_environment()

    def get(self, name: str) -> str | None:
        found = self.find(name)
        return found[0] if found else None

    def find(self, name: str) -> tuple[str, KeySource] | None:
        """The key in force for `name`, and where it comes from."""
        variables = [key_variable(name), *OTHER_VARIABLES.get(name, ())]
        for variable in variables:
            if key := self._environment.get(variable, "").strip():
                return key, "environment"
        if name in self._memory:
            return self._memory[name], "memory"
        if name in self._settings.load().key_names and (key := self._read_keyring(name)):
            self.conceal(key)
            return key, "keyring"
        return None

    def save(self, name: str, key: str) -> None:
        """Store `key` in the keyring, or raise `no_keyring` and leave `hold` to the caller."""
        import keyring

        key = self._checked(key)
        parts = [key[start : start + PART_LENGTH] for start in range(0, len(key), PART_LENGTH)]
        try:
            for index, part in enumerate(parts):
                keyring.set_password(SERVICE, _entry(name, index), part)
            _delete_parts(name, first=len(parts))
        except Exception as error:  # backends raise their own, unrelated types
            raise _keyring_failure(error) from error
        self._memory.pop(name, None)
        self._settings.update(lambda now: {"key_names": sorted({*now.key_names, name})})

    def hold(self, name: str, key: str) -> None:
        """Keep `key` until the app quits."""
        self._memory[name] = self._checked(key)

    def delete(self, name: str) -> None:
        self._memory.pop(name, None)
        if name not in self._settings.load().key_names:
            return
        try:
            _delete_parts(name, first=0)
        except Exception as error:
            raise _keyring_failure(error) from error
        self._settings.update(lambda now: {"key_names": sorted(set(now.key_names) - {name})})

    def conceal_stored(self) -> None:
        """Learn the stored keys, so that one pasted into a chat or found in a file is redacted."""
        with suppress(DeskhandError):
            for name in self._settings.load().key_names:
                self.conceal(self._read_keyring(name))

    def conceal(self, secret: str) -> None:
        if len(secret) >= SHORTEST_SECRET and not PLACEHOLDER.fullmatch(secret):
            spellings = {*self._secrets, secret, json.dumps(secret, ensure_ascii=False)[1:-1]}
            self._secrets = tuple(sorted(spellings, key=len, reverse=True))

    def redact(self, text: str) -> str:
        return redact(text, self._secrets)

    def _conceal_environment(self) -> None:
        for variable, value in self._environment.items():
            if variable.endswith("_API_KEY") or variable in ("HF_TOKEN", "DESKHAND_TOKEN"):
                self.conceal(value.strip())

    def _checked(self, key: str) -> str:
        key = key.strip()
        if not key:
            raise DeskhandError("The key is empty. Paste it again.")
        self.conceal(key)
        return key

    def _read_keyring(self, name: str) -> str:
        import keyring

        key = ""
        try:
            for index in count():
                part = keyring.get_password(SERVICE, _entry(name, index)) or ""
                key += part
                if len(part) < PART_LENGTH:
                    break
        except Exception as error:
            raise _keyring_failure(error) from error
        return key


def _entry(name: str, index: int) -> str:
    return f"{name}#{index}" if index else name


def _delete_parts(name: str, first: int) -> None:
    import keyring

    for index in count(first):
        if keyring.get_password(SERVICE, _entry(name, index)) is None:
            return
        keyring.delete_password(SERVICE, _entry(name, index))


def _keyring_failure(error: Exception) -> DeskhandError:
    from keyring.errors import KeyringLocked, NoKeyringError

    if isinstance(error, NoKeyringError):
        cause = "This computer has no keyring to keep keys in. Install GNOME Keyring or KWallet."
    elif isinstance(error, KeyringLocked):
        cause = "The system's keyring is locked. Unlock it and try again."
    else:
        cause = f"The system's keyring failed ({error}). Check that it is running and unlocked."
    return DeskhandError(cause, "no_keyring")
