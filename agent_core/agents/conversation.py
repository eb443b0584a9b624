"""The model's view of the log."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, overload

from agent_core.events import (
    Compacted,
    Event,
    FileAttached,
    Message,
    MessageAdded,
    Recalled,
    RunFinished,
    RunStarted,
    Steered,
    ToolFinished,
    ToolStarted,
)
from agent_core.models.pictures import PICTURE
from agent_core.storage.run_log import UNFINISHED_CALL, RunLog

COMPACTED = "[COMPACTED SUMMARY]"
NUDGE = "[Note from Deskhand, not from the user]"

Kind = Literal["question", "result", "summary", "other"]


@dataclass
class Entry:
    seq: int
    """The event that gave the message its content."""
    message: Message
    kind: Kind = "other"


class Conversation(Sequence[Message]):
    """Messages in OpenAI's format, derived from a branch and never stored twice.

    The history is valid wherever the branch was cut or forked: each call is followed at once by
    its result, or by a note that there was none.
    """

    def __init__(self, log: RunLog | None = None) -> None:
        """Without a log, it only keeps what is appended, for a run that has yet to begin."""
        self._log = log
        self._seen = 0
        self._entries: list[Entry] = []
        self._awaited: dict[str, Entry] = {}
        self._question: Entry | None = None

    def append(self, message: Message) -> None:
        if self._log:
            self._log.emit(MessageAdded(message=message))
        else:
            self._entries.append(Entry(0, message))

    def extend(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.append(message)

    def nudge(self, text: str) -> None:
        self.append({"role": "user", "content": f"{NUDGE} {text}"})

    def continued_in(self, log: RunLog) -> "Conversation":
        conversation = Conversation(log)
        conversation.extend(() if self._log else self)
        return conversation

    @property
    def entries(self) -> list[Entry]:
        for event in self._log.events[self._seen :] if self._log else ():
            self._apply(event)
            self._seen += 1
        return self._entries

    @overload
    def __getitem__(self, index: int) -> Message: ...
    @overload
    def __getitem__(self, index: slice) -> list[Message]: ...
    def __getitem__(self, index: int | slice) -> Message | list[Message]:
        return list(self)[index]

    def __iter__(self) -> Iterator[Message]:
        return iter([entry.message for entry in self.entries])

    def __len__(self) -> int:
        return len(self.entries)

    def _apply(self, event: Event) -> None:
        match event:
            case RunStarted():
                self._start_turn(event)
            case Steered():
                self._entries.append(Entry(event.seq, _said("user", event.text), "question"))
            case FileAttached():
                picture = {PICTURE: event.picture} if event.picture else {}
                message = _said("user", event.text) | picture
                self._before_question(Entry(event.seq, message, "result"))
            case Recalled() if event.hint:
                self._before_question(Entry(event.seq, _said("user", event.hint)))
            case MessageAdded():
                self._add(event.seq, event.message)
            case ToolStarted() if event.call_id not in self._awaited:
                # An agent chose this call in code, so no model message announced it.
                call = tool_call(event.call_id, event.name, event.arguments)
                self._add(event.seq, {"role": "assistant", "content": "", "tool_calls": [call]})
            case ToolFinished():
                prefix = "Error: " if event.status == "error" else ""
                self._answer(event.seq, event.call_id, prefix + event.output)
                for path in event.content.pictures if event.content else ():
                    message = _said("user", f"{NUDGE} This picture came from {event.name}.")
                    self._entries.append(Entry(event.seq, message | {PICTURE: path}))
            case RunFinished() if event.answer:
                self._close_turn(event)
            case Compacted():
                self._compact(event)

    def _start_turn(self, event: RunStarted) -> None:
        text = event.text
        if not text and event.files:
            text = "Tell me briefly what I have attached."
        elif not text and self._entries and self._entries[-1].message["role"] == "assistant":
            text = f"{NUDGE} Carry on from where you stopped."
        if text:
            self._question = Entry(event.seq, _said("user", text), "question")
            self._entries.append(self._question)

    def _before_question(self, entry: Entry) -> None:
        """Models attend best to a question that comes after its material."""
        is_last = bool(self._entries) and self._entries[-1] is self._question
        self._entries.insert(len(self._entries) - is_last, entry)

    def _add(self, seq: int, message: Message) -> None:
        if message["role"] == "tool":
            self._answer(seq, message.get("tool_call_id", ""), message["content"])
            return
        self._entries.append(Entry(seq, message))
        for call in message.get("tool_calls") or ():
            result = {"role": "tool", "tool_call_id": call["id"], "content": UNFINISHED_CALL}
            self._awaited[call["id"]] = Entry(seq, result)
            self._entries.append(self._awaited[call["id"]])

    def _answer(self, seq: int, call_id: str, content: str) -> None:
        if entry := self._awaited.pop(call_id, None):
            entry.seq, entry.kind = seq, "result"
            entry.message = {**entry.message, "content": content}

    def _close_turn(self, event: RunFinished) -> None:
        """The model should remember the answer as the user saw it."""
        last = self._entries[-1].message if self._entries else {}
        if last.get("role") == "assistant":
            if (last.get("content") or "").strip() == event.answer:
                return
            self._entries.pop()
        self._entries.append(Entry(event.seq, _said("assistant", event.answer)))

    def _compact(self, event: Compacted) -> None:
        replaced = set(event.replaces)
        if event.fold:
            summary = Entry(event.seq, _said("user", f"{COMPACTED} {event.summary}"), "summary")
            self._entries = [summary, *(e for e in self._entries if e.seq not in replaced)]
            return
        chosen = [e for e in self._entries if e.seq in replaced and e.kind != "other"]
        for entry in chosen:
            summary_text = event.summary if entry is chosen[-1] else "Summarised further down."
            content = f"{COMPACTED} {summary_text} (Full text: recall_result id={entry.seq}.)"
            entry.message, entry.kind = {**entry.message, "content": content}, "summary"


def tool_call(call_id: str, name: str, arguments: object) -> Message:
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    return {"id": call_id, "type": "function", "function": function}


def transcript(messages: Iterable[Message]) -> str:
    """Messages as plain text, for a model that is to judge or summarise them."""
    lines = []
    for message in messages:
        if content := message.get("content"):
            lines.append(f"{message['role'].upper()}: {content}")
        for call in message.get("tool_calls") or ():
            lines.append(f"CALL: {call['function']['name']} {call['function']['arguments']}")
    return "\n".join(lines)


def _said(role: str, text: str) -> Message:
    return {"role": role, "content": text}
