"""Audio and video. Speech is transcribed on this computer, a block for each utterance."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_core.documents import limits
from agent_core.documents.blocks import Block, clock
from agent_core.documents.readers.whisper import whisper_model
from agent_core.documents.source import Source
from agent_core.errors import DeskhandError
from agent_core.workers.child import report

if TYPE_CHECKING:
    from PIL.Image import Image

RATE = 16_000
PART_SECONDS = 300
"""A recording is decoded a part at a time, so that memory does not grow with its length."""
_PAUSE_SEARCHED = 20
_PAUSE = RATE // 2


def read_recording(source: Source) -> Iterator[Block]:
    facts = source.facts
    with _opened(source.path) as container:
        seconds = (container.duration or 0) / 1e6
        limits.require_within(seconds / 3600, limits.RECORDING_HOURS, "hours")
        films = bool(_films(container))
        if not films and not container.streams.audio:
            raise DeskhandError("it holds neither sound nor video")
        if films:
            facts.left_out("What the video shows was not read. A single frame can be looked at")
        if not container.streams.audio:
            facts.notices.append("It has no sound.")
        elif source.options.effort == "full":
            seconds = max(seconds, (yield from _transcribe(source, container, seconds)))
        else:
            facts.left_out("It has not been transcribed yet", "t=0", deferred=True)
    facts.kind = "video" if films else "audio"
    facts.summary, facts.extent["t"] = f"{clock(seconds)} of {facts.kind}", seconds


def frame_at(path: Path, second: float) -> "Image":
    with _opened(path) as container:
        if not (films := _films(container)):
            raise DeskhandError("it has sound and no picture. Use transcribe_audio")
        length = (container.duration or 0) / 1e6
        if length and second > length:
            raise DeskhandError(f"it ends at second {length:.0f}")
        start = container.start_time or 0
        container.seek(start + int(second * 1e6))
        shown = None
        for frame in container.decode(films[0]):
            if shown is not None and (frame.time or 0) > start / 1e6 + second + 1e-3:
                break
            shown = frame
        if shown is None:
            raise DeskhandError("none of its frames can be decoded", "damaged")
        image: Image = shown.to_image().rotate(shown.rotation, expand=True)
        return image


def _opened(path: Path) -> Any:
    import av

    # A playlist in disguise could otherwise make FFmpeg fetch an address.
    options = {"protocol_whitelist": "file"}
    return av.open(f"file:{path}", options=options, metadata_errors="ignore")


def _films(container: Any) -> list[Any]:
    """An album's cover is a video stream too."""
    import av

    cover = av.stream.Disposition.attached_pic
    return [stream for stream in container.streams.video if not stream.disposition & cover]


def _transcribe(source: Source, container: Any, seconds: float) -> Generator[Block, None, float]:
    """Returns how many seconds there were."""
    facts, options = source.facts, source.options
    model = whisper_model(options.speech_model, options.models)
    language, start, heard = options.language, 0.0, False
    if language and language not in model.supported_languages:
        raise DeskhandError(f"{language} is no language code. Use one such as en, de or ja")
    for samples in _parts(source, container):
        report(label="Transcribing", fraction=min(start / max(seconds, 1), 1))
        utterances, found = model.transcribe(
            samples, language=language, vad_filter=True, condition_on_previous_text=False
        )
        for utterance in utterances:
            language, at = found.language, start + utterance.start
            label = f"Transcribing: {clock(at)} of {clock(seconds)}"
            report(label=label, fraction=min(at / max(seconds, 1), 1))
            if text := utterance.text.strip():
                heard = True
                yield Block(f"t={int(at)}", text, "speech")
        start += len(samples) / RATE
    if heard:
        facts.notices.append(
            f"Transcribed on this computer by Whisper ({options.speech_model}, language "
            f"{language}), which can mishear names and numbers."
        )
    else:
        yield Block("t=0", "No speech was found in it.", "note")
    if start < seconds * 0.9 - 2:
        facts.left_out(f"The sound ends at {clock(start)} of {clock(seconds)}", f"t={int(start)}")
    return start


def _parts(source: Source, container: Any) -> Iterator[Any]:
    """Each part ends at the quietest moment near its end, so that no word is cut in two."""
    import numpy as np

    pieces, held = [], 0
    for piece in _samples(source, container):
        pieces.append(piece)
        held += len(piece)
        if held >= PART_SECONDS * RATE:
            samples = np.concatenate(pieces)
            searched = min(_PAUSE_SEARCHED * RATE, held // 2) // _PAUSE * _PAUSE
            loudness = np.abs(samples[-searched:]).reshape(-1, _PAUSE).sum(axis=1)
            cut = held - searched + int(loudness.argmin()) * _PAUSE + _PAUSE // 2
            yield samples[:cut]
            pieces, held = [samples[cut:]], held - cut
    if held:
        yield np.concatenate(pieces)


def _samples(source: Source, container: Any) -> Iterator[Any]:
    import av

    resampler: Any = None
    setup, damaged = None, 0
    for packet in container.demux(container.streams.audio[0]):
        try:
            frames = packet.decode()
        except av.error.InvalidDataError:
            damaged += 1
            continue
        for frame in frames:
            if setup != (setup := (frame.format.name, frame.layout.name, frame.sample_rate)):
                resampler = av.AudioResampler(format="flt", layout="mono", rate=RATE)
            frame.pts = None
            yield from (part.to_ndarray()[0] for part in resampler.resample(frame))
    if damaged > 1:
        source.facts.left_out("Some of the sound is damaged and was skipped, so times may be early")
