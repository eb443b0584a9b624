"""Figures as the window writes them."""

from PySide6.QtCore import QCoreApplication

from agent_core.events import Usage


def duration(seconds: float) -> str:
    if seconds < 1:
        return QCoreApplication.translate("formats", "{0:.0f} ms").format(seconds * 1000)
    if seconds < 60:
        number = f"{seconds:.1f}" if seconds < 10 else f"{seconds:.0f}"
        return QCoreApplication.translate("formats", "{0} s").format(number)
    return QCoreApplication.translate("formats", "{0} min {1} s").format(*divmod(int(seconds), 60))


def file_size(size: int) -> str:
    if size == 1:
        return QCoreApplication.translate("formats", "1 byte")
    if size < 1000:
        return QCoreApplication.translate("formats", "{0} bytes").format(size)
    if size < 999_500:
        return QCoreApplication.translate("formats", "{0:.0f} kB").format(size / 1e3)
    return QCoreApplication.translate("formats", "{0:,.1f} MB").format(size / 1e6)


def money(cost: float | None) -> str:
    if cost is None:
        return QCoreApplication.translate("formats", "price unknown")
    if cost == 0:
        return QCoreApplication.translate("formats", "free")
    if cost < 0.0001:
        return f"${cost:.6f}"
    return f"${cost:.4f}" if cost < 0.01 else f"${cost:.3f}" if cost < 1 else f"${cost:,.2f}"


def spending(usage: Usage) -> str:
    tokens = usage.input_tokens + usage.output_tokens
    text = QCoreApplication.translate("formats", "{0:,} tokens · {1}")
    return text.format(tokens, money(usage.cost_usd)) if tokens else ""
