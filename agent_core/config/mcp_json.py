"""Reading `mcpServers` JSON as it is really pasted: from a README, a web page or another app."""

import json
import re
from typing import Any

from pydantic import TypeAdapter, ValidationError

from agent_core.config.mcp import MCPServer, ServerName
from agent_core.config.settings import describe_invalid
from agent_core.config.text import config_text, json_fault, json_value
from agent_core.errors import DeskhandError

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT_OR_FENCE = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/|```\w*", re.DOTALL)
_ODD_SPACE_OR_LAST_COMMA = re.compile(rf"{_STRING}|[\xa0\u200b]|,(?=\s*(?:[}}\]]|\Z))")
_SHAPE = '{"mcpServers": {"name": {"command": "…"}}}'


def parse_servers(pasted: str) -> dict[str, MCPServer]:
    try:
        found = json_value(_as_json(pasted))
    except json.JSONDecodeError as error:
        raise _wrong(f"This is not JSON (line {error.lineno}: {json_fault(error)}).") from error
    except (ValueError, RecursionError) as error:
        raise _wrong(f"This JSON can't be used: {error}.") from error
    try:
        return TypeAdapter(dict[ServerName, MCPServer]).validate_python(_servers(found))
    except ValidationError as error:
        raise _wrong(f"A server is wrong ({describe_invalid(error)}). None was added.") from error


def _as_json(pasted: str) -> str:
    """Each line stays where it is, so that an error can name it."""
    text = config_text(pasted.encode(errors="replace"))
    if '"' not in text:
        text = re.sub("[“”„]", '"', text)
    for noise in (_COMMENT_OR_FENCE, _ODD_SPACE_OR_LAST_COMMA):
        text = noise.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    if not text.strip():
        raise _wrong(f"There is nothing to add. Paste JSON such as {_SHAPE}.")
    return f"{{{text}}}" if text.lstrip().startswith('"') else text


def _servers(found: Any) -> dict[str, Any]:
    for wrapper in ("mcp", "mcpServers", "servers"):
        if isinstance(found, dict) and wrapper in found and not _is_server(found[wrapper]):
            found = found[wrapper]
    if _is_server(found):
        raise _wrong(f"This server has no name. Write it as {_SHAPE}.")
    if not (isinstance(found, dict) and any(isinstance(one, dict) for one in found.values())):
        raise _wrong(f"This names no server. Paste JSON such as {_SHAPE}.")
    return found


def _is_server(found: Any) -> bool:
    return isinstance(found, dict) and any(
        isinstance(found.get(field), str) for field in ("command", "url")
    )


def _wrong(message: str) -> DeskhandError:
    return DeskhandError(message, "usage")
