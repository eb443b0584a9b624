"""In the sandbox: which inputs the code opens, for the answer's line of coverage."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any


class OpenedFiles:
    """It hears of Python's own `open`. A native library that opens a file itself goes unseen."""

    def __init__(self, *folders: Path) -> None:
        self._prefixes = [f"{folder}{os.sep}" for folder in folders]
        self._names: set[str] = set()
        sys.addaudithook(self._hear)

    def take(self) -> list[str]:
        names, self._names = self._names, set()
        return sorted(names)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            with suppress(OSError, TypeError, ValueError):  # a descriptor, or no working folder
                path = os.path.abspath(os.fsdecode(arguments[0]))
                for prefix in self._prefixes:
                    if path.startswith(prefix):
                        self._names.add(path.removeprefix(prefix).replace(os.sep, "/"))
