"""Checks that read the samples, in a profile of their own so that nothing comes from a cache."""

from contextlib import closing
from pathlib import Path

from agent_core.assets import asset
from agent_core.config.settings import SettingsFile
from agent_core.doctor.context import HELPER, CheckContext
from agent_core.documents.library import Library
from agent_core.documents.readers.whisper import SIZES, folder_of
from agent_core.errors import DeskhandError
from agent_core.workers.worker import call_once

SAMPLES = "doctor"
WORDS, SPOKEN = "Rent is due monthly", "morning"
PASSWORD = "doctor"
ARCHIVES, MEMBER = (".gz", ".zip"), "a.txt"


async def readers(context: CheckContext) -> str:
    read = await _read_all(context, "documents", WORDS)
    await call_once(HELPER, "try_heif")
    return f"Read a sample of each: {', '.join(sorted({file.suffix[1:] for file in read}))}."


async def ocr(context: CheckContext) -> str:
    await _read_all(context, "pictures", WORDS)
    return "Recognised the text of a photo and of a scanned PDF."


async def speech(context: CheckContext) -> str:
    name = context.settings.speech_model
    model = folder_of(name, context.profile.models)
    if name in SIZES and not model.exists():
        await call_once(HELPER, "find_speech", path=str(samples("recordings")[0]))
        return (
            "Decoded a recording and found the speech in it. Nothing was transcribed: Whisper "
            f"({name}) is downloaded when the first recording needs it."
        )
    SettingsFile(context.scratch_profile).update(lambda _: {"speech_model": str(model)})
    try:
        await _read_all(context, "recordings", SPOKEN)
    except DeskhandError as error:
        remedy = f" Delete {model}, and it is downloaded again." if name in SIZES else ""
        raise DeskhandError(f"{error}{remedy}") from error
    return f"Transcribed a recording with Whisper ({name})."


def samples(group: str) -> list[Path]:
    return sorted(asset(f"{SAMPLES}/{group}").iterdir())


async def _read_all(context: CheckContext, group: str, words: str) -> list[Path]:
    files, problems = samples(group), []
    with closing(Library(context.scratch_profile)) as library:
        for file in files:
            library.choose(file, password=PASSWORD, language="en")
            path = file / MEMBER if file.suffix in ARCHIVES else file
            try:
                document = await library.open(path, effort="full")
            except DeskhandError as error:
                problems.append(str(error))
                continue
            text = " ".join(block.text for _, block in document.blocks())
            if words.casefold() not in text.casefold():
                problems.append(f"The sample {file.name} was misread as “{text[:80]}”.")
    if problems:
        more = f" {len(problems) - 2} more failed." if problems[2:] else ""
        raise DeskhandError(" ".join(problems[:2]) + more)
    return files
