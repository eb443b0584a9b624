"""Model calls beside the main work: reviews, summaries, titles, memories. They may all fail."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from agent_core.agents.calls import json_object
from agent_core.config.models import Tier
from agent_core.errors import DeskhandError
from agent_core.events import Notice
from agent_core.schemas import Schema, compact_schema, strict
from agent_core.tools.context import AgentContext

M = TypeVar("M", bound=BaseModel)


async def ask(
    context: AgentContext,
    request: str,
    purpose: str,
    tier: Tier | None = None,
    schema: Schema | None = None,
) -> str | None:
    """The reply's text. A failure goes into the trace and gives None."""
    try:
        reply = await context.models.complete(
            [{"role": "user", "content": request}],
            purpose=purpose,
            tier=tier,
            schema=schema,
            max_tokens=(await context.models.capabilities(tier)).side_call_tokens,
        )
    except DeskhandError as error:
        context.log.emit(Notice(topic=purpose, text=f"The {purpose} call failed: {error}"))
        return None
    return None if reply.refused else reply.text.strip() or None


async def ask_for(
    shape: type[M], context: AgentContext, request: str, purpose: str, tier: Tier | None = None
) -> M | None:
    text = await ask(context, request, purpose, tier, strict(compact_schema(shape)))
    try:
        return None if text is None else shape.model_validate(json_object(text))
    except ValidationError:
        context.log.emit(Notice(topic=purpose, text=f"The {purpose} reply made no sense."))
        return None
