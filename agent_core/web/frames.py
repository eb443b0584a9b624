"""Frames of a YouTube video. yt-dlp downloads it once, through our own HTTP client."""

import asyncio
import io
import re
import shutil
from pathlib import Path
from typing import Any

from agent_core.errors import DeskhandError
from agent_core.web.body import MB
from agent_core.web.client import Client
from agent_core.web.videos import clock, watch_address
from agent_core.workers.child import report

VIDEO_BYTES = 500 * MB
JAVASCRIPT_RUNTIMES = ("deno", "node", "bun")

_FITS = f"[filesize<?{VIDEO_BYTES}][filesize_approx<?{VIDEO_BYTES}]"
# Only those that yt-dlp has built in, so that no other program gets to connect.
_PROTOCOLS = ("https?", "http_dash_segments", "m3u8_native")
_OPTIONS = {
    "format": "/".join(f"bv*{_FITS}[protocol~='^{one}$']" for one in _PROTOCOLS),
    "format_sort": ["res:720", "vcodec:h264"],
    "external_downloader": "native",
    "allowed_extractors": ["youtube"],
    "noplaylist": True,
    "http_chunk_size": 10 * MB,
    "fixup": "never",
    "cachedir": False,
    "quiet": True,
    "no_warnings": True,
    "noprogress": True,
    "color": "never",
    "retries": 2,
    "extractor_retries": 1,
}


def video_file(permit: dict[str, Any], video: str, folder: Path) -> Path:
    from filelock import FileLock

    # In hex, because ids differ by case alone where file names may not.
    target = folder / f"{video.encode().hex()}.video"
    with FileLock(target.with_suffix(".lock")):  # frames asked for together share one download
        if not target.exists():
            _download(permit, video, target)
    return target


def save_frame(video: Path, seconds: float, target: Path) -> None:
    """The frame that is on screen at `seconds`."""
    import av

    try:
        with av.open(str(video)) as container:
            stream = container.streams.video[0]
            length = (container.duration or 0) / av.time_base
            if length and seconds > length:
                raise DeskhandError(f"The video ends at {clock(length)}. Ask for an earlier time.")
            begins = (container.start_time or 0) / av.time_base
            container.seek(int((begins + seconds) * av.time_base))
            shown = None
            for frame in container.decode(stream):
                if shown is not None and frame.time - begins > seconds + 0.001:
                    break
                shown = frame
    except (av.FFmpegError, IndexError):
        shown = None
    if shown is None:
        video.unlink()
        raise DeskhandError("The video arrived damaged. Try once more, or use youtube_transcript.")
    shown.to_image().save(target, quality=92)


def _download(permit: dict[str, Any], video: str, target: Path) -> None:
    from yt_dlp.utils import YoutubeDLError

    runtimes: dict[str, Any] = {name: {} for name in JAVASCRIPT_RUNTIMES if shutil.which(name)}
    failures: list[DeskhandError] = []
    options = {
        **_OPTIONS,
        "outtmpl": str(target).replace("%", "%%"),
        "js_runtimes": runtimes,
        "progress_hooks": [_progressed],
    }
    try:
        with _downloader(permit, options, failures) as downloader:
            found = downloader.extract_info(watch_address(video), download=False)
            if found.get("is_live"):
                raise DeskhandError("That is a live stream, which has no fixed frames.")
            downloader.process_ie_result(found, download=True)
    except YoutubeDLError as error:
        if failures:
            raise failures[-1] from error
        cause = re.sub(r"^ERROR: (\[\w+\] [\w-]+: )?", "", str(error)).split(". ")[0][:200]
        remedy = "Try youtube_transcript."
        if "format" in cause.lower():
            cause = f"it has no version under {VIDEO_BYTES // MB} MB that can be had from here"
            remedy += "" if runtimes else " Installing Deno or Node.js may make more available."
        raise DeskhandError(f"YouTube did not give the video ({cause}). {remedy}") from error


def _downloader(
    permit: dict[str, Any], options: dict[str, Any], failures: list[DeskhandError]
) -> Any:
    """Every request of yt-dlp's goes through `urlopen`, and so under our rules."""
    from yt_dlp import YoutubeDL
    from yt_dlp.networking import Request, Response
    from yt_dlp.networking.exceptions import HTTPError, TransportError

    class Downloader(YoutubeDL):  # type: ignore[misc]
        def urlopen(self, request: Any) -> Any:
            request = Request(request) if isinstance(request, str) else request
            sending = Client(permit, self.cookiejar).request(
                request.url,
                method=request.method,
                headers={**self.params["http_headers"], **request.headers},
                content=request.data,
                large=True,
            )
            try:
                reply = asyncio.run(sending)
            except DeskhandError as error:
                failures.append(error)
                raise TransportError(str(error)) from error
            failures.clear()
            headers = {k: v for k, v in reply.headers.items() if k != "content-encoding"}
            headers["content-length"] = str(len(reply.body))
            response = Response(io.BytesIO(reply.body), reply.address, headers, reply.status)
            if reply.status >= 400:
                raise HTTPError(response)
            return response

    return Downloader(options)


def _progressed(status: dict[str, Any]) -> None:
    done, total = status.get("downloaded_bytes", 0), status.get("total_bytes")
    if done > VIDEO_BYTES:
        raise DeskhandError(f"The video is over {VIDEO_BYTES // MB} MB. Try youtube_transcript.")
    report(label="Downloading the video", fraction=done / total if total else None)
