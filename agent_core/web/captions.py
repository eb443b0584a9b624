"""A YouTube video's captions, through youtube-transcript-api and our own HTTP client."""

import asyncio
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from agent_core.documents.blocks import Block, Facts
from agent_core.errors import DeskhandError
from agent_core.web.client import Client
from agent_core.web.stored import store_document
from agent_core.web.videos import clock

BLOCK_SECONDS = 10

_ELSEWHERE = "Look for a transcript or a description with web_search."
_BLOCKED = (
    f"YouTube is blocking this computer for now; the video may well have captions. {_ELSEWHERE}"
)
_CAUSES = {
    "TranscriptsDisabled": f"The video has no captions. Try youtube_frame_at. {_ELSEWHERE}",
    "VideoUnavailable": "The video does not exist, or was removed. Check its address.",
    "VideoUnplayable": f"The video is private, or can't be played from here. {_ELSEWHERE}",
    "AgeRestricted": f"The video is age-restricted and needs a login. {_ELSEWHERE}",
    "PoTokenRequired": f"YouTube gives these captions only to a browser. {_ELSEWHERE}",
    "RequestBlocked": _BLOCKED,
    "IpBlocked": _BLOCKED,
}


def store_transcript(client: Client, video: str, language: str, folder: Path) -> str:
    from xml.etree.ElementTree import ParseError

    from youtube_transcript_api import CouldNotRetrieveTranscript, YouTubeTranscriptApi

    try:
        tracks = list(YouTubeTranscriptApi(http_client=_session(client)).list(video))
        if not tracks:
            raise DeskhandError(_CAUSES["TranscriptsDisabled"])
        spoken = {_base(track.language_code) for track in tracks if track.is_generated}
        track = min(tracks, key=lambda track: _rank(track, language, spoken))
        snippets = list(track.fetch())
    except (CouldNotRetrieveTranscript, ParseError, ValueError, KeyError) as error:
        kind = type(error).__name__
        unknown = f"YouTube did not give the captions ({kind}). {_ELSEWHERE}"
        raise DeskhandError(_CAUSES.get(kind, unknown)) from error
    if not snippets:
        raise DeskhandError(_CAUSES["TranscriptsDisabled"])
    length = clock(snippets[-1].start + snippets[-1].duration)
    facts = Facts(kind="transcript", summary=f"captions in {track.language}, to {length}")
    if _base(track.language_code) != _base(language):
        others = ", ".join(dict.fromkeys(track.language_code for track in tracks))
        facts.notices.append(f"There are no captions in the language asked for, only in: {others}.")
    if track.is_generated:
        facts.notices.append("These captions come from speech recognition, and may mishear.")
    return store_document(folder, list(_blocks(snippets)), facts)


def _rank(track: Any, language: str, spoken: set[str]) -> tuple[bool, ...]:
    """The language asked for, else the one spoken, else English; written before recognised."""
    code = track.language_code.lower()
    wanted = _base(code) == _base(language)
    return (
        not wanted,
        _base(code) not in spoken,
        _base(code) != "en",
        track.is_generated,
        code != language.lower(),
    )


def _base(code: str) -> str:
    return code.lower().replace("_", "-").partition("-")[0]


def _blocks(snippets: Iterable[Any]) -> Iterator[Block]:
    """Captions break in mid-sentence, so a few are joined, and a quote can run across them."""
    start, words = 0.0, list[str]()
    for snippet in snippets:
        if words and snippet.start - start >= BLOCK_SECONDS:
            yield Block(f"t={int(start)}", " ".join(words))
            words = []
        start = start if words else snippet.start
        words += snippet.text.split()
    if words:
        yield Block(f"t={int(start)}", " ".join(words))


def _session(client: Client) -> Any:
    import requests

    class Adapter(requests.adapters.BaseAdapter):  # type: ignore[misc]
        def send(self, request: Any, *_: Any, **__: Any) -> requests.Response:
            sending = client.request(
                request.url, method=request.method, headers=request.headers, content=request.body
            )
            reply = asyncio.run(sending)
            response = requests.Response()
            response.status_code, response.url = reply.status, reply.address
            response._content, response.encoding = reply.body, "utf-8"
            return response

        def close(self) -> None:
            pass

    session = requests.Session()
    session.trust_env = False
    for scheme in ("http://", "https://"):
        session.mount(scheme, Adapter())
    return session
