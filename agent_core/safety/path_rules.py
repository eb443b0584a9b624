"""Which paths may be read or written. A plain value, so that helper processes can apply it too."""

import os
import sys
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from agent_core.config.profile import Profile
from agent_core.config.settings import Grant
from agent_core.events import Record
from agent_core.file_names import unescaped
from agent_core.safety.windows_paths import plain

Access = Literal["read", "write"]
Verdict = Literal["allow", "ask", "deny"]

# Closed wherever they are: a backup of a home folder holds the same secrets.
SECRET_NAMES = frozenset(
    {
        *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store", ".mozilla"),
        *(".netrc", "_netrc", ".git-credentials", ".npmrc", ".pypirc", ".pgpass", ".env", ".envrc"),
        *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"),
    }
)
SECRET_HOME_PATHS = (
    ".cache/huggingface/token",
    ".cargo/credentials.toml",
    ".config/BraveSoftware",
    ".config/chromium",
    ".config/gcloud",
    ".config/gh",
    ".config/google-chrome",
    ".config/microsoft-edge",
    ".config/rclone",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    ".local/share/python_keyring",
    "AppData/Local/Google/Chrome/User Data",
    "AppData/Local/Microsoft/Credentials",
    "AppData/Local/Microsoft/Edge/User Data",
    "AppData/Roaming/gcloud",
    "AppData/Roaming/Microsoft/Credentials",
    "AppData/Roaming/Microsoft/Protect",
    "AppData/Roaming/Mozilla",
    "Library/Application Support/Firefox",
    "Library/Application Support/Google/Chrome",
    "Library/Cookies",
    "Library/Keychains",
)
# These show a process's environment and memory, and so its keys.
SYSTEM_PATHS = ("/proc", "/sys", "/dev")


def real_path(path: str | Path) -> Path:
    """`path` with `~`, `..` and links resolved: the only form that rules are applied to."""
    text = unescaped(os.path.expanduser(path))
    text = plain(text) if sys.platform == "win32" else text
    # At a looping link realpath gives up, and `loop/../link` comes back with `link` unresolved.
    seen = set()
    while text not in seen:
        seen.add(text)
        text = os.path.realpath(text)
    return Path(text)


class PathRules(Record):
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    closed: tuple[Path, ...] = ()
    own: tuple[Path, ...] = ()
    """Places inside our closed profile that belong to the chat, such as a pasted picture."""

    @classmethod
    def build(
        cls,
        grants: Iterable[Grant],
        profile: Profile,
        own: Iterable[Path] = (),
        closed: Iterable[str] = (),
    ) -> Self:
        home = Path.home()
        secret = [home / name for name in (*SECRET_HOME_PATHS, *SECRET_NAMES)]
        system = [Path(name) for name in SYSTEM_PATHS]
        grants = list(grants)
        return cls(
            readable=tuple(real_path(grant.target) for grant in grants if grant.kind == "read"),
            writable=tuple(real_path(grant.target) for grant in grants if grant.kind == "write"),
            closed=tuple(map(real_path, [*profile.folders, *system, *secret, *map(Path, closed)])),
            own=tuple(map(real_path, own)),
        )

    def judge(self, path: Path, access: Access = "read") -> Verdict:
        """`path` must be a `real_path`."""
        if self._is_closed(path):
            return "deny"
        granted = self.writable if access == "write" else (*self.readable, *self.writable)
        return "allow" if any(_is_inside(path, folder) for folder in granted) else "ask"

    def also_reading(self, path: Path) -> "PathRules":
        return PathRules(**{**self.model_dump(), "readable": (*self.readable, path)})

    @cached_property
    def _closed_parts(self) -> frozenset[tuple[str, ...]]:
        return frozenset(map(_folded, self.closed))

    def _is_closed(self, path: Path) -> bool:
        parts = _folded(path)
        if any(part in SECRET_NAMES or part.startswith(".env.") for part in parts):
            return True
        if parts[-1].endswith(".env"):
            return True
        in_closed = any(parts[:depth] in self._closed_parts for depth in range(1, len(parts) + 1))
        return in_closed and not any(path.is_relative_to(place) for place in self.own)


def _folded(path: Path) -> tuple[str, ...]:
    """One spelling for all that some file system takes as the same name.

    Windows ignores trailing dots and spaces, and reads "name:stream" as part of "name".
    """
    return tuple(
        unicodedata.normalize("NFC", part).casefold().partition(":")[0].rstrip(". ")
        for part in path.parts
    )


def _is_inside(path: Path, folder: Path) -> bool:
    """Another spelling of `folder` counts only where the file system says it is the same one."""
    if path.is_relative_to(folder):
        return True
    head = Path(*path.parts[: len(folder.parts)])
    try:
        return _folded(head) == _folded(folder) and head.samefile(folder)
    except OSError:
        return False
