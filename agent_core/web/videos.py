"""How people and models name a YouTube video, and a moment in it."""

import re
from urllib.parse import parse_qs, urlsplit

from agent_core.errors import DeskhandError
from agent_core.safety.addresses import clean_address

_ID = re.compile(r"[\w-]{11}", re.ASCII)
_HOSTS = re.compile(r"((www|m|music)\.)?youtube(-nocookie)?\.com|youtu\.be")


def video_in(address: str) -> str | None:
    """The id in a clean address, if that is a video's."""
    parts = urlsplit(address)
    if not _HOSTS.fullmatch(parts.hostname or ""):
        return None
    lead = "" if parts.hostname == "youtu.be" else "/(?:shorts|embed|live|v)"
    in_path = re.fullmatch(f"{lead}/([^/]+)/?", parts.path)
    found = in_path[1] if in_path else parse_qs(parts.query).get("v", [""])[0]
    return found if _ID.fullmatch(found) else None


def video_id(text: str) -> str:
    if video := text.strip() if _ID.fullmatch(text.strip()) else video_in(clean_address(text)):
        return video
    raise DeskhandError(
        "That is not a YouTube video. Give an address such as https://www.youtube.com/watch?v=ID, "
        "or use fetch_url for other sites."
    )


def watch_address(video: str) -> str:
    return f"https://www.youtube.com/watch?v={video}"


def seconds_in(text: str) -> float:
    """From 83, 1:23, 0:01:23, 1m23s or t=83."""
    text = text.strip().lower().removeprefix("t=")
    number = r"(\d+(?:\.\d+)?)"
    found = re.fullmatch(rf"(?:(?:(\d+):)?(\d+):)?{number}", text) or re.fullmatch(
        rf"(?=\d)(?:(\d+) ?h ?)?(?:(\d+) ?m ?)?(?:{number} ?s)?", text
    )
    if not found:
        raise DeskhandError(f"{text[:40]} is not a time. Give seconds, such as 83, or 1:23.")
    return sum(
        float(part or 0) * unit for part, unit in zip(found.groups(), (3600, 60, 1), strict=True)
    )


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
