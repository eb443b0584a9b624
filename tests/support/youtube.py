"""YouTube, as far as youtube-transcript-api and yt-dlp use it."""

import io
import json
import re
from functools import cache
from xml.sax.saxutils import escape

from tests.support.internet import send_json

VIDEO = "harbour_001"
ADDRESS = f"https://www.youtube.com/watch?v={VIDEO}"
COLOURS = ((255, 0, 0), (0, 255, 0), (0, 0, 255))
"""What the film shows in each of its seconds."""

UNPLAYABLE = {
    "blocked": {"status": "LOGIN_REQUIRED", "reason": "Sign in to confirm you’re not a bot"},
    "age": {
        "status": "LOGIN_REQUIRED",
        "reason": "This video may be inappropriate for some users.",
    },
    "gone": {"status": "ERROR", "reason": "This video is unavailable"},
}


class Youtube:
    hosts = ("www.youtube.com", "media.googlevideo.com")

    def __init__(self, tracks=None, problem=None):
        """`tracks` maps a language, with `asr:` before it if it is automatic, to timed lines."""
        self.tracks = tracks or {}
        self.problem = problem

    def handle(self, request):
        path = request.visit.path
        if path == "/watch":
            page = '<html><script>ytcfg.set({"INNERTUBE_API_KEY": "public-key"});</script></html>'
            return request.reply(200, page, content_type="text/html")
        if path == "/youtubei/v1/player":
            return send_json(request, self._player(json.loads(request.body)["videoId"]))
        if path == "/api/timedtext":
            lines = "".join(
                f'<text start="{start}" dur="4">{escape(escape(text))}</text>'
                for start, text in self.tracks[request.visit.query["track"]]
            )
            return request.reply(200, f"<transcript>{lines}</transcript>", content_type="text/xml")
        if path == "/videoplayback":
            first, last = map(int, re.findall(r"\d+", request.headers["Range"]))
            part = film()[first : last + 1]
            given = {"Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(film())}"}
            return request.reply(206, part, given, "video/mp4")
        return send_json(request, {"contents": {}})

    def _player(self, video):
        if problem := self.problem or (video != VIDEO and "gone"):
            return {"playabilityStatus": UNPLAYABLE[problem]}
        tracks = [
            {
                "baseUrl": f"https://www.youtube.com/api/timedtext?track={track}",
                "name": {"runs": [{"text": track}]},
                "languageCode": track.removeprefix("asr:"),
                **({"kind": "asr"} if track.startswith("asr:") else {}),
            }
            for track in self.tracks
        ]
        stream = {
            "itag": 134,
            "url": "https://media.googlevideo.com/videoplayback?id=1",
            "mimeType": 'video/mp4; codecs="avc1.4d401e"',
            "width": 64,
            "height": 48,
            "contentLength": str(len(film())),
            "approxDurationMs": "3000",
            "quality": "medium",
        }
        captions = {"playerCaptionsTracklistRenderer": {"captionTracks": tracks}}
        return {
            "playabilityStatus": {"status": "OK"},
            "videoDetails": {"videoId": video, "title": "The harbour", "lengthSeconds": "3"},
            "streamingData": {"adaptiveFormats": [stream]},
            **({"captions": captions} if tracks else {}),
        }


@cache
def film():
    import av
    from PIL import Image

    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("mpeg4", rate=10, width=64, height=48)
        for number in range(10 * len(COLOURS)):
            picture = Image.new("RGB", (64, 48), COLOURS[number // 10])
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return file.getvalue()
