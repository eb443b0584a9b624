"""A chat is a tree. These pick one branch of it, and find the forks along the way."""

from collections import defaultdict
from dataclasses import dataclass

from agent_core.events import Event, RunFinished, RunStarted, Usage
from agent_core.results import usage_of
from agent_core.storage.chats import Chat, ChatStore, branch_to


@dataclass(frozen=True)
class Branch:
    chat: Chat
    events: list[Event]
    """With what its runs did in the background, or are streaming now."""
    versions: dict[int, list[int]]
    """Where a question was asked again or a run was forked: the `seq` with which each version
    goes on, the oldest first."""
    spent_elsewhere: Usage
    """On the other branches."""


def branch_in_view(store: ChatStore, chat: str) -> Branch:
    found = store.get(chat)
    events = store.events(chat, passing=False)
    branch = branch_to(found.head, events)
    closings = {event.seq: event.run for event in branch if type(event) is RunFinished}
    afterwards = [e for e in events if e.parent and closings.get(e.parent) == e.run]
    live = store.events(chat, after=found.head or 0) if found.open_run else []
    shown = {event.seq: event for event in (*branch, *afterwards, *live)}
    siblings = defaultdict(list)
    ends = {event.seq for event in events if type(event) is RunFinished}
    forks = {event.parent for event in events if type(event) is RunStarted} - ends
    for event in events:
        if type(event) is RunStarted or event.parent in forks:
            siblings[event.parent].append(event.seq)
    versions = {seq: seqs for seqs in siblings.values() if len(seqs) > 1 for seq in seqs}
    elsewhere = usage_of(event for event in events if event.seq not in shown)
    return Branch(found, [shown[seq] for seq in sorted(shown)], versions, elsewhere)


def switch_branch(store: ChatStore, chat: str, seq: int) -> None:
    """Put the latest branch through the event `seq` in view. The caller owns the chat."""
    through, leaf = {seq}, None
    for event in store.events(chat, after=seq - 1, passing=False):
        if event.seq == seq or event.parent in through:
            through.add(event.seq)
            leaf = event.seq if isinstance(event, RunFinished) else leaf
    if leaf is not None:
        store.set_head(chat, leaf)
