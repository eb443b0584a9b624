"""The mechanical checks, as a run uses them."""

import logging

from agent_core.checks.answer import check_answer
from agent_core.errors import explain
from agent_core.events import Checked
from agent_core.tools.context import AgentContext
from agent_core.workers.threads import in_thread


class Checker:
    def __init__(self, context: AgentContext) -> None:
        self._context = context
        self._last: tuple[object, Checked] | None = None

    async def check(self, answer: str, drafted: str) -> Checked:
        """A fault in the checks must not cost the user the answer, nor pass for a clean result."""
        events = list(self._context.log.events)
        asked = (answer, drafted, self._context.iteration)
        if self._last is None or self._last[0] != asked:
            stored = self._context.services.library.stored
            try:
                checked = await in_thread(check_answer, answer, events, stored, drafted)
            except Exception as error:
                logging.getLogger(__name__).exception("The checks failed")
                warning = f"This answer could not be checked. {explain(error)}"
                checked = Checked(marked=answer, warnings=(warning,))
            self._last = asked, checked
        return self._last[1]

    async def record(self, answer: str, drafted: str) -> None:
        """Log what there is to say of the answer that the user gets."""
        checked = await self.check(answer, drafted)
        if checked.citations or checked.untraced or checked.coverage or checked.warnings:
            self._context.log.emit(checked)
