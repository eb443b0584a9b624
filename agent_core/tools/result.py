"""What a tool returns: text for the model, with the facts behind it kept as values."""

from pathlib import Path
from typing import Self

from agent_core.documents.excerpts import as_data
from agent_core.events import Origin, ResultContent


class ToolResult(str):
    """Its parts, a line each. A plain string among them is a finding of the tool's own.

    It is a `str`, the text that the model reads, because agents' hooks handle results as text.
    """

    origin: Origin | None
    """For this call, in place of the one in the tool's `Effects`."""
    _quoted: str
    _stated: str
    _pictures: tuple[str, ...]

    def __new__(cls, *parts: str, origin: Origin | None = None) -> Self:
        result = super().__new__(cls, "\n".join(filter(None, parts)))
        contents = [content_of(part, None) for part in parts]
        result.origin = origin
        result._quoted = "\n".join(one.quoted for one in contents if one.quoted)
        result._stated = "\n".join(one.stated for one in contents if one.stated)
        result._pictures = tuple(path for one in contents for path in one.pictures)
        return result


def quoted(text: str, source: str) -> ToolResult:
    """Others' words, fenced off so that they are not taken for instructions."""
    part = advice(as_data(text, source))
    part._quoted = text
    return part


def advice(text: str) -> ToolResult:
    """Text that only guides the model, and is no evidence."""
    part = ToolResult(text)
    part._stated = ""
    return part


def picture(path: Path) -> ToolResult:
    """A PNG or JPEG file, for a model that can see."""
    part = ToolResult()
    part._pictures = (str(path),)
    return part


def content_of(result: str, declared: Origin | None) -> ResultContent:
    if not isinstance(result, ToolResult):
        return ResultContent(origin=declared, stated=result)
    return ResultContent(
        origin=result.origin or declared,
        quoted=result._quoted,
        stated=result._stated,
        pictures=result._pictures,
    )
