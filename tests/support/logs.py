"""What must hold of a chat's log, however its runs ended."""

from collections import Counter

from agent_core.events import (
    ApprovalAnswered,
    ApprovalAsked,
    MessageAdded,
    ModelFinished,
    ModelStarted,
    RunFinished,
    RunStarted,
    ToolFinished,
    ToolStarted,
)


def assert_whole(events):
    def counted(kind, key):
        return Counter(getattr(event, key) for event in events if isinstance(event, kind))

    assert counted(RunFinished, "run") == counted(RunStarted, "run")
    assert counted(ModelFinished, "span") == counted(ModelStarted, "span")
    assert counted(ApprovalAnswered, "request") == counted(ApprovalAsked, "request")
    messages = [event.message for event in events if isinstance(event, MessageAdded)]
    announced = {call["id"] for message in messages for call in message.get("tool_calls", ())}
    assert counted(ToolFinished, "call_id") == Counter(
        {*announced, *counted(ToolStarted, "call_id")}
    )
