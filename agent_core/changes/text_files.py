"""Rewriting a text file in the form in which it was saved."""

import codecs
import re
from dataclasses import dataclass
from typing import Self

from agent_core.config.keys import REDACTED
from agent_core.documents.decoding import decode, is_text
from agent_core.errors import DeskhandError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_LINE_END = r"(?:\r\n|\n|\r(?!\n))"


@dataclass(frozen=True)
class TextFile:
    name: str
    text: str = ""
    """With its line ends as they are. Stray bytes in UTF-8 are carried along as surrogates."""
    codec: str = "utf-8"
    mark: bytes = b""

    @classmethod
    def of(cls, name: str, content: bytes | None) -> Self:
        if not content:
            return cls(name)
        if not is_text(content[:8192]):
            raise DeskhandError(f"{name} is not a text file. Make a new version with run_python.")
        mark = next((mark for mark in _MARKS if content.startswith(mark)), b"")
        codec = _MARKS.get(mark) or decode(content).encoding
        errors = "surrogateescape" if codec == "utf-8" else "replace"
        return cls(name, content[len(mark) :].decode(codec, errors), codec, mark)

    def with_its_line_ends(self, text: str) -> str:
        ends = re.findall(_LINE_END, self.text)
        return re.sub(_LINE_END, max(("\n", "\r\n", "\r"), key=ends.count), text) if ends else text

    def replaced(self, old: str, new: str, *, everywhere: bool) -> str:
        """Line ends don't matter in finding `old`, and those around it stay as they are."""
        pattern = re.compile(_LINE_END.join(map(re.escape, re.split(_LINE_END, old))))
        replacement = self.with_its_line_ends(new)
        text, count = pattern.subn(lambda _: replacement, self.text)
        if not count and REDACTED in old:
            raise self._hidden_key()
        if not count:
            raise DeskhandError(
                f"{self.name} does not hold that text. Copy it exactly as the file has it, without "
                "the [line=…] marks; a table's cells are parted by its own separator, not by |."
            )
        if count > 1 and not everywhere:
            raise DeskhandError(
                f"{self.name} holds that text {count:,} times. Add the text around the one you "
                "mean, or set replace_all."
            )
        return text

    def encoded(self, text: str) -> bytes:
        """Refuses to save the mark that the model is shown in place of a key."""
        if REDACTED in text:
            added = set(text.splitlines()).difference(self.text.splitlines())
            if any(REDACTED in line for line in added):
                raise self._hidden_key()
        errors = "surrogateescape" if self.codec == "utf-8" else "strict"
        try:
            return self.mark + text.encode(self.codec, errors)
        except UnicodeEncodeError as error:
            raise DeskhandError(
                f"{self.name} is saved as {self.codec}, which can't hold "
                f"{text[error.start]!r}. Leave that character out, or write a new file."
            ) from None

    def _hidden_key(self) -> DeskhandError:
        return DeskhandError(
            f"{self.name} was not written: {REDACTED} stands for a key that is hidden from you. "
            "Use edit_file on the text around it, or leave it out for the user to fill in."
        )
