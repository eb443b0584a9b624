"""Pictures in messages. The log holds a picture's path, and only the wire holds its bytes."""

import base64
from collections.abc import Sequence
from pathlib import Path

from agent_core.events import Message

PICTURE = "picture"
"""Our own key on a user message: the path of a PNG or JPEG file that goes with its text."""

MOST_PICTURES = 20
_SCHEME = "deskhand-picture:"


def with_pictures(messages: Sequence[Message], *, vision: bool) -> list[Message]:
    """A model that can see gets the latest pictures, and any other the text alone."""
    carrying = [index for index, message in enumerate(messages) if PICTURE in message]
    prepared = list(messages)
    for index in carrying:
        message = prepared[index] = dict(messages[index])
        path = message.pop(PICTURE)
        if vision and index in carrying[-MOST_PICTURES:] and Path(path).exists():
            picture = {"type": "image_url", "image_url": {"url": _SCHEME + path}}
            message["content"] = [picture, {"type": "text", "text": message["content"]}]
    return prepared


def inlined(messages: list[Message]) -> list[Message]:
    return [
        {**message, "content": [_inlined(part) for part in message["content"]]}
        if isinstance(message.get("content"), list)
        else message
        for message in messages
    ]


def _inlined(part: Message) -> Message:
    address = part["image_url"]["url"] if part.get("type") == "image_url" else ""
    if not address.startswith(_SCHEME):
        return part
    path = Path(address.removeprefix(_SCHEME))
    content = base64.b64encode(path.read_bytes()).decode()
    return {**part, "image_url": {"url": f"data:image/{path.suffix[1:]};base64,{content}"}}
