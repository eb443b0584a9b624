"""Figures as the window writes them."""

from agent_core.events import Usage


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds // 60:.0f} min {int(seconds % 60)} s"


def file_size(size: int) -> str:
    if size < 1000:
        return "1 byte" if size == 1 else f"{size} bytes"
    return f"{size / 1e3:.0f} kB" if size < 999_500 else f"{size / 1e6:,.1f} MB"


def money(cost: float | None) -> str:
    if cost is None:
        return "price unknown"
    if cost == 0:
        return "free"
    return f"${cost:.4f}" if cost < 0.01 else f"${cost:.3f}" if cost < 1 else f"${cost:,.2f}"


def spending(usage: Usage) -> str:
    tokens = usage.input_tokens + usage.output_tokens
    return f"{tokens:,} tokens · {money(usage.cost_usd)}" if tokens else ""
