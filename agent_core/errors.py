"""Failures that a person, or a model, can act on."""

import errno
from typing import Any, Literal

ErrorCode = Literal[
    "error",  # nothing depends on the cause
    "unexpected",
    "usage",
    "notice",  # news for the window's banner
    # A run
    "busy", "daily_cap", "declined", "interrupted", "no_chat", "over_budget", "prepare_again",
    # A tool call
    "doubted", "invalid_call", "mcp_tool", "missing", "partial", "python", "refused", "repeat",
    "stale",
    # A model
    "bad_key", "bad_request", "content_filter", "cut_off", "empty", "no_key", "no_model",
    "no_quota", "overflow", "overloaded", "rate_limited", "silent", "stale_thinking",
    # Reading a file
    "blank", "damaged", "password", "too_large", "unreadable", "unsupported",
    # The network
    "broken", "certificate", "download_failed", "download_refused", "gone", "http_status",
    "journal", "network_settings", "not_archived", "proxy", "redirects", "search_failed",
    "special_address", "throttled", "timeout", "unreachable",
    # Helper processes
    "helper_died", "mcp", "mcp_expired", "mcp_lost", "no_sandbox", "stalled", "unisolated",
    # The profile
    "changed", "incomplete", "newer_version", "no_keyring", "settings_file", "storage",
]  # fmt: skip
"""Codes are stored in the log and given out by the API, so none is ever renamed."""


class KnownError(Exception):
    """A failure whose message names the cause and the remedy.

    `code` and `details` are for programs. All three survive the trip from a helper process.
    """

    def __init__(self, message: str, code: ErrorCode = "error", **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.details = details


class DeskhandError(KnownError):
    """One that the work can go on after. From a tool, it becomes an error result."""


class StorageError(KnownError):
    """A run's log can't be written. Nothing inside the run handles this, and so it ends."""


def code_of(error: BaseException) -> ErrorCode:
    return error.code if isinstance(error, KnownError) else "unexpected"


def in_terminal(advice: str) -> str:
    """A closing sentence for the command line, which the window leaves out."""
    return f"{IN_TERMINAL}{advice}."


def explain(error: BaseException) -> str:
    """Put any exception into a sentence."""
    if isinstance(error, KnownError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        subject = f"{error.filename}: " if error.filename else ""
        remedy = _OS_REMEDIES.get(error.errno or 0, "")
        return f"{subject}{error.strerror}. {remedy}".strip()
    return f"Unexpected {type(error).__name__}: {error}"


IN_TERMINAL = " In a terminal, "
_OS_REMEDIES = {
    errno.ENOSPC: "Free some disk space and try again.",
    errno.EACCES: "Check its permissions, and that no other program has it locked.",
    errno.ENOENT: "Check the name, and that it has not been moved.",
}
