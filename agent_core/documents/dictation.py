"""In a helper process: speech from the microphone as text. The sound is never written to disk."""

import base64

from agent_core.documents.readers.recording import RATE
from agent_core.documents.readers.whisper import whisper_model
from agent_core.errors import DeskhandError
from agent_core.workers.child import report


def transcribe(sound: str, layout: dict[str, int | str], model: str, models: str) -> str:
    """`sound` is raw samples in base64, and `layout` has their `rate`, `channels` and `type`."""
    import av
    import numpy as np

    channels, kind = int(layout["channels"]), np.dtype(str(layout["type"]))
    raw = base64.b64decode(sound)
    whole_frames = len(raw) // (kind.itemsize * channels) * channels
    if not whole_frames:
        return ""
    samples = np.frombuffer(raw, kind, whole_frames).reshape(-1, channels).mean(1, np.float32)
    samples -= samples.mean()
    samples /= 1 if kind.kind == "f" else 2 ** (8 * kind.itemsize - 1)
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = int(layout["rate"])
    resampler = av.AudioResampler(format="flt", layout="mono", rate=RATE)
    parts = [*resampler.resample(frame), *resampler.resample(None)]
    try:
        whisper = whisper_model(model, models)
    except DeskhandError as error:
        raise DeskhandError(f"Dictation failed: {str(error).rstrip('.')}.", error.code) from error
    report(label="Transcribing")
    utterances, _ = whisper.transcribe(
        np.concatenate([part.to_ndarray()[0] for part in parts]),
        vad_filter=True,
        condition_on_previous_text=False,
    )
    return "".join(utterance.text for utterance in utterances).strip()
