"""In a helper process: fetch a model, and serve it with llama.cpp on loopback."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_core.config.atomic import replacing
from agent_core.errors import DeskhandError
from agent_core.hub import download, require_space
from agent_core.models.embedded import engine
from agent_core.models.embedded.catalog import LocalModel
from agent_core.models.embedded.convert import convert
from agent_core.models.embedded.prompt_cache import PromptCache

_caches: list[PromptCache] = []


def install(model: dict[str, Any], folder: str) -> None:
    from filelock import FileLock

    wanted, models = LocalModel(**model), Path(folder)
    target = wanted.path(models)
    # Another process may be fetching the same model.
    with FileLock(target.with_suffix(".lock")):
        if target.exists():
            return
        source = target.with_suffix(".source")
        fetched = sum(file.stat().st_size for file in source.glob("*"))
        converted = wanted.disk_bytes if wanted.quantize else 0
        require_space(models, wanted.download_bytes - fetched + converted)
        for name, sha256 in wanted.sources.items():
            download(wanted.repo, name, source, sha256)
        if wanted.quantize:
            with replacing(target) as draft:
                convert(source, draft, wanted.quantize)
        else:
            (source / wanted.file).replace(target)
        shutil.rmtree(source)


def serve(path: str, context_window: int, prefixes: str) -> dict[str, Any]:
    """Start a server that lives as long as this process, and say how to reach it."""
    import httpx

    window = min(context_window, _trained_window(path) or context_window)
    Path(prefixes).mkdir(parents=True, exist_ok=True)
    server = engine.start(Path(path), window, Path(prefixes))
    route: dict[str, Any] = {
        "base_url": server.address,
        "headers": {"Authorization": f"Bearer {server.key}"},
        "trust_env": False,
        "timeout": None,
        # The engine closes an idle connection after 5 s, which is when httpx may still reuse it.
        "limits": httpx.Limits(max_keepalive_connections=0),
    }
    with httpx.Client(**route) as client:
        properties = client.get("/props").json()
    _caches.append(PromptCache(httpx.AsyncClient(**route), Path(path), Path(prefixes)))
    template = properties.get("chat_template_caps", {})
    return {
        "api_base": f"{server.address}/v1",
        "api_key": server.key,
        "context_window": properties["default_generation_settings"]["n_ctx"],
        # A template that lacks either drops tools or calls in silence, and the model invents.
        "native_tools": all(map(template.get, ("supports_tools", "supports_tool_calls"))),
        "device": server.device,
    }


async def read_ahead(request: dict[str, Any], fixed: int, is_open: bool) -> None:
    import httpx

    with suppress(httpx.HTTPError):  # the call itself then fails, and says why
        await _caches[0].read(request, fixed, is_open)


def _trained_window(path: str) -> int | None:
    """Read from the header's first bytes: the gguf library takes seconds over the vocabulary."""
    with Path(path).open("rb") as file:
        header = file.read(2**16)
    if not header.startswith(b"GGUF"):
        raise DeskhandError(f"{path} is not a GGUF model file. Choose another.", "no_model")
    _, found, rest = header.partition(b".context_length\x04\0\0\0")
    return int.from_bytes(rest[:4], "little") if found else None
