"""Where one user's settings, data and caches live."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs


@dataclass(frozen=True)
class Profile:
    config: Path
    data: Path
    cache: Path

    @classmethod
    def current(cls) -> Self:
        """The system's usual folders, or those under `DESKHAND_HOME`."""
        if home := os.environ.get("DESKHAND_HOME"):
            return cls.under(Path(home))
        folders = platformdirs.PlatformDirs("deskhand", appauthor=False)
        return cls(folders.user_config_path, folders.user_data_path, folders.user_cache_path)

    @classmethod
    def under(cls, home: Path) -> Self:
        home = home.expanduser().resolve()
        return cls(home / "config", home / "data", home / "cache")

    @property
    def folders(self) -> tuple[Path, ...]:
        return (self.config, self.data, self.cache)

    @property
    def agents(self) -> Path:
        """The user's own agents, and the modules that they name."""
        return self.config / "agents"

    @property
    def skills(self) -> Path:
        return self.config / "skills"

    @property
    def database(self) -> Path:
        return self.data / "deskhand.sqlite"

    @property
    def locks(self) -> Path:
        """File locks, which show that the process using a chat is still alive."""
        return self.data / "locks"

    @property
    def models(self) -> Path:
        """Downloaded models. They are large, so profiles can share them: `DESKHAND_MODELS`."""
        return Path(os.environ.get("DESKHAND_MODELS") or self.data / "models")

    @property
    def pasted(self) -> Path:
        """Pasted text and pictures, which need a file in order to be attached."""
        return self.data / "pasted"

    @property
    def salvaged(self) -> Path:
        """The user's files out of deleted chats, until the system's trash has taken them."""
        return self.data / "salvaged"

    @property
    def suites(self) -> Path:
        """Tasks for evaluations: drawn, downloaded, or saved by the user."""
        return self.data / "suites"

    def chat_folder(self, chat: str) -> Path:
        """The files that belong to one chat, and are deleted with it."""
        return self.data / "chats" / chat

    def create(self) -> None:
        for folder in self.folders:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
