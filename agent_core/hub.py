"""Files from model hubs. These functions block, so they run in helper processes."""

import hashlib
import json
import os
import re
import shutil
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from agent_core.errors import DeskhandError
from agent_core.safety.addresses import host_of
from agent_core.safety.hops import failed_hop
from agent_core.safety.network import NetworkPolicy, proxy_name
from agent_core.workers.child import report, report_request

if TYPE_CHECKING:
    import httpx
    from numpy.typing import NDArray

ATTEMPTS = 4
REDIRECTS = 10
PROGRESS_BYTES = 4_000_000


def download(
    repo: str, name: str, folder: Path, sha256: str | None = None, token: str | None = None
) -> Path:
    """Fetch one file into `folder`, carrying on from an earlier attempt, and report progress.

    Raises `download_refused` if the hub says no and `download_failed` if it can't be reached.
    """
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    return download_url(
        f"{hub}/{repo}/resolve/main/{quote(name)}", repo, folder / name, sha256, token
    )


def download_url(
    url: str, what: str, target: Path, sha256: str | None = None, token: str | None = None
) -> Path:
    """As `download`, from any server. `what` names it in messages."""
    import httpx

    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(target.name + ".partial")
    for attempts_left in reversed(range(ATTEMPTS)):
        try:
            announced = _fetch(url, partial, what, token)
            break
        except httpx.HTTPError as error:
            if not attempts_left or isinstance(error, httpx.ConnectError):
                raise DeskhandError(
                    f"The download of {what} broke off ({error}). Check the connection and try "
                    "again; it carries on from where it stopped.",
                    "download_failed",
                ) from error
    if (expected := sha256 or announced) and _sha256(partial) != expected:
        partial.unlink()
        raise DeskhandError(
            f"{target.name} from {what} arrived damaged and was discarded. Try again.",
            "download_failed",
        )
    return partial.replace(target)


def require_space(folder: Path, needed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise DeskhandError(
            f"This needs {needed / 1e9:.1f} GB, and {folder} has {free / 1e9:.1f} GB free. "
            "Free some disk space and try again."
        )


def safetensors(path: Path) -> Iterator[tuple[str, "NDArray[Any]"]]:
    """Each tensor as float32, one at a time. The official reader can't give numpy bfloat16."""
    import numpy as np

    with path.open("rb") as file:
        (header_size,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(header_size))
        header.pop("__metadata__", None)
        for name, layout in header.items():
            start, end = layout["data_offsets"]
            file.seek(8 + header_size + start)
            stored = {"F32": "<f4", "F16": "<f2", "BF16": "<u2", "I64": "<i8"}[layout["dtype"]]
            values = np.frombuffer(file.read(end - start), stored).reshape(layout["shape"])
            if layout["dtype"] == "BF16":
                values = (values.astype(np.uint32) << 16).view(np.float32)
            yield name, values.astype(np.float32, copy=False)


class Weights:
    """Puts Transformers' tensors into CTranslate2's slots."""

    def __init__(self, path: Path) -> None:
        # Copied, because quantizing writes to them.
        self.tensors = {name.removeprefix("model."): v.copy() for name, v in safetensors(path)}

    def linear(self, slot: Any, *names: str) -> None:
        """Several are fused into one. The keys' projection has no bias."""
        import numpy as np

        weights = [self.tensors[f"{name}.weight"] for name in names]
        biases = [
            self.tensors.get(f"{name}.bias", np.zeros(len(weight), np.float32))
            for name, weight in zip(names, weights, strict=True)
        ]
        slot.weight, slot.bias = np.concatenate(weights), np.concatenate(biases)

    def norm(self, slot: Any, name: str) -> None:
        slot.gamma, slot.beta = self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]


def _fetch(url: str, partial: Path, repo: str, token: str | None) -> str | None:
    """Complete `partial`, and return the checksum that the hub announced, if it did."""
    import httpx

    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={have}-"} if have else {})}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    with _following(url, headers) as reply:
        if reply.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            partial.unlink()
            return _fetch(url, partial, repo, token)
        if reply.is_client_error:
            raise DeskhandError(
                f"{reply.url.host} would not hand out {repo} (HTTP {reply.status_code}).",
                "download_refused",
            )
        reply.raise_for_status()
        have = have if reply.status_code == httpx.codes.PARTIAL_CONTENT else 0
        total = have + int(reply.headers.get("Content-Length", 0))
        with partial.open("ab" if have else "wb") as file:
            reported = have
            for chunk in reply.iter_bytes():
                have += file.write(chunk)
                if total and have - reported > max(total / 500, PROGRESS_BYTES):
                    reported = have
                    label = f"Downloading {repo}: {have / 1e6:,.0f} of {total / 1e6:,.0f} MB"
                    report(label=label, fraction=have / total)
        return _announced_checksum(reply)


@contextmanager
def _following(url: str, headers: dict[str, str]) -> Iterator["httpx.Response"]:
    """Redirects are followed here, since each host may have a different way through the proxy."""
    import httpx

    policy = NetworkPolicy.current()
    history: list[httpx.Response] = []
    silence = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", 60))
    for _ in range(REDIRECTS):
        host, proxy = host_of(url), policy.proxy_for(url)
        address = url.partition("?")[0]  # the rest is a signature
        report_request(
            host=host, purpose="download", address=address, proxy=proxy and proxy_name(proxy)
        )
        route: dict[str, Any] = {"proxy": proxy, "verify": policy.ssl_context(), "trust_env": False}
        try:
            with httpx.stream("GET", url, headers=headers, timeout=silence, **route) as reply:
                if reply.next_request is None:
                    reply.history = history
                    yield reply
                    return
                history.append(reply)
                before, url = url, str(reply.next_request.url)
                if urlsplit(before)[:2] != urlsplit(url)[:2]:  # a token is for the hub alone
                    headers.pop("Authorization", None)
        except (httpx.ConnectError, httpx.ProxyError) as error:
            if (hop := failed_hop(error, host, proxy)) and hop.code != "unreachable":
                raise DeskhandError(str(hop), "download_failed") from error
            raise
    raise httpx.TooManyRedirects("too many redirects")


def _announced_checksum(reply: "httpx.Response") -> str | None:
    tags = (hop.headers.get("X-Linked-Etag", "").strip('"') for hop in (*reply.history, reply))
    return next((tag for tag in tags if re.fullmatch(r"[0-9a-f]{64}", tag)), None)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
