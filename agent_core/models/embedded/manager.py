"""Getting a `local/…` model ready to answer."""

import asyncio
import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from agent_core.config.models import EMBEDDED_PREFIX, ModelSpec
from agent_core.errors import DeskhandError
from agent_core.models.embedded.catalog import CATALOG, DEFAULT, MEDIUM, SMALL, Decoding, LocalModel
from agent_core.workers.worker import OnProgress, Worker, call_once

HELPER = "agent_core.models.embedded.helper"
CONTEXT_WINDOW = 16384

OnNotice = Callable[[str], object]


class EmbeddedModels:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._prefixes = folder / "prefixes"
        self._servers: dict[Path, tuple[Worker, dict[str, Any]]] = {}
        self._starting = asyncio.Lock()

    def is_installed(self, name: str) -> bool:
        return _listed(name).path(self._folder).exists()

    def is_at_hand(self, spec: ModelSpec) -> bool:
        """Whether it is a built-in model that needs no download."""
        return self.is_installed(spec.model) if spec.model in CATALOG else spec.is_embedded

    async def install(self, name: str, on_progress: OnProgress, on_notice: OnNotice) -> str:
        """Download `name` unless it is here. Returns the model that was had in the end."""
        try:
            await self._install(name, on_progress, on_notice)
        except DeskhandError as error:
            here = [other for other in (MEDIUM, SMALL) if self.is_installed(other)]
            if name != DEFAULT or not (here or error.code == "download_refused"):
                raise
            other = here[0] if here else MEDIUM
            warning = " It is a weak model, so check its answers." if CATALOG[other].weak else ""
            on_notice(f"{DEFAULT} can't be had: {error} Using {other} instead.{warning}")
            return await self.install(other, on_progress, on_notice)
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
                worker = Worker(HELPER, shared=True)
                try:
                    served = await worker.call(
                        "serve",
                        path=str(path),
                        context_window=spec.context_window or CONTEXT_WINDOW,
                        prefixes=str(self._prefixes),
                    )
                except BaseException:
                    worker.close()
                    raise
                self._servers[path] = worker, served
        served, listed = self._servers[path][1], CATALOG.get(name)
        # The listed models do best, and are quickest, in guided steps.
        native = served["native_tools"] and not listed
        native = native if spec.native_tools is None else spec.native_tools
        decoding = listed.decoding if listed else Decoding()
        style = {"native_tools": native, "guided": not native, "decoding": decoding}
        return {**served, **style, "name": name}

    async def read_ahead(
        self, address: str | None, on_progress: OnProgress, **arguments: Any
    ) -> None:
        """Have the server at `address` read a prompt. The arguments are `PromptCache.read`'s."""
        for worker, served in list(self._servers.values()):
            if served["api_base"] == address and worker.running:
                await worker.call("read_ahead", on_progress, **arguments)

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

        folder = str(self._folder)
        await call_once(HELPER, "install", progressed, model=asdict(model), folder=folder)


def _listed(name: str) -> LocalModel:
    if name not in CATALOG:
        raise DeskhandError(
            f"There is no local model named {name}. Use {', '.join(CATALOG)} or local/PATH.gguf.",
            "no_model",
        )
    return CATALOG[name]
