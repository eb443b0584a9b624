"""Saving a checked draft with its findings."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog

from desktop.bridge import Bridge

if TYPE_CHECKING:
    from desktop.chat.turn import TurnView


def save_commented(turn: "TurnView", draft: Path, bridge: Bridge) -> None:
    from agent_core.transfer.commented import suffixes_for

    if not (findings := turn.checks.findings):
        return
    suffixes = suffixes_for(draft)
    proposed = draft.with_name(turn.tr("{0} (checked)").format(draft.stem) + suffixes[0])
    kinds = ";;".join(f"*{suffix}" for suffix in suffixes)
    if chosen := QFileDialog.getSaveFileName(turn, "", str(proposed), kinds)[0]:
        bridge.call(
            lambda runtime: runtime.transfers.save_commented(draft, findings, Path(chosen)),
            turn,
            lambda _: turn.status.say(turn.tr("Saved as {0}").format(chosen), "success"),
            turn.status.failed,
        )
