"""rapidocr's engines. The usual one ships with it, and those for other scripts are fetched."""

import os
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from agent_core import hub
from agent_core.errors import DeskhandError

LONGEST_SIDE = 2000
MIRROR_VARIABLE = "DESKHAND_OCR_MIRROR"
"""A server to ask in place of the one that rapidocr names, with the same paths."""
_SHORTEST_DETECTED = 256
_MODELS = {
    "Arabic": "arabic",
    "Cyrillic": "cyrillic",
    "Devanagari": "devanagari",
    "Greek": "el",
    "Korean": "korean",
    "Tamil": "ta",
    "Telugu": "te",
    "Thai": "th",
}


@cache
def engine(recogniser: Path | None = None) -> Any:
    from rapidocr import RapidOCR

    params = {
        "Global.log_level": "critical",
        "Global.max_side_len": LONGEST_SIDE,
        "Global.return_word_box": True,
        "Det.limit_side_len": _SHORTEST_DETECTED,
    }
    return RapidOCR(params=params | ({"Rec.model_path": str(recogniser)} if recogniser else {}))


def engine_for(script: str, models: str) -> Any:
    """Raises if there is no model for the script, or if it can't be fetched."""
    if script not in _MODELS or not models:
        raise DeskhandError("There is no OCR model for it.")
    url, sha256 = published(script)
    if mirror := os.environ.get(MIRROR_VARIABLE):
        url = mirror.rstrip("/") + urlsplit(url).path
    target = Path(models) / "ocr" / url.rpartition("/")[2]
    return engine(hub.download_url(url, f"the OCR model for {script}", target, sha256))


def published(script: str) -> tuple[str, str]:
    """The model's address and checksum, from the list that rapidocr ships."""
    import yaml

    listed = yaml.safe_load((files("rapidocr") / "default_models.yaml").read_text("utf-8"))
    model = listed["onnxruntime"]["PP-OCRv5"]["rec"][f"{_MODELS[script]}_PP-OCRv5_rec_mobile"]
    return model["model_dir"], model["SHA256"]
