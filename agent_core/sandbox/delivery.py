"""Taking in what the helper sends during a call. None of it is trusted."""

import base64
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

from agent_core.config.atomic import replacing
from agent_core.sandbox.output import MOST_DELIVERED, MOST_FILES_DELIVERED

MOST_WARNINGS, LONGEST_WARNING = 8, 600


class Delivered(NamedTuple):
    path: Path
    name: str
    """As the code gave it."""
    warnings: tuple[str, ...]
    original: str
    """The SHA-256 of the file that it is an edit of, if any."""


class Delivery:
    """Files arrive as bytes, so no link or pipe that the code made is ever opened out here.

    Anything outside the protocol or its limits raises ValueError or TypeError.
    """

    def __init__(self, place_for: Callable[[str], Path]) -> None:
        self.printed = ""
        """The output so far, for when the call never returns."""
        self.files: list[Delivered] = []
        self._place_for = place_for
        self._room = MOST_DELIVERED
        self._writing = ExitStack()
        self._open: tuple[Path, BinaryIO] | None = None

    def take(
        self,
        printed: str = "",
        name: str = "",
        piece: str = "",
        last: bool = False,
        warnings: Sequence[str] = (),
        original: str = "",
        **progress: object,
    ) -> None:
        """`progress` is what the readers say while they load a table, and is not shown."""
        if not all(isinstance(text, str) for text in (printed, name, piece, original, *warnings)):
            raise TypeError("not text")
        if not name:
            self.printed = printed or self.printed
            return
        content = base64.b64decode(piece, validate=True)
        self._room -= len(content)
        if self._room < 0 or len(self.files) >= MOST_FILES_DELIVERED:
            raise ValueError("too much")
        if self._open is None:
            path = self._place_for(name)
            draft = self._writing.enter_context(replacing(path))
            self._open = path, self._writing.enter_context(draft.open("wb"))
        self._open[1].write(content)
        if last:
            self._writing.close()
            said = (one[:LONGEST_WARNING].encode(errors="replace") for one in warnings)
            kept = tuple(one.decode() for one in said)[:MOST_WARNINGS]
            digest = bytes.fromhex(original[:64]).hex()
            self.files.append(Delivered(self._open[0], name, kept, digest))
            self._open = None

    def close(self) -> None:
        """Discard a file that was cut off."""
        self._writing.__exit__(EOFError, EOFError(), None)
