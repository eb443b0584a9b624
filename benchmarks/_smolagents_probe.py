"""Run in smolagents' own environment: one task for its CodeAgent, as it comes.

The sandbox has no network, so each model call goes to the parent, as a JSON line each way.
"""

import json
import os
import sys
from typing import Any

from smolagents import ChatMessage, CodeAgent, LogLevel, Model
from smolagents.models import get_clean_message_list, tool_role_conversions

to_parent = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)


def tell(**message: object) -> None:
    print(json.dumps(message), file=to_parent, flush=True)


class ParentsModel(Model):  # type: ignore[misc]
    def generate(self, messages: Any, stop_sequences: Any = None, **_: Any) -> Any:
        plain = get_clean_message_list(
            messages, role_conversions=tool_role_conversions, flatten_messages_as_text=True
        )
        tell(messages=plain, stop=stop_sequences)
        return ChatMessage(role="assistant", content=json.loads(sys.stdin.readline()))


if __name__ == "__main__":
    given = json.loads(sys.stdin.readline())
    agent = CodeAgent(
        tools=[],
        model=ParentsModel(),
        max_steps=given["steps"],
        additional_authorized_imports=["*"],
        executor_kwargs={"additional_functions": {"open": open}},
        verbosity_level=LogLevel.OFF,
    )
    tell(answer=str(agent.run(given["task"])))
