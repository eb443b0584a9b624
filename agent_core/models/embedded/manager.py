"""Getting a `local/…` model ready to answer."""

import asyncio
import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from agent_core.config.models import EMBEDDED_PREFIX, ModelSpec
from agent_core.errors import DeskhandError
from agent_core.models.embedded.catalog import CATALOG, DEFAULT, SMALL, LocalModel
from agent_core.workers.worker import OnProgress, Worker

HELPER = "agent_core.models.embedded.helper"
CONTEXT_WINDOW = 16384

OnNotice = Callable[[str], object]


class EmbeddedModels:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._servers: dict[Path, tuple[Worker, dict[str, Any]]] = {}
        self._starting = asyncio.Lock()

    def is_installed(self, name: str) -> bool:
        return _listed(name).path(self._folder).exists()

    async def install(self, name: str, on_progress: OnProgress, on_notice: OnNotice) -> str:
        """Download `name` unless it is here. Returns the model that was had in the end."""
        try:
            await self._install(name, on_progress, on_notice)
        except DeskhandError as error:
            fall_back = error.code == "download_refused" or self.is_installed(SMALL)
            if name != DEFAULT or not fall_back:
                raise
            on_notice(
                f"{DEFAULT} can't be had: {error} Using {SMALL} instead. It is a weak model, so "
                "check its answers."
            )
            return await self.install(SMALL, on_progress, on_notice)
        return name

    def remove(self, name: str) -> None:
        path = _listed(name).path(self._folder)
        if path in self._servers:
            self._servers.pop(path)[0].close()
        path.unlink(missing_ok=True)
        shutil.rmtree(path.with_suffix(".source"), ignore_errors=True)

    async def serve(
        self, spec: ModelSpec, on_progress: OnProgress, on_notice: OnNotice
    ) -> dict[str, Any]:
        """The running server's `name`, `api_base`, `api_key` and what the model can do."""
        name = spec.model
        if name.lower().endswith(".gguf"):
            path = Path(name.removeprefix(EMBEDDED_PREFIX)).expanduser().resolve()
            if not path.is_file():
                raise DeskhandError(
                    f"There is no model file at {path}. Check the path.", "no_model"
                )
        else:
            name = await self.install(name, on_progress, on_notice)
            path = CATALOG[name].path(self._folder)
        async with self._starting:
            if path not in self._servers or not self._servers[path][0].running:
                on_progress(label="Loading the model")
                worker, window = Worker(HELPER), spec.context_window or CONTEXT_WINDOW
                try:
                    served = await worker.call("serve", path=str(path), context_window=window)
                except DeskhandError:
                    worker.close()
                    raise
                self._servers[path] = worker, served
        return {**self._servers[path][1], "name": name}

    def close(self) -> None:
        for worker, _ in self._servers.values():
            worker.close()

    async def _install(self, name: str, on_progress: OnProgress, on_notice: OnNotice) -> None:
        if self.is_installed(name):
            return
        model, warned = _listed(name), False

        def progressed(**progress: Any) -> None:
            nonlocal warned
            if not warned:  # only now is it certain that the download goes ahead
                warned = True
                on_notice(model.size_warning)
            on_progress(**progress)

        installer = Worker(HELPER)
        try:
            await installer.call(
                "install", progressed, model=asdict(model), folder=str(self._folder)
            )
        finally:
            installer.close()


def _listed(name: str) -> LocalModel:
    if name not in CATALOG:
        raise DeskhandError(
            f"There is no local model named {name}. Use {', '.join(CATALOG)} or local/PATH.gguf.",
            "no_model",
        )
    return CATALOG[name]
