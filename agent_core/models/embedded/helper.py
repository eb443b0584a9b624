"""In a helper process: fetch a model, and serve it with llama.cpp on loopback."""

import os
import secrets
import shutil
from pathlib import Path
from typing import Any

from agent_core.config.atomic import replacing
from agent_core.errors import DeskhandError
from agent_core.hub import download, require_space
from agent_core.models.embedded.catalog import LocalModel
from agent_core.models.embedded.convert import SOURCE_FILES, WEIGHTS, convert

# Below this many parameters a model needs short prompts and few tools.
WEAK_BELOW = 3e9

_servers: list[object] = []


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
        if wanted.quantize:
            for name in SOURCE_FILES:
                download(wanted.repo, name, source)
            download(wanted.repo, WEIGHTS, source, wanted.sha256)
            with replacing(target) as draft:
                convert(source, draft, wanted.quantize)
        else:
            download(wanted.repo, wanted.file, source, wanted.sha256).replace(target)
        shutil.rmtree(source)


def serve(path: str, context_window: int) -> dict[str, Any]:
    """Start a server that lives as long as this process, and say how to reach it."""
    # Threads that spin while they wait for one another waste a busy computer's time.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    import httpx
    import xllamacpp

    key = secrets.token_urlsafe(24)
    params = xllamacpp.CommonParams()
    params.model.path = path
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [key]
    params.use_jinja = True
    params.ui = False
    params.n_ctx = min(context_window, _trained_window(path) or context_window)
    # Keeps the chat's prompt warm across a call for something else, such as a review.
    params.cache_ram_mib = 1024
    if (cores := os.cpu_count() or 1) <= 4:
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = cores
    try:
        server = xllamacpp.Server(params)
    except RuntimeError as error:
        raise DeskhandError(
            f"{path} could not be loaded ({error}). It may be damaged, or too large for this "
            "computer's memory. Download it again or choose another model.",
            "no_model",
        ) from error
    _servers.append(server)
    address = server.listening_address
    headers = {"Authorization": f"Bearer {key}"}
    with httpx.Client(base_url=address, headers=headers, trust_env=False) as client:
        properties = client.get("/props").json()
        parameters = client.get("/v1/models").json()["data"][0]["meta"]["n_params"]
    return {
        "api_base": f"{address}/v1",
        "api_key": key,
        "context_window": properties["default_generation_settings"]["n_ctx"],
        # A template that ignores tools drops them in silence, and the model invents answers.
        "native_tools": bool(properties.get("chat_template_caps", {}).get("supports_tools")),
        "weak": parameters < WEAK_BELOW,
    }


def _trained_window(path: str) -> int | None:
    """Read from the header's first bytes: the gguf library takes seconds over the vocabulary."""
    with Path(path).open("rb") as file:
        header = file.read(2**16)
    if not header.startswith(b"GGUF"):
        raise DeskhandError(f"{path} is not a GGUF model file. Choose another.", "no_model")
    _, found, rest = header.partition(b".context_length\x04\0\0\0")
    return int.from_bytes(rest[:4], "little") if found else None
