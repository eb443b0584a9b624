"""Reading a ChatGPT or Claude export: the zip file, or the conversations.json out of it."""

import json
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path, PurePosixPath

from pydantic import ValidationError

from agent_core.config.profile import Profile
from agent_core.config.settings import describe_invalid
from agent_core.errors import DeskhandError
from agent_core.storage.database import Database
from agent_core.transfer.backup import MANIFEST
from agent_core.transfer.foreign import converted
from agent_core.transfer.merge import Merged, Merger, WholeChat
from agent_core.transfer.products import ChatGPTConversation, ClaudeConversation
from agent_core.transfer.restore import ZIP_FAULTS
from agent_core.workers.child import report

LARGEST_JSON = 2_000_000_000
LONGEST_CAUSE = 300

_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json")


def import_chats(profile: Profile, source: Path, redact: Callable[[str], str]) -> Merged:
    """All of it is read before anything is added."""
    report(label=f"Reading {source.name}")
    try:
        found = [_chat(number, one) for number, one in enumerate(_conversations(source), 1)]
        chats = sorted(filter(None, found), key=lambda whole: whole.chat.updated)
        if not chats:
            raise ValueError("it holds no conversation with any text")
    except (*ZIP_FAULTS, ValueError) as error:
        raise DeskhandError(
            f"{source.name} can't be imported: {_cause(error)}. Nothing was changed.", "damaged"
        ) from error
    with closing(Database(profile.database)) as database:
        merged = Merger(database, redact).merge(chats, len(chats))
    empty = len(found) - len(chats)
    notes = (f"Left out, because they are empty: {empty:,}.",) if empty else ()
    return merged.model_copy(update={"notes": notes})


def _conversations(source: Path) -> Iterator[object]:
    for content in _contents(source):
        parsed = json.loads(content)
        if isinstance(parsed, dict):
            parsed = parsed.get("conversations", parsed)
        yield from parsed if isinstance(parsed, list) else [parsed]


def _contents(source: Path) -> Iterator[bytes]:
    with source.open("rb") as file:
        zipped = file.read(2) == b"PK"
    if not zipped:
        _require_readable(source.stat().st_size)
        yield source.read_bytes()
        return
    with zipfile.ZipFile(source) as archive:
        if MANIFEST in archive.namelist():
            raise ValueError("it is a Deskhand backup. Restore it instead")
        names = [n for n in archive.namelist() if _CONVERSATIONS.fullmatch(PurePosixPath(n).name)]
        if not names:
            raise ValueError("it has no conversations.json, so it is no ChatGPT or Claude export")
        for name in sorted(names):
            _require_readable(archive.getinfo(name).file_size)
            yield archive.read(name)


def _require_readable(size: int) -> None:
    if not size:
        raise ValueError("it is empty")
    if size > LARGEST_JSON:
        raise ValueError(f"its conversations take more than {LARGEST_JSON / 1e9:g} GB")


def _chat(number: int, conversation: object) -> WholeChat | None:
    if not isinstance(conversation, dict) or not {"mapping", "chat_messages"} & conversation.keys():
        raise ValueError(f"entry {number} is neither a ChatGPT nor a Claude conversation")
    shape = ChatGPTConversation if "mapping" in conversation else ClaudeConversation
    try:
        return converted(shape.model_validate(conversation).foreign())
    except ValueError as error:
        fault = describe_invalid(error) if isinstance(error, ValidationError) else str(error)
        raise ValueError(f"conversation {number} is damaged ({fault[:LONGEST_CAUSE]})") from error


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"it is not JSON, or it is cut short (line {error.lineno}, column {error.colno})"
    if isinstance(error, UnicodeDecodeError | RecursionError):
        return "it is neither a zip file nor JSON that can be read"
    if isinstance(error, ZIP_FAULTS):
        return f"the zip file is damaged or cut short ({error})"
    return str(error)
