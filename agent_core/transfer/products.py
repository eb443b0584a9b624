"""The shapes of ChatGPT's and Claude's data exports. Neither is published, so little is assumed."""

import re
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from agent_core.events import Record
from agent_core.transfer.foreign import Foreign, Said

Seconds = Annotated[float, Field(ge=0, lt=1e10)]

# ChatGPT marks citations and widgets with private-use characters, which its own page draws.
_WIDGET = re.compile("\ue200[^\ue201]*\ue201|[\ue200-\ue206]")


class _ChatGPTContent(Record):
    content_type: str = "text"
    parts: list[Any] | None = None


class _Reference(Record):
    matched_text: str | None = None
    alt: str | None = None


class _Named(Record):
    name: str | None = None


class _ChatGPTMetadata(Record):
    is_visually_hidden_from_conversation: bool | None = None
    attachments: list[_Named] | None = None
    content_references: list[_Reference] | None = None


class _Author(Record):
    role: str


class _ChatGPTMessage(Record):
    author: _Author
    content: _ChatGPTContent | None = None
    create_time: Seconds | None = None
    recipient: str | None = None
    metadata: _ChatGPTMetadata | None = None

    def said(self, key: str, parent: str | None, otherwise_at: float) -> Said:
        at, about = self.create_time or otherwise_at, self.metadata or _ChatGPTMetadata()
        content, role = self.content or _ChatGPTContent(), self.author.role
        shown = self.recipient in (None, "all") and not about.is_visually_hidden_from_conversation
        if not shown or role not in ("user", "assistant"):
            return Said(key, parent, "other", "", at)
        parts = content.parts or []
        texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
        text = "\n\n".join(text for text in texts if isinstance(text, str))
        for reference in about.content_references or ():
            if reference.matched_text and _WIDGET.search(reference.matched_text):
                text = text.replace(reference.matched_text, reference.alt or "")
        files = {one.name: "" for one in about.attachments or () if one.name}
        pictured = any(isinstance(p, dict) and "image" in str(p.get("content_type")) for p in parts)
        if role == "user":
            return Said(
                key, parent, "user", text, at, files or ({"A picture": ""} if pictured else {})
            )
        return Said(key, parent, "assistant", _WIDGET.sub("", text), at)


class _Node(Record):
    parent: str | None = None
    message: _ChatGPTMessage | None = None


class ChatGPTConversation(Record):
    mapping: dict[str, _Node]
    id: str | None = None
    conversation_id: str | None = None
    title: str | None = None
    create_time: Seconds | None = None
    current_node: str | None = None

    def foreign(self) -> Foreign:
        at = self.create_time or 0
        messages = [
            node.message.said(key, node.parent, at)
            if node.message
            else Said(key, node.parent, "other", "", at)
            for key, node in self.mapping.items()
        ]
        origin = f"chatgpt {self.conversation_id or self.id or (self.title, at)}"
        return Foreign(origin, self.title or "", messages, self.current_node)


class _ClaudeBlock(Record):
    type: str = "text"
    text: str | None = None
    name: str | None = None
    input: Any = None

    def shown(self) -> str:
        """Its text, or the document that it made beside the chat."""
        if self.type == "text":
            return self.text or ""
        given = self.input if self.type == "tool_use" and isinstance(self.input, dict) else {}
        made = given.get("content") if self.name == "artifacts" else given.get("file_text")
        if not isinstance(made, str):
            return ""
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", made)))
        return f"{fence}{given.get('language') or ''}\n{made}\n{fence}"


class _ClaudeFile(Record):
    file_name: str | None = None
    extracted_content: str | None = None


class _ClaudeMessage(Record):
    uuid: str
    sender: str
    created_at: datetime
    parent_message_uuid: str | None = None
    text: str | None = None
    content: list[_ClaudeBlock] | None = None
    attachments: list[_ClaudeFile] | None = None
    files: list[_ClaudeFile] | None = None

    def said(self, previous: str | None) -> Said:
        text = "\n\n".join(filter(None, (block.shown() for block in self.content or ())))
        files = {
            file.file_name or "Pasted text": file.extracted_content or ""
            for file in (*(self.files or ()), *(self.attachments or ()))
        }
        return Said(
            self.uuid,
            self.parent_message_uuid or previous,  # older exports have no branches
            "assistant" if self.sender == "assistant" else "user",
            text or self.text or "",
            self.created_at.timestamp(),
            files,
        )


class ClaudeConversation(Record):
    uuid: str
    name: str | None = None
    chat_messages: list[_ClaudeMessage]

    def foreign(self) -> Foreign:
        messages: list[Said] = []
        for message in self.chat_messages:
            messages.append(message.said(messages[-1].id if messages else None))
        current = max(reversed(messages), key=lambda said: said.at).id if messages else None
        return Foreign(f"claude {self.uuid}", self.name or "", messages, current)
