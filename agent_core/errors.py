"""Failures that a person, or a model, can act on."""

import errno
from typing import Any


class DeskhandError(Exception):
    """A failure whose message names the cause and the remedy.

    `code` and `details` are for programs. All three survive the trip from a helper process.
    """

    def __init__(self, message: str, code: str = "error", **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.details = details


class StorageError(DeskhandError):
    """The log can't be written. This ends a run, where other errors become tool results."""


def explain(error: BaseException) -> str:
    """Put any exception into a sentence."""
    if isinstance(error, DeskhandError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        subject = f"{error.filename}: " if error.filename else ""
        remedy = _OS_REMEDIES.get(error.errno or 0, "")
        return f"{subject}{error.strerror}. {remedy}".strip()
    return f"Unexpected {type(error).__name__}: {error}"


_OS_REMEDIES = {
    errno.ENOSPC: "Free some disk space and try again.",
    errno.EACCES: "Check its permissions, and that no other program has it locked.",
    errno.ENOENT: "Check the name, and that it has not been moved.",
}
