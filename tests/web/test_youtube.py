import pytest
from PIL import Image

from agent_core.errors import DeskhandError
from agent_core.events import FileProduced, SourceShown
from agent_core.web.videos import seconds_in, video_id
from tests.support.turns import call, calls
from tests.support.youtube import ADDRESS, COLOURS, VIDEO, Youtube

LINES = [(0, "Welcome to"), (4.2, "the harbour."), (83.5, "Fish & chips cost 7.")]


@pytest.mark.parametrize(
    "text",
    [
        VIDEO,
        f"youtu.be/{VIDEO}?t=4",
        f"https://m.youtube.com/watch?list=x&v={VIDEO}#t",
        f"youtube.com/shorts/{VIDEO}",
    ],
)
def test_the_ways_to_name_a_video(text):
    assert video_id(text) == VIDEO


def test_what_is_no_video_or_no_time():
    for text in (f"https://youtube.com.other.example/watch?v={VIDEO}", "https://youtube.com/@name"):
        with pytest.raises(DeskhandError, match="not a YouTube video"):
            video_id(text)
    assert {seconds_in(text) for text in ("3683", "61:23", "1:01:23", "1h1m23s", "t=3683.0")} == {
        3683
    }
    for text in ("", "-1", "soon"):
        with pytest.raises(DeskhandError, match="not a time"):
            seconds_in(text)


async def test_a_transcript_has_times_and_is_fetched_once(desk, internet):
    internet.add(Youtube({"asr:en": [(0, "misheard")], "en-GB": LINES}))
    text = await desk.run("youtube_transcript", url=f"https://youtu.be/{VIDEO}")
    assert "[t=0] Welcome to the harbour.\n[t=83] Fish & chips cost 7." in text
    assert desk.events(SourceShown)[0].origin == ADDRESS
    visits = len(internet.visits)
    assert "match: 1" in await desk.run("youtube_transcript", url=VIDEO, find="chips")
    assert len(internet.visits) == visits


async def test_the_language_falls_back_to_the_one_spoken(desk, internet):
    internet.add(Youtube({"fr": [(0, "Bonjour")], "asr:de": [(0, "Guten Tag")]}))
    text = await desk.run("youtube_transcript", url=ADDRESS)
    for words in ("Guten Tag", "only in: fr, de", "speech recognition"):
        assert words in text
    assert "Bonjour" in await desk.run("youtube_transcript", url=ADDRESS, language="fr")


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (None, "no captions"),
        ("blocked", "blocking"),
        ("age", "age-restricted"),
        ("gone", "not exist"),
    ],
)
async def test_a_missing_transcript_says_why(desk, internet, problem, words):
    internet.add(Youtube(problem=problem))
    assert words in await desk.error("youtube_transcript", url=ADDRESS)


async def test_frames_share_one_download(desk, internet):
    internet.add(Youtube())
    await desk.tool(calls(*(call("youtube_frame_at", url=ADDRESS, time=t) for t in (0.9, "0:01"))))
    assert "at 0:02" in await desk.run("youtube_frame_at", url=ADDRESS, time="2.5")
    frames = sorted(event.path for event in desk.events(FileProduced))
    for frame, colour in zip(frames, COLOURS, strict=True):
        assert Image.open(frame).getpixel((30, 20)) == pytest.approx(colour, abs=20)
    assert "ends at 0:03" in await desk.error("youtube_frame_at", url=ADDRESS, time="1:00")
    assert len(internet.visits_to("media.googlevideo.com")) == 1


async def test_a_video_that_cannot_be_had_says_why(desk, internet):
    internet.add(Youtube(problem="gone"))
    assert "unavailable" in await desk.error("youtube_frame_at", url=ADDRESS, time="1")
