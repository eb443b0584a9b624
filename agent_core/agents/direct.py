"""The simplest agent, and the baseline for the others: one call, no tools."""

from pydantic import BaseModel, ConfigDict, ValidationError

from agent_core.agents.base import BaseAgent
from agent_core.agents.calls import SpokenAnswer, json_object
from agent_core.assets import prompt
from agent_core.errors import DeskhandError
from agent_core.events import Message
from agent_core.models.gateway import Reply
from agent_core.schemas import compact_schema, strict


class Verdict(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    is_solvable: bool
    unsolvable_reason: str | None = None
    final_answer: str | None = None


class DirectAgent(BaseAgent):
    """`is_solvable` comes out as the run's `unsolvable_reason` being None."""

    name = "direct"

    async def _prepare_context(self) -> list[Message]:
        """Earlier turns of another agent come without their calls, which need tools declared."""
        said = [
            {"role": "assistant", "content": one["content"]} if one.get("tool_calls") else one
            for one in self._history()
            if one["role"] != "tool" and one.get("content")
        ]
        system = f"{await self._instructions()}\n\n{prompt('direct')}"
        return [{"role": "system", "content": system}, *said]

    async def _execution_step(self) -> None:
        try:
            verdict = _read(await self._ask(schema=strict(compact_schema(Verdict))))
        except DeskhandError as error:
            if error.code not in ("declined", "empty"):
                raise
            verdict = Verdict(is_solvable=False, unsolvable_reason=str(error))
        answer, reason = (verdict.final_answer or "").strip(), None
        if not (verdict.is_solvable and answer):
            reason = (verdict.unsolvable_reason or "").strip() or "The model gave no answer."
        await self._action_phase(SpokenAnswer(answer=answer, unsolvable_reason=reason))


def _read(reply: Reply) -> Verdict:
    try:
        return Verdict.model_validate(json_object(reply.text))
    except ValidationError:
        if reply.truncated:
            return Verdict(is_solvable=False, unsolvable_reason="The reply hit the output limit.")
        if "is_solvable" in reply.text or reply.text.lstrip().startswith("{"):
            return Verdict(is_solvable=False, unsolvable_reason="The reply was malformed.")
        return Verdict(is_solvable=True, final_answer=reply.text)  # a server that ignores schemas
