"""Chats written straight to the log, for tests that need no model."""

from agent_core.events import RunFinished, RunStarted
from agent_core.storage.run_log import RunLog


def converse(runtime, question, answer="Yes.", chat=None, after="head", **marks):
    chat = chat or runtime.new_chat(**marks).id
    log = RunLog(runtime.chats, chat, after)
    log.emit(RunStarted(text=question))
    log.close(RunFinished(status="completed", answer=answer))
    return chat


def answers(events):
    return [event.answer for event in events if isinstance(event, RunFinished)]
