"""What signing in to one server leaves in the keyring."""

import json
import re
import time
from pathlib import Path
from typing import Any

from filelock import FileLock

from agent_core.config.keys import KeyStore
from agent_core.config.mcp_secrets import sign_in_key

_SECRET = re.compile(r'"(?:access_token|refresh_token|client_secret)":\s*"([^"]+)"')


class Tokens:
    """The SDK's values, as one key. These methods block."""

    def __init__(self, server: str, keys: KeyStore, locks: Path) -> None:
        self._name = sign_in_key(server)
        self._keys = keys
        self._lock_file = locks / "sign-in.lock"

    def exist(self) -> bool:
        return bool(self._locked_read())

    def require_keyring(self) -> None:
        """So that nobody goes through the browser for nothing."""
        with FileLock(self._lock_file):
            self._keys.save(self._name, json.dumps(self._read()))

    def get(self, key: str) -> str | None:
        return self._locked_read().get(key, {}).get("value")

    def set(self, key: str, expected: str | None, value: str | None, ttl: int | None) -> bool:
        """Only if it is still as `expected`: two processes must not both spend a refresh token."""
        with FileLock(self._lock_file):
            entries = self._read()
            if entries.pop(key, {}).get("value") != expected:
                return False
            if value is not None:
                self._conceal(value)
                entries[key] = {"value": value, "until": ttl and time.time() + ttl}
            self._keys.save(self._name, json.dumps(entries))
        return True

    def delete(self) -> None:
        with FileLock(self._lock_file):
            self._keys.delete(self._name)

    def _locked_read(self) -> dict[str, dict[str, Any]]:
        with FileLock(self._lock_file):  # a long key is written in parts
            return self._read()

    def _read(self) -> dict[str, dict[str, Any]]:
        try:
            entries = json.loads(self._keys.get(self._name) or "{}")
        except ValueError:  # a write was cut off, and the user signs in again
            return {}
        for entry in entries.values():
            self._conceal(entry["value"])
        now = time.time()
        return {key: one for key, one in entries.items() if not one["until"] or one["until"] > now}

    def _conceal(self, value: str) -> None:
        for secret in _SECRET.findall(value):
            self._keys.conceal(secret)
