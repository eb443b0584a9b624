"""In a helper process that can be killed: the libraries that block."""

from pathlib import Path
from typing import Any

from agent_core.web import captions, frames, keyless
from agent_core.web.client import Client
from agent_core.web.engines import Found


def search(permit: dict[str, Any], query: str, count: int) -> Found:
    return keyless.search(Client(permit), query, count)


def transcript(permit: dict[str, Any], video: str, language: str, folder: str) -> str:
    return captions.store_transcript(Client(permit), video, language, Path(folder))


def frame(permit: dict[str, Any], video: str, seconds: float, folder: str, target: str) -> None:
    frames.save_frame(frames.video_file(permit, video, Path(folder)), seconds, Path(target))
