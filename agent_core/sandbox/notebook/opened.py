"""In the sandbox: which inputs the code opens, for the answer's line of coverage."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

from agent_core.errors import DeskhandError


class OpenedFiles:
    """It audits Python's own `open`. A native library that opens a file itself goes unseen."""

    def __init__(self, *folders: Path) -> None:
        self._prefixes = [f"{folder}{os.sep}" for folder in folders]
        self._failures: dict[str, str | None] = {}
        sys.addaudithook(self._on_audit_event)

    def take(self) -> dict[str, str | None]:
        """Each name, with the cause if a reader failed on it."""
        failures, self._failures = self._failures, {}
        return dict(sorted(failures.items()))

    def watching(self, load: Callable[..., str]) -> Callable[..., str]:
        """So that a file is accounted for even where the code swallows its error."""

        @wraps(load)
        def watched(name: str | Path, *more: Any, **options: Any) -> str:
            try:
                return load(name, *more, **options)
            except DeskhandError as error:
                self._failures |= dict.fromkeys(self._names_of(name), str(error))
                raise

        return watched

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            with suppress(OSError, TypeError, ValueError):  # a descriptor, or no working folder
                for name in self._names_of(arguments[0]):
                    self._failures.setdefault(name, None)

    def _names_of(self, file: str | bytes | Path) -> list[str]:
        path = os.path.abspath(os.fsdecode(file))
        inside = (path.removeprefix(one) for one in self._prefixes if path.startswith(one))
        return [name.replace(os.sep, "/") for name in inside]
