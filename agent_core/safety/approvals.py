"""Asking the user, and remembering what they allowed."""

import asyncio
from collections.abc import Iterable
from typing import Any

from agent_core.commands import Answer
from agent_core.config.settings import Grant, SettingsFile
from agent_core.errors import DeskhandError
from agent_core.events import ApprovalAnswered, ApprovalAsked, ApprovalKind, Extraction
from agent_core.safety.pauses import Pauses
from agent_core.storage.chats import new_id
from agent_core.storage.run_log import RunLog


class Approvals:
    """One run's questions to the user. Each is an event, and a future keyed by its id."""

    def __init__(
        self, log: RunLog, settings: SettingsFile, grants: Iterable[Grant], *, interactive: bool
    ) -> None:
        """`grants` are those of the settings and of this run."""
        self._log = log
        self._settings = settings
        self.interactive = interactive
        self._pending: dict[str, asyncio.Future[Answer]] = {}
        self._one_at_a_time = asyncio.Lock()
        self._refused: set[tuple[str, str]] = set()
        earlier = [e.grant for e in log.of_type(ApprovalAnswered) if e.grant and e.choice == "chat"]
        self.grants: set[Grant] = {*earlier, *grants}
        self.pauses = Pauses()

    async def require(
        self, kind: ApprovalKind, title: str, detail: str = "", grant: Grant | None = None
    ) -> None:
        """Return if `grant` is held or the user agrees. Otherwise raise, in words for the model."""
        async with self._one_at_a_time:
            if grant in self.grants:
                return
            if not self.interactive:
                raise DeskhandError(
                    f'Refused: "{title}" needs the user\'s approval, and nobody is there to ask. '
                    "Go on without it, or tell the user what to allow.",
                    "refused",
                )
            if (title, detail) not in self._refused:
                question = ApprovalAsked(
                    request=new_id(), kind=kind, title=title, detail=detail, grant=grant
                )
                answer = await self._ask(question)
                if answer.choice != "deny":
                    self._remember(grant, answer)
                    return
            self._refused.add((title, detail))
            raise DeskhandError(
                f'The user said no to "{title}". Do not try another way round; go on without it.',
                "refused",
            )

    async def ask_secret(self, title: str, detail: str = "") -> str | None:
        """A password, or None if the user declines or is not there. It is never stored."""
        if not self.interactive:
            return None
        async with self._one_at_a_time:
            question = ApprovalAsked(
                request=new_id(), kind="password", title=title, detail=detail, secret=True
            )
            answer = await self._ask(question)
        return answer.secret.get_secret_value() if answer.secret else None

    async def review(self, title: str, detail: str, extraction: Extraction) -> Extraction | None:
        """`extraction` as the user wants it to go on, or None if they decline."""
        about = {"title": title, "detail": detail, "extraction": extraction}
        async with self._one_at_a_time:
            answer = await self._ask(ApprovalAsked(request=new_id(), kind="extraction", **about))
        return None if answer.choice == "deny" else answer.extraction or extraction

    async def ask_form(self, title: str, detail: str, form: dict[str, Any]) -> Answer | None:
        """None if nobody is there."""
        if not self.interactive:
            return None
        async with self._one_at_a_time:
            about = {"title": title, "detail": detail, "form": form}
            return await self._ask(ApprovalAsked(request=new_id(), kind="form", **about))

    def answer(self, answer: Answer) -> None:
        """An answer to a question that is not ours, or no longer open, is ignored."""
        future = self._pending.get(answer.request)
        if future and not future.done():
            future.set_result(answer)

    async def _ask(self, question: ApprovalAsked) -> Answer:
        future = self._pending[question.request] = asyncio.get_running_loop().create_future()
        try:
            with self.pauses.pause():
                self._log.emit(question)
                answer: Answer = await future
        finally:
            del self._pending[question.request]
        self._log.emit(
            ApprovalAnswered(request=question.request, choice=answer.choice, grant=question.grant)
        )
        return answer

    def _remember(self, grant: Grant | None, answer: Answer) -> None:
        if grant is None or answer.choice == "once":
            return
        self.grants.add(grant)
        if answer.choice == "always":
            self._settings.update(lambda now: {"grants": [*now.grants, grant]})
