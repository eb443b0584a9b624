"""How much a server may send between one request and the next."""

from collections.abc import Callable

MOST_BYTES = 16 * 2**20
MOST_MESSAGES = 20_000


class Meter:
    def __init__(self, lost: Callable[[str], None]) -> None:
        self._lost = lost
        self._bytes = self._messages = 0

    def reset(self) -> None:
        self._bytes = self._messages = 0

    def count(self, size: int, messages: int = 1) -> bool:
        """Whether to go on reading."""
        self._bytes += size
        self._messages += messages
        if self._bytes < MOST_BYTES and self._messages < MOST_MESSAGES:
            return True
        self._lost(
            f"sent more than {MOST_BYTES // 2**20} MB or {MOST_MESSAGES:,} messages at once, and "
            "was stopped. Ask it for less."
        )
        return False
