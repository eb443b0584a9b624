"""What a chat holds, and where an address came from. Both are read from a branch of the log.

Compaction hides nothing from these: the events that a summary replaces stay on the branch.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from urllib.parse import unquote

from agent_core.events import (
    ApprovalAsked,
    Event,
    FileAttached,
    FileProduced,
    Recalled,
    RunStarted,
    SourceFetched,
    SourceShown,
    Steered,
    ToolFinished,
    ToolStarted,
)
from agent_core.safety.scratch import SCRATCH

# A tool that is in none of these lists is assumed to read and write anything.
_WEB_SOURCES = {"web_search", "fetch_url", "youtube_transcript", "arxiv_search", "crossref_search"}
_FILE_SOURCES = {"read_file", "grep", "search_files", "inspect_pdf", "transcribe_audio"}
_OTHER_READERS = {"ls", "glob_files", "find_files", "inspect_visual_content"}
_TOUCH_NO_FILE = {
    *_WEB_SOURCES,
    *("youtube_frame_at", "count_journal_articles"),
    *("final_answer", "ask_user", "recall_result", "search_memory", "reasoning"),
}
_NEVER_RAN = ("invalid_call", "refused", "repeat")

_DATA = re.compile(r'<data source="[^"]*">\n(.*?)\n</data>', re.DOTALL)
_BEFORE = r"""(?<![\w/.@%+&?-])"""
_AFTER = r"""(?=[.,;:!?*]*(?:$|[\s<>"'`|)\]#”’»，。、；）」]))"""


def holds_local_content(events: Sequence[Event]) -> bool:
    """Whether the model may have been shown anything of this computer's: text, names or results."""
    own: set[str] = set()
    """Scratch files that were fetched, or made while the chat still held nothing local."""
    calls: dict[str, ToolStarted] = {}
    approved: set[str] = set()
    for event in events:
        match event:
            case FileAttached() | Recalled(about_files=True):
                return True
            case SourceFetched(file=str(file)) | FileProduced(path=file):
                own |= {file, f"{SCRATCH}/{PurePath(file).name}"}
            case SourceShown() if not _is_web(event.origin) and event.origin not in own:
                return True
            case ToolStarted():
                calls[event.span] = event
            case ApprovalAsked():
                approved.add(event.span)
            case ToolFinished() if event.span in calls and event.error_code not in _NEVER_RAN:
                if _may_read_files(calls[event.span], own, event.span in approved):
                    return True
    return False


def was_given(address: str, events: Sequence[Event]) -> bool:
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
    return user_wrote(typed, events) or any(
        quoted.search(text) for result in _sources(events) for text in _DATA.findall(result)
    )


def user_wrote(pattern: re.Pattern[str], events: Sequence[Event]) -> bool:
    return any(isinstance(e, RunStarted | Steered) and pattern.search(e.text) for e in events)


def source_mentions(word: str, events: Sequence[Event]) -> bool:
    return any(word in text for result in _sources(events) for text in _DATA.findall(result))


def _sources(events: Sequence[Event]) -> Iterator[str]:
    """Results whose fenced text the model can't have written itself, as by saving a file."""
    genuine: set[str] = set()
    """Documents, by their content's hash."""
    calls: set[str] = set()
    doubtful: set[str] = set()
    may_have_written = False
    for event in events:
        match event:
            case FileAttached():
                yield event.text
            case SourceFetched(document=str(document)):
                genuine.add(document)
            case ToolStarted():
                calls.add(event.span)
                may_have_written |= (
                    event.name not in _TOUCH_NO_FILE | _FILE_SOURCES | _OTHER_READERS
                )
            case SourceShown() if not may_have_written or event.span not in calls:
                genuine.add(event.document)
            case SourceShown() if event.document not in genuine:
                doubtful.add(event.span)
            case ToolFinished(status="ok") if event.span not in doubtful:
                if event.name in _WEB_SOURCES | _FILE_SOURCES:
                    yield event.output


def _may_read_files(call: ToolStarted, own: set[str], approved: bool) -> bool:
    if call.name in _TOUCH_NO_FILE or call.name == "create_report":
        return False
    if call.name == "run_python":
        # Isolated code sees the attachments, the scratch folder and the files that it names.
        # Code that is not isolated has always been approved.
        named = call.arguments.get("files") or ()
        return approved or any(str(file) not in own for file in named)
    path = call.arguments.get("path")
    if call.name == "filter_entities" and path is None:
        return False
    known = call.name in _FILE_SOURCES | _OTHER_READERS or call.name == "filter_entities"
    return not (known and str(path) in own)


def _is_web(origin: str) -> bool:
    return origin.startswith(("http://", "https://"))


def _readable_host(host: str) -> str:
    try:
        return host.encode().decode("idna")
    except UnicodeError:
        return host
