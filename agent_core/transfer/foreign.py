"""Another product's conversation, a tree of messages, as a chat of ours with the same branches."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Literal

from agent_core.events import Event, FileAttached, ResultContent, RunFinished, RunStarted
from agent_core.storage.chats import Chat
from agent_core.transfer.merge import WholeChat, chat_id_for


@dataclass(frozen=True)
class Said:
    id: str
    parent: str | None
    role: Literal["user", "assistant", "other"]
    text: str
    at: float
    files: dict[str, str] = field(default_factory=dict)
    """Each attachment's text by its name. It is empty if the export left it out."""


@dataclass(frozen=True)
class Foreign:
    origin: str
    title: str
    messages: list[Said]
    current: str | None = None
    """The last message of the branch in view. None: that of the last branch."""


@dataclass(frozen=True)
class _Exchange:
    after: int | None = None
    messages: tuple[Said, ...] = ()
    """A question, and the parts of its answer so far."""


def converted(foreign: Foreign) -> WholeChat | None:
    """None if nothing was said in it."""
    known = {message.id for message in foreign.messages}
    children = defaultdict(list)
    for message in sorted(foreign.messages, key=lambda message: message.at, reverse=True):
        children[message.parent if message.parent in known else None].append(message)
    writer = _Writer(chat_id_for(foreign.origin))
    waiting = [(root, _Exchange()) for root in children[None]]
    head, visited = None, 0
    while waiting:
        message, exchange = waiting.pop()
        visited += 1
        if message.role != "other" and (message.text.strip() or message.files):
            if message.role == "user":
                exchange = _Exchange(writer.write(exchange))
            exchange = replace(exchange, messages=(*exchange.messages, message))
        below = children.pop(message.id, [])
        if not below or message.id == foreign.current:
            closing = writer.write(exchange)
            head = closing if message.id == foreign.current else head
        waiting += ((child, exchange) for child in below)
    if visited < len(foreign.messages):
        raise ValueError("its messages follow each other in a circle")
    if not (events := writer.events):
        return None
    question = next((e.text for e in events if isinstance(e, RunStarted) and e.text), "Imported")
    chat = Chat(
        id=events[0].chat,
        title=foreign.title.strip() or question,
        created=events[0].at,
        updated=max(event.at for event in events),
        head=head or len(events),
        open_run=None,
        local_only=False,
        incognito=False,
    )
    return WholeChat(chat, events)


class _Writer:
    def __init__(self, chat: str) -> None:
        self.events: list[Event] = []
        self._chat = chat
        self._closings: dict[str, int] = {}

    def write(self, exchange: _Exchange) -> int | None:
        """As one run, once. Returns its closing event's number."""
        if not exchange.messages:
            return exchange.after
        first, last = exchange.messages[0], exchange.messages[-1]
        if last.id not in self._closings:
            question = first.text.strip() if first.role == "user" else ""
            answer = "\n\n".join(m.text.strip() for m in exchange.messages if m.role != "user")
            run: list[Event] = [RunStarted(text=question, at=first.at)]
            run += (_attachment(name, text, first.at) for name, text in first.files.items())
            status: Literal["completed", "cancelled"] = "completed" if answer else "cancelled"
            run.append(RunFinished(status=status, answer=answer, at=last.at))
            parent, name = exchange.after, chat_id_for(last.id)
            for event in run:
                place = {"chat": self._chat, "seq": len(self.events) + 1, "parent": parent}
                self.events.append(event.model_copy(update={**place, "run": name, "span": name}))
                parent = len(self.events)
            self._closings[last.id] = len(self.events)
        return self._closings[last.id]


def _attachment(name: str, text: str, at: float) -> FileAttached:
    """It has no path: an import must not be able to grant the reading of a file."""
    summary = "imported" if text else f"{name} was attached here, and has not been imported."
    given = f"Attached file {name}:\n{text}" if text else summary
    content = ResultContent(origin="source", quoted=text)
    return FileAttached(
        path="", name=name, summary=summary, text=given, readable=bool(text), content=content, at=at
    )
