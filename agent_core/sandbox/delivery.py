"""Taking in what the helper sends during a call. None of it is trusted."""

import base64
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from agent_core.config.atomic import replacing
from agent_core.sandbox.output import MOST_DELIVERED, MOST_FILES_DELIVERED


class Delivery:
    """Files arrive as bytes, so no link or pipe that the code made is ever opened out here.

    Anything outside the protocol or its limits raises ValueError or TypeError.
    """

    def __init__(self, place_for: Callable[[str], Path]) -> None:
        self.printed = ""
        """The output so far, for when the call never returns."""
        self.files: list[Path] = []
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
        **progress: object,
    ) -> None:
        """`progress` is what the readers say while they load a table, and is not shown."""
        if not all(isinstance(text, str) for text in (printed, name, piece)):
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
            self.files.append(self._open[0])
            self._open = None

    def close(self) -> None:
        """Discard a file that was cut off."""
        self._writing.__exit__(EOFError, EOFError(), None)
