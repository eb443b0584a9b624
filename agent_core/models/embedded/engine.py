"""Starting llama.cpp's server on loopback, for as long as this helper process lives.

The Linux installers carry it as a program that picks the processor's best instructions, and a user
may name such a program. Otherwise it is the one in xllamacpp.

Flash attention is used only on a GPU: on a processor it slows writing after a long prompt.
"""

import os
import re
import secrets
import subprocess
import sys
import threading
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from agent_core.errors import DeskhandError

# Progress is reported, and a Stop heard, between batches.
BATCH = 128
# Keeps a chat's prompt warm across a call for something else.
CACHE_MIB = 1024
PROCESSOR = "the processor"

_running: list[object] = []


@dataclass(frozen=True)
class Engine:
    address: str
    key: str
    device: str


def start(model: Path, context_window: int, prefixes: Path) -> Engine:
    """It stores the prompts that it is told to in the folder `prefixes`."""
    key, program = secrets.token_urlsafe(24), _program()
    # Left to itself it would take half, which on a small computer is too few.
    threads = cores if (cores := os.cpu_count() or 1) <= 4 else None
    try:
        if program:
            return _start_program(program, model, context_window, prefixes, key, threads)
        return _start_library(model, context_window, prefixes, key, threads)
    except RuntimeError as error:
        raise DeskhandError(
            f"{model} could not be loaded ({error}). It may be damaged, or too large for this "
            "computer's memory. Download it again or choose another model.",
            "no_model",
        ) from error


def _program() -> str | None:
    if own := os.environ.get("DESKHAND_ENGINE"):
        if not Path(own).is_file():
            raise DeskhandError(f"DESKHAND_ENGINE names {own}, which is no file.", "no_model")
        return os.path.abspath(own)
    carried = Path(sys.executable).parent / "engine" / "llama-server"
    return str(carried) if getattr(sys, "frozen", False) and carried.exists() else None


def _start_program(
    program: str, model: Path, window: int, prefixes: Path, key: str, threads: int | None
) -> Engine:
    options: dict[str, Any] = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "encoding": "utf-8",
        "errors": "replace",
        "cwd": Path(program).parent,  # it loads libraries from the current folder too
        "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0),
    }
    found = subprocess.run([program, "-lv", "4", "--list-devices"], **options).stdout
    cards = re.findall(r"^\s+\w+: (.+) \(\d+ MiB", found, re.MULTILINE)
    variant = "".join(f" (with the code for {n})" for n in re.findall(r"-cpu-(\w+)\.", found)[:1])
    command = [
        *(program, "--model", str(model), "--host", "127.0.0.1", "--port", "0", "--jinja"),
        *("--no-ui", "--offline", "--parallel", "1", "--ctx-size", str(window)),
        *("--batch-size", str(BATCH), "--cache-ram", str(CACHE_MIB)),
        *("--flash-attn", "auto" if cards else "off"),
        *("--slot-save-path", str(prefixes), *(("--threads", str(threads)) if threads else ())),
    ]
    server = subprocess.Popen(command, env={**os.environ, "LLAMA_API_KEY": key}, **options)
    _running.append(server)
    assert server.stdout
    line = ""
    for line in server.stdout:
        if listening := re.search(r"listening on (http://\S+)", line):
            threading.Thread(target=_end_with, args=(server.stdout,), daemon=True).start()
            return Engine(listening[1], key, ", ".join(cards) or PROCESSOR + variant)
    raise RuntimeError(line.strip() or f"exit code {server.wait()}")


def _end_with(output: IO[str]) -> None:
    """A helper that has ended is started again."""
    deque(output, maxlen=0)
    os._exit(1)


def _start_library(
    model: Path, window: int, prefixes: Path, key: str, threads: int | None
) -> Engine:
    # OpenMP's threads would spin for long enough to starve a busy computer. With no spinning at
    # all, writing takes half as long again.
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(model)
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.use_jinja, params.ui, params.n_parallel, params.n_ctx = True, False, 1, window
    params.n_batch, params.cache_ram_mib = BATCH, CACHE_MIB
    params.slot_save_path = f"{prefixes}{os.sep}"
    if threads:
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    cards = [one["description"] for one in xllamacpp.get_device_info() if "GPU" in one["type"].name]
    if not cards:
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    server = xllamacpp.Server(params)
    _running.append(server)
    return Engine(server.listening_address, key, ", ".join(cards) or PROCESSOR)
