"""In a helper process: the parts of checks that load heavy libraries, or may block."""

import secrets
from importlib import import_module
from pathlib import Path

from agent_core.errors import DeskhandError

_WEB_HELPERS = ("helper", "blocking_helper", "page_helper")


def try_keyring(folder: str) -> str:
    import keyring

    from agent_core.config.keys import KeyStore
    from agent_core.config.profile import Profile
    from agent_core.config.settings import SettingsFile

    profile = Profile.under(Path(folder))
    profile.create()
    keys, name, key = KeyStore(SettingsFile(profile)), "doctor", secrets.token_hex(16)
    keys.save(name, key)
    try:
        if keys.find(name) != (key, "keyring"):
            raise DeskhandError("The keyring lost a test key. Check that it is unlocked.")
    finally:
        keys.delete(name)
    return str(keyring.get_keyring().name)


def try_heif() -> None:
    import pi_heif

    if not pi_heif.libheif_info()["decoders"]:
        raise DeskhandError("There is no decoder for HEIC photos.")


def find_speech(path: str) -> None:
    """All of transcription that needs no model."""
    import ctranslate2
    from faster_whisper import decode_audio, vad

    ctranslate2.get_supported_compute_types("cpu")
    if not vad.get_speech_timestamps(decode_audio(path)):
        raise DeskhandError("No speech was found in the sample. Install Deskhand again.")


def try_web(words: str) -> None:
    import ssl

    import certifi
    import lxml.html
    from ddgs.engines import ENGINES
    from yt_dlp import YoutubeDL
    from yt_dlp_ejs.yt import solver

    from agent_core.web.page_text import page_text

    for name in _WEB_HELPERS:
        import_module(f"agent_core.web.{name}")
    page = lxml.html.fromstring(f"<html><body><main><p>{words}</p></main></body></html>")
    videos = YoutubeDL({"quiet": True, "cachedir": False}, auto_init=False)
    parts = {
        "reader of pages": words in page_text(page, "https://example.com/").main,
        "list of certificates": ssl.create_default_context(cafile=certifi.where()).get_ca_certs(),
        "search client": ENGINES["text"],
        "YouTube client": videos.get_info_extractor("Youtube") and solver.core(),
    }
    if broken := [name for name, works in parts.items() if not works]:
        raise DeskhandError(f"The {' and the '.join(broken)} did not work.")
