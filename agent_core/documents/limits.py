"""How much Deskhand reads. Each limit is far above what people bring, and is checked early."""

import sys

from agent_core.errors import DeskhandError

FILE_BYTES = 2 * 2**30
RECORDING_BYTES = 16 * 2**30
TEXT_BYTES = 300 * 2**20
UNPACKED_BYTES = 2 * 2**30
MEMBERS = 50_000
NESTING = 5
PAGES = 20_000
PIXELS = 250_000_000
CELLS = 50_000_000
RECORDING_HOURS = 24
MEMORY_BYTES = 8 * 2**30
SNAPSHOT_BYTES = 200 * 2**20
# Honest XML and text shrink by up to a few hundred times, and a small file is harmless anyway.
EXPANSION = 500
EXPANSION_FLOOR = 100 * 2**20


def require_within(amount: float, limit: int, unit: str) -> None:
    if amount > limit:
        has, most = (
            (size_of(amount), size_of(limit))
            if unit == "bytes"
            else (f"{amount:,.0f} {unit}", f"{limit:,}")
        )
        raise DeskhandError(
            f"it holds {has}, and the limit is {most}. Split it into smaller files", "too_large"
        )


def require_modest_expansion(unpacked: int, packed: int) -> None:
    limit = min(max(packed * EXPANSION, EXPANSION_FLOOR), UNPACKED_BYTES)
    if unpacked > limit:
        raise DeskhandError(
            f"it unpacks to more than {size_of(limit)}, the limit for a file of "
            f"{size_of(packed)}. Unpack it yourself and attach the parts that you need",
            "too_large",
        )


def size_of(count: float) -> str:
    for unit, size in (("GB", 2**30), ("MB", 2**20), ("KB", 2**10)):
        if count >= size:
            return f"{count / size:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{count:.0f} bytes"


def cap_memory() -> None:
    """For a helper process. Only Linux enforces this; elsewhere the other limits stand alone."""
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, hard))
