"""Reading the lines that the detector found, and noticing what the recogniser skipped."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from agent_core.documents.readers.geometry import RIGHT_TO_LEFT, Fragment
from agent_core.documents.readers.ocr_models import engine, engine_for
from agent_core.documents.readers.pdf_letters import in_reading_order
from agent_core.documents.readers.scripts import UNKNOWN, ink_of, script_of
from agent_core.errors import DeskhandError

if TYPE_CHECKING:
    from numpy.typing import NDArray

_LEAST_SCORE = 0.5
# In line heights.
_SKIPPED_WIDTH, _LETTER_REACH, _SHORTEST_LETTERS = 1.1, 0.35, 0.25
_SURE_WIDTH = 4


class LineReader:
    """One for each file, so that a model that can't be fetched is asked for once."""

    def __init__(self, models: str) -> None:
        self._models = models
        self._failures: dict[str, str] = {}
        self.download_failed = False

    def read(self, crops: "list[NDArray[Any]]") -> tuple[list[str], str]:
        """Each line's text, and a clause that says what could not be read, if anything."""
        texts, skipped = _read_with(engine(), crops)
        if not (inks := [ink for line in skipped for ink in line]):
            return texts, ""
        # A logo or a signature is skipped too, and one word is too little to tell by.
        enough = sum(ink.shape[1] / ink.shape[0] for ink in inks) > _SURE_WIDTH
        script = script_of(inks) if enough else UNKNOWN
        if other := self._engine_for(script):
            # On a page that is mostly in that script, look-alike letters were misread as well.
            mostly = sum(map(bool, skipped)) * 2 > len(crops)
            again = [n for n, line in enumerate(skipped) if line or mostly]
            read = _read_with(other, [crops[n] for n in again])
            for n, text, missed in zip(again, *read, strict=True):
                texts[n], skipped[n] = _logical(text), missed
            if not any(skipped):
                return texts, ""
        marked = [
            f"{text} [partly unread]" if text and line else text
            for text, line in zip(texts, skipped, strict=True)
        ]
        if script == UNKNOWN or other:
            return marked, "some of its text is illegible, or in a script that OCR does not know"
        return marked, f"its text in {script} script was not read. {self._failures[script]}"

    def _engine_for(self, script: str) -> Any:
        if script not in self._failures:
            try:
                return engine_for(script, self._models)
            except DeskhandError as error:
                self._failures[script] = str(error).split(". ")[0].rstrip(".")
                self.download_failed |= error.code in ("download_failed", "download_refused")
        return None


def _read_with(
    ocr: Any, crops: "list[NDArray[Any]]"
) -> "tuple[list[str], list[list[NDArray[Any]]]]":
    """The texts, and for each the ink of the stretches that gave no letters."""
    result = ocr.recognize_txt(crops)
    texts, skipped = [], []
    for crop, text, score, words in zip(
        crops, result.txts, result.scores, result.word_results, strict=True
    ):
        sure = score >= _LEAST_SCORE
        steps = [step for word in words.word_cols for step in word] if sure else []
        letters = [(step + 0.5) * crop.shape[1] / words.line_txt_len for step in steps]
        texts.append(" ".join(text.split()) if sure else "")
        skipped.append(list(_skipped(crop, letters)))
    return texts, skipped


def _skipped(crop: "NDArray[Any]", letters: list[float]) -> "Iterator[NDArray[Any]]":
    height, width = crop.shape[:2]
    reach = height * _LETTER_REACH
    for before, after in pairwise([-reach, *letters, width + reach]):
        start, end = round(before + reach), round(after - reach)
        if end - start > height * _SKIPPED_WIDTH:
            ink = ink_of(crop)[:, start:end]
            # Dot leaders and underlines are low, and so are most of their columns.
            if (ink.sum(axis=0) > height * 0.12).sum() > height * _SKIPPED_WIDTH * 0.4 and (
                ink.any(axis=1).sum() > height * _SHORTEST_LETTERS
            ):
                yield ink


def _logical(text: str) -> str:
    """The recogniser reads from the left, whatever the script."""
    if not RIGHT_TO_LEFT.search(text):
        return text
    words = [word[::-1] if RIGHT_TO_LEFT.search(word) else word for word in text.split()]
    ordered = in_reading_order([Fragment(0, 0, 0, 0, word) for word in words], True)
    return " ".join(word.text for word in ordered)
