import av
import numpy as np
import pytest
from faster_whisper import decode_audio
from pypdf import PdfWriter

from agent_core.config.models import Tiers
from agent_core.documents.readers.recording import PART_SECONDS, RATE
from agent_core.events import ApprovalAsked, FileAttached, ModelStarted, Notice, SourceShown
from tests.support.samples import pdf_of, picture_of, speech, video_of
from tests.support.turns import call, fail, say

SENT_PICTURE = "data:image/png;base64,"


@pytest.fixture
def sign(home):
    picture_of("Gate 4821").save(home / "sign.png")
    return home / "sign.png"


def look(path="~/sign.png", **more):
    return call("inspect_visual_content", path=path, question="Which gate?", **more)


@pytest.mark.parametrize("wire", ["openai", "anthropic", "gemini"])
async def test_an_attached_image_reaches_a_model_that_sees_and_stays_out_of_the_log(
    desk, provider, home, wire
):
    picture_of("").save(home / "blank.png")
    desk.use(wire, vision=True)
    provider.script(say("Blank."))
    assert (await desk.ask(files=[home / "blank.png"], review=False)).status == "completed"
    start_of_any_png = "iVBORw0KGgo"
    assert start_of_any_png in provider.seen()[0].text
    assert start_of_any_png not in "".join(event.model_dump_json() for event in desk.events())


async def test_with_no_vision_model_the_user_is_told_and_ocr_answers(desk, provider, sign):
    desk.use(vision=False)
    result = await desk.tool(look("sign.png"), files=[sign])
    assert "(OCR) Gate 4821" in desk.events(FileAttached)[0].text
    assert "answered by local OCR" in result.output
    assert "Gate 4821" in result.output
    assert any(n.for_user and "No vision model is set" in n.text for n in desk.events(Notice))
    assert not any(SENT_PICTURE in request.text for request in provider.requests)


async def test_the_chain_goes_past_a_failing_model_and_then_spares_it(desk, provider, home, sign):
    desk.tiers = Tiers(
        strong=provider.spec(model="openai/first", vision=True),
        cheap=provider.spec(model="openai/second", vision=True),
    )
    provider.script(
        purpose="vision",
        then=lambda seen: fail("bad_key") if seen.model == "first" else say("4821"),
    )
    first = await desk.tool(look(), read=[home])
    assert "answered by openai/second" in first.output
    assert "openai/first failed" in first.output
    assert "openai/first was passed over" in (await desk.tool(look(), read=[home])).output
    assert [seen.model for seen in provider.seen("vision")] == ["first", "second", "second"]
    shown = desk.events(SourceShown)[-1]
    seen = desk.runtime._services.library.stored(shown.document, shown.name, shown.origin)
    assert [block.via for _, block in seen.blocks()] == ["vision"]
    assert seen.original.read_bytes() == sign.read_bytes()


async def test_a_local_chat_shows_no_picture_to_a_hosted_model(desk, provider, home, sign):
    hosted = provider.spec(model="openai/hosted", vision=True, local=False)
    desk.tiers = Tiers(strong=provider.spec(vision=False, local=True), cheap=hosted)
    assert "local OCR" in (await desk.tool(look(), read=[home])).output
    assert "openai/hosted" not in {started.model for started in desk.events(ModelStarted)}


async def test_a_pdf_page_and_a_video_frame_can_be_looked_at(desk, home):
    desk.use(vision=False)
    pdf_of(home / "a.pdf", "One", "Gate 4821")
    video_of(home / "a.mp4", picture_of("Gate 1111"), picture_of("Gate 2222"))
    for turn, expected in (
        (look("~/a.pdf", page=2), "[page=2] (OCR) Gate 4821"),
        (look("~/a.mp4", second=3), "[t=3] (OCR) Gate 2222"),
        (look("~/a.pdf", page=9), "it has 2 pages"),
        (look("~/a.mp4", second=60), "it ends at second 4"),
    ):
        assert expected in (await desk.tool(turn, read=[home])).output


async def test_inspect_pdf_finds_a_querys_pages(desk, home):
    pages = [f"Filler about rent, number {n}" for n in range(30)]
    pages[6] = pages[21] = "The deposit is returned on termination."
    pdf_of(home / "lease.pdf", *pages)
    turn = call("inspect_pdf", path="~/lease.pdf", query="when are deposits returned?")
    output = (await desk.tool(turn, read=[home])).output
    assert "[page=22] The deposit" in output
    assert "on pages 7, 22" in output
    assert "Filler" not in output


async def test_a_long_scan_is_recognised_as_far_as_it_is_read(desk, home):
    def smudge(canvas):
        canvas.drawInlineImage(picture_of(""), 72, 500)

    pdf_of(home / "scan.pdf", *[smudge] * 10, picture_of("Total 4821"))
    turn = call("read_file", path="scan.pdf", place="page=11")
    assert "(OCR) Total 4821" in (await desk.tool(turn, files=[home / "scan.pdf"])).output
    assert "Page 11: not read yet" in desk.events(FileAttached)[0].text


async def test_a_password_is_asked_for_and_reaches_neither_model_nor_trace(desk, provider, home):
    writer = PdfWriter(clone_from=pdf_of(home / "pay.pdf", "Salary 8450"))
    writer.encrypt("open-sesame", algorithm="AES-128")
    writer.write(home / "pay.pdf")
    desk.replies = ["a-wrong-guess", "open-sesame"]
    result = await desk.tool(call("read_file", path="pay.pdf"), files=[home / "pay.pdf"])
    assert "8450" in result.output
    assert ["wrong" in asked.detail for asked in desk.events(ApprovalAsked)] == [False, True]
    assert not any("open-sesame" in request.text for request in provider.requests)
    kept = [path for path in (home / "profile").rglob("*") if path.is_file()]
    assert not any(b"open-sesame" in path.read_bytes() for path in kept)


@pytest.mark.timeout(600)
async def test_a_long_recording_is_transcribed_here_with_true_times(
    desk, provider, home, model_cache
):
    desk.runtime.settings.update(lambda _: {"speech_model": "tiny"})
    samples = np.zeros(15 * 60 * RATE, np.float32)
    said = {
        2: "Good morning, and welcome to the meeting.",
        PART_SECONDS - 2: "We need to buy a new computer this week.",
        890: "Thank you very much for your time today.",
    }
    for second, words in said.items():
        spoken = decode_audio(str(speech(home / "words.wav", words)))
        samples[second * RATE :][: len(spoken)] = spoken
    with av.open(str(home / "meeting.flac"), "w") as container:
        stream = container.add_stream("flac", rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode()])

    turn = call("transcribe_audio", path="meeting.flac")
    result = await desk.tool(turn, files=[home / "meeting.flac"])
    if "would not hand out" in result.output or "The download of" in result.output:
        pytest.skip(result.output)
    assert desk.events(FileAttached)[0].summary == "15:00 of audio"
    shown = desk.events(SourceShown)[-1]
    document = desk.runtime._services.library.stored(shown.document, "", "")
    for second, word in zip(said, ("morning", "computer", "thank"), strict=True):
        [block] = [block for _, block in document.blocks() if word in block.text.lower()]
        assert (abs(int(block.place[2:]) - second) <= 2, block.via) == (True, "speech")
    assert all(len(request.text) < 100_000 for request in provider.requests)  # words, no sound
