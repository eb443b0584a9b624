"""What a chat holds, and where an address came from. Both are read from a branch of the log.

Compaction hides nothing from these: the events that a summary replaces stay on the branch.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePath
from urllib.parse import unquote

from agent_core.events import (
    ApprovalAnswered,
    ApprovalAsked,
    ApprovalKind,
    ChildFinished,
    ChildStarted,
    Effects,
    Event,
    FileAttached,
    FileProduced,
    Recalled,
    ResultContent,
    RunStarted,
    SourceFetched,
    SourceShown,
    Steered,
    ToolFinished,
    ToolStarted,
)
from agent_core.safety.scratch import SCRATCH

TextsOf = Callable[[SourceShown], Iterable[str]]
"""The text of the blocks that were shown."""

_ANYTHING = Effects(reads=True, writes=True, sends=True)
"""What is assumed of a tool that declares nothing."""
_NEVER_RAN = ("invalid_call", "refused", "repeat")

_BEFORE = r"""(?<![\w/.@%+&?-])"""
_AFTER = r"""(?=[.,;:!?*]*(?:$|[\s<>"'`|)\]#”’»，。、；）」]))"""


def holds_local_content(events: Sequence[Event]) -> bool:
    """Whether the model may have been shown anything of this computer's: text, names or results."""
    own: set[str] = set()
    """Scratch files that were fetched, or made while the chat still held nothing local."""
    calls: dict[str, ToolStarted] = {}
    with_children: set[str] = set()
    for event in events:
        # A child reports its files at once, but its marks only when it ends.
        in_child = isinstance(event, FileProduced) and event.span in with_children
        match event:
            case ChildStarted():
                with_children.add(event.span)
            case (
                FileAttached()
                | Recalled(about_files=True)
                | ChildFinished(holds_local_content=True)
            ):
                return True
            case SourceFetched(file=str(file)) | FileProduced(path=file) if not in_child:
                own |= {file, f"{SCRATCH}/{PurePath(file).name}"}
            case SourceShown() if not _is_web(event.origin) and event.origin not in own:
                return True
            case ToolStarted():
                calls[event.span] = event
            case ToolFinished() if event.span in calls and event.error_code not in _NEVER_RAN:
                if _may_read_files(calls[event.span], own):
                    return True
    return was_allowed("unisolated", events)


def was_allowed(kind: ApprovalKind, events: Sequence[Event]) -> bool:
    asked = {e.request for e in events if isinstance(e, ApprovalAsked) and e.kind == kind}
    answers = (e for e in events if isinstance(e, ApprovalAnswered) and e.request in asked)
    return any(answer.choice not in ("deny", "withdrawn") for answer in answers)


def was_given(address: str, events: Sequence[Event], texts_of: TextsOf) -> bool:
    """Whether the user or a source gave `address`, a clean one, whole and word for word."""
    scheme, _, rest = address.partition("://")
    host, _, path = rest.partition("/")
    hosts = "|".join(map(re.escape, {host, _readable_host(host)}))
    paths = "|".join(map(re.escape, {path, unquote(path), path.replace("%20", " ")}))
    located = f"(?i:{hosts})" + (f"/(?:{paths})" if path else "/?") + _AFTER
    # Without a scheme, a file's name would pass for a host.
    lead = f"(?i:{scheme}://)" + ("?" if host.startswith("www.") else "")
    typed = re.compile(f"{_BEFORE}(?i:https?://)?{located}", re.ASCII)
    quoted = re.compile(f"{_BEFORE}{lead}{located}", re.ASCII)
    return user_wrote(typed, events) or any(map(quoted.search, source_texts(events, texts_of)))


def user_wrote(pattern: re.Pattern[str], events: Sequence[Event]) -> bool:
    """A child's task is a model's words."""
    said = (e.text for e in events if isinstance(e, RunStarted | Steered) and not e.parent_run)
    return any(map(pattern.search, said))


def source_texts(events: Sequence[Event], texts_of: TextsOf) -> Iterator[str]:
    """What sources showed the model, less what it may have written itself, as by saving a file."""
    genuine: set[str] = set()
    """Documents, by their content's hash."""
    calls: dict[str, Effects] = {}
    may_have_written = False
    for event in events:
        match event:
            case SourceFetched(document=str(document)):
                genuine.add(document)
            case ToolStarted():
                calls[event.span] = event.effects or _ANYTHING
                may_have_written |= calls[event.span].writes
            case SourceShown() if event.span not in calls or calls[event.span].origin == "source":
                if not may_have_written or not (event.span in calls or event.parent_run):
                    genuine.add(event.document)
                if event.document in genuine:
                    yield from texts_of(event)
            case ToolFinished(content=ResultContent(origin="source", quoted=quoted)):
                # What a call quotes from this computer, such as a file's name, may be the model's.
                if not (may_have_written and calls.get(event.span, _ANYTHING).reads):
                    yield quoted


def _may_read_files(call: ToolStarted, own: set[str]) -> bool:
    reads = (call.effects or _ANYTHING).reads
    return reads and (call.paths is None or not own.issuperset(call.paths))


def _is_web(origin: str) -> bool:
    return origin.startswith(("http://", "https://"))


def _readable_host(host: str) -> str:
    try:
        return host.encode().decode("idna")
    except UnicodeError:
        return host
