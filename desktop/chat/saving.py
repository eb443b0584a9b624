"""Saving a turn: its answer as a document, or the draft that it checked with comments."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING

from desktop.file_dialogs import choose_where
from desktop.session import Session

if TYPE_CHECKING:
    from agent_core.runtime import Runtime
    from desktop.chat.turn import TurnView


def save_answer(session: Session, turn: "TurnView") -> None:
    from agent_core.safety.scratch import safe_name

    chat, run = session.chat_id or "", turn.run
    name = safe_name(f"{session.title or turn.tr('Answer')}.docx")
    kinds = turn.tr("Word document (*.docx);;PDF (*.pdf)")
    if target := choose_where(turn, "", name, kinds):
        _save(session, turn, target, lambda core: core.transfers.save_answer(chat, run, target))


def save_commented(session: Session, turn: "TurnView", draft: Path) -> None:
    from agent_core.transfer.commented import suffixes_for

    found, suffixes = turn.checks.findings, suffixes_for(draft)
    beside = draft.with_name(turn.tr("{0} (checked)").format(draft.stem) + suffixes[0])
    kinds = ";;".join(f"*{suffix}" for suffix in suffixes)
    if found and (copy := choose_where(turn, "", beside, kinds)):
        _save(session, turn, copy, lambda core: core.transfers.save_commented(draft, found, copy))


def _save(
    session: Session, turn: "TurnView", target: Path, write: Callable[["Runtime"], Awaitable[None]]
) -> None:
    status, saved = turn.status, turn.tr("Saved as {0}").format(target)
    status.say(turn.tr("Saving…"))
    session.bridge.call(write, status, lambda _: status.say(saved, "success"), status.failed)
