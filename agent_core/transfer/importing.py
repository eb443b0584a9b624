"""Importing the conversations of a ChatGPT or Claude export."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from pydantic import ValidationError

from agent_core.config.profile import Profile
from agent_core.config.settings import describe_invalid
from agent_core.errors import DeskhandError
from agent_core.storage.chats import as_title
from agent_core.storage.database import Database
from agent_core.transfer.export_files import Export, cause_of
from agent_core.transfer.foreign import converted
from agent_core.transfer.merge import Merged, Merger, WholeChat
from agent_core.transfer.products import ChatGPTConversation, ClaudeConversation
from agent_core.transfer.restore import ZIP_FAULTS
from agent_core.workers.child import report

LONGEST_CAUSE = 120
FAULTS_NAMED = 5


def import_chats(profile: Profile, source: Path, redact: Callable[[str], str]) -> Merged:
    """All of it is read before anything is added. What is damaged is left out, and named."""
    report(label=f"Reading {source.name}")
    export, found = Export(source), []
    try:
        for number, conversation in enumerate(export, 1):
            try:
                found.append(_chat(conversation))
            except ValueError as error:
                export.faults.append(_fault(number, conversation, error))
        chats = sorted(filter(None, found), key=lambda whole: whole.chat.updated)
        if not chats:
            raise ValueError(_some(export.faults) or "it holds no conversation with any text")
    except (*ZIP_FAULTS, ValueError) as error:
        raise DeskhandError(
            f"{source.name} can't be imported: {cause_of(error)}. Nothing was changed.", "damaged"
        ) from error
    with closing(Database(profile.database)) as database:
        merged = Merger(database, redact).merge(chats, len(chats))
    notes = []
    if faults := export.faults:
        notes.append(f"Left out, because they can't be read: {len(faults):,} ({_some(faults)}).")
    if empty := len(found) - len(chats):
        notes.append(f"Left out, because they are empty: {empty:,}.")
    return merged.model_copy(update={"notes": tuple(map(redact, notes))})


def _chat(conversation: object) -> WholeChat | None:
    if not isinstance(conversation, dict) or not {"mapping", "chat_messages"} & conversation.keys():
        raise ValueError("it is neither a ChatGPT nor a Claude conversation")
    shape = ChatGPTConversation if "mapping" in conversation else ClaudeConversation
    return converted(shape.model_validate(conversation).foreign())


def _fault(number: int, conversation: object, error: ValueError) -> str:
    fields = conversation if isinstance(conversation, dict) else {}
    title = as_title(str(fields.get("title") or fields.get("name") or ""))
    cause = describe_invalid(error) if isinstance(error, ValidationError) else str(error)
    return f"conversation {number}{f' “{title}”' if title else ''}: {cause[:LONGEST_CAUSE]}"


def _some(faults: list[str]) -> str:
    return "; ".join([*faults[:FAULTS_NAMED], *["…"] * (len(faults) > FAULTS_NAMED)])
