"""Figures and names as the window writes them."""

import re
from collections.abc import Iterable

from PySide6.QtCore import QCoreApplication

from agent_core.config.models import short_name
from agent_core.errors import IN_TERMINAL
from agent_core.events import Event, ModelStarted, Usage
from agent_core.models.embedded.catalog import CATALOG


def tier_name(tier: str) -> str:
    return {
        "cheap": QCoreApplication.translate("formats", "Fast"),
        "strong": QCoreApplication.translate("formats", "Standard"),
        "extra_strong": QCoreApplication.translate("formats", "Best"),
    }.get(tier, tier)


def model_name(model: str) -> str:
    return CATALOG[model].title if model in CATALOG else short_name(model)


def plain(message: str) -> str:
    """A message of the core, without its advice for the command line or its code marks."""
    return re.sub(r"`([^`\n]+)`", r"“\1”", message.partition(IN_TERMINAL)[0])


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


def spending(usage: Usage, events: Iterable[Event]) -> str:
    """A missing price is not mentioned if no call among `events` left this computer."""
    if not (tokens := usage.input_tokens + usage.output_tokens):
        return ""
    text = QCoreApplication.translate("formats", "{0:,} tokens").format(tokens)
    if usage.cost_usd is None and not any(type(e) is ModelStarted and e.host for e in events):
        return text
    return f"{text} · {money(usage.cost_usd)}"
