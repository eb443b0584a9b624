"""Exporting, backing up, restoring and importing, as the front ends call them."""

from pathlib import Path
from typing import Any

from agent_core.config.keys import KeyStore
from agent_core.config.profile import Profile
from agent_core.events import Findings
from agent_core.transfer.merge import Merged
from agent_core.workers.worker import OnProgress, call_once


class Transfers:
    def __init__(self, profile: Profile, keys: KeyStore) -> None:
        self._folders = [str(folder) for folder in profile.folders]
        self._keys = keys

    async def back_up(self, target: Path, on_progress: OnProgress | None = None) -> int:
        """Returns the number of chats."""
        return int(await self._run("back_up", target, on_progress))

    async def restore(self, source: Path, on_progress: OnProgress | None = None) -> Merged:
        return Merged(**await self._run("restore", source, on_progress))

    async def import_chats(self, source: Path, on_progress: OnProgress | None = None) -> Merged:
        return Merged(**await self._run("import", source, on_progress))

    async def export(self, chat: str, form: str, target: Path) -> None:
        given = {"folders": self._folders, "chat": chat, "form": form, "path": str(target)}
        await call_once("agent_core.transfer.export", "write_export", None, **given)

    async def save_commented(self, draft: Path, findings: Findings, target: Path) -> None:
        await call_once(
            "agent_core.transfer.commented",
            "write_copy",
            draft=str(draft),
            findings=findings.model_dump(mode="json"),
            target=str(target),
        )

    async def save_answer(self, chat: str, run: str, target: Path) -> None:
        """As a docx or a PDF, by the suffix."""
        given = {"folders": self._folders, "chat": chat, "run": run, "path": str(target)}
        await call_once("agent_core.transfer.answer", "write_answer", None, **given)

    async def _run(self, job: str, path: Path, on_progress: OnProgress | None) -> Any:
        return await call_once(
            "agent_core.transfer.helper",
            "run",
            on_progress,
            job=job,
            folders=self._folders,
            path=str(path.absolute()),
            secrets=self._keys.secrets,
        )
