"""Small models that each add one ability. None is downloaded unless the user asks for it."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from agent_core.hub import download, require_space
from agent_core.workers.worker import OnProgress, call_once


@dataclass(frozen=True)
class Addon:
    title: str
    purpose: str
    repo: str
    files: Mapping[str, str | None]
    """Each with its SHA-256, if a change to it would upset what was measured."""
    size: int


CHECKER = "local/checker"
MEANING = "local/search"
ADDONS = {
    CHECKER: Addon(
        "Sentence checker",
        "Holds English sentences against their sources, where no capable model has reviewed them.",
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",  # MIT
        {
            "config.json": None,
            "tokenizer.json": None,
            "model.safetensors": "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
        },
        378_000_000,
    ),
    MEANING: Addon(
        "Search by meaning",
        "Finds passages that say it in other words, or in another language.",
        "ibm-granite/granite-embedding-107m-multilingual",  # Apache 2.0
        {
            "config.json": None,
            "tokenizer.json": None,
            "model.safetensors": "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
        },
        223_000_000,
    ),
}


class Addons:
    def __init__(self, models: Path) -> None:
        self._models = models

    def folder(self, name: str) -> Path:
        return self._models / name.rpartition("/")[2]

    def is_installed(self, name: str) -> bool:
        return all((self.folder(name) / file).exists() for file in ADDONS[name].files)

    def installed(self, name: str) -> Path | None:
        return self.folder(name) if self.is_installed(name) else None

    async def install(self, name: str, on_progress: OnProgress) -> None:
        addon, folder = asdict(ADDONS[name]), str(self.folder(name))
        await call_once(__name__, "fetch", on_progress, addon=addon, folder=folder)

    def remove(self, name: str) -> None:
        shutil.rmtree(self.folder(name), ignore_errors=True)


def fetch(addon: dict[str, Any], folder: str) -> None:
    """In a helper."""
    require_space(Path(folder), addon["size"])
    for file, sha256 in addon["files"].items():
        download(addon["repo"], file, Path(folder), sha256)
