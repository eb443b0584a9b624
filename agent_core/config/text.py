"""The text of a configuration file, however an editor saved it."""

import json
import re
from typing import Any

from agent_core.errors import DeskhandError


def config_text(content: bytes) -> str:
    """UTF-8, or UTF-16 as Notepad and PowerShell write it. Anything else would be a guess."""
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise DeskhandError("It is not saved as UTF-8. Save it again as that.", line=line) from None
    # What is copied from a web page or a chat brings no-break spaces, and a code fence.
    text = re.sub(r"(?m)^[ \xa0]+", lambda indent: " " * len(indent[0]), text.lstrip("\ufeff"))
    text = re.sub(r'(?m)^( *(?:- )?"?[\w.-]+"?:| *-)\xa0', r"\1 ", text.rstrip("\x1a\x00"))
    return re.sub(r"(?s)\A(\s*)```\w*(.*\n)```\s*\Z", r"\1\2", text)


def json_value(text: str) -> Any:
    return json.loads(text, object_pairs_hook=once_each)


def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Raises `ValueError` for a key that is given twice, of which JSON would keep the last."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields and fields[name] != value:
            raise ValueError(f"{name} is given twice")
        fields[name] = value
    return fields


def json_fault(error: json.JSONDecodeError) -> str:
    """The usual slips by name, since the parser only says what it expected instead."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith(("//", "/*", "#")):
        return "JSON takes no comments"
    if before.endswith(",") and after.startswith(("}", "]")):
        return "JSON takes no comma after the last item"
    if "escape" in error.msg:
        return "each \\ in a path must be written as \\\\"
    return error.msg
