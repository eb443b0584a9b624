"""File names that are not valid text, as an old archive or a network share can leave them.

Python holds their stray bytes as surrogates, which no log, model or window accepts. As text,
each such byte is percent-encoded: `caf%E9.txt`.
"""

import os
import re
from pathlib import Path

_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPES = re.compile("(?:%[89A-F][0-9A-F])+")


def escaped(text: str) -> str:
    """`text` with no surrogate. One that stands for no byte of a name becomes `?`."""
    return text if text.isascii() else _SURROGATE.sub(_escape, text)


def unescaped(path: str) -> str:
    """The path that `escaped` was given. A name that exists as it is written stays so."""
    if not _ESCAPES.search(path):
        return path
    found = Path()
    for name in Path(path).parts:
        raw = _ESCAPES.sub(_unescape, name)
        meant = not os.path.lexists(found / name) and os.path.lexists(found / raw)
        found /= raw if meant else name
    return path if found == Path(path) else str(found)


def _escape(surrogate: re.Match[str]) -> str:
    try:
        return "".join(f"%{byte:02X}" for byte in os.fsencode(surrogate[0]))
    except UnicodeError:
        return "?"


def _unescape(escapes: re.Match[str]) -> str:
    try:
        raw = os.fsdecode(bytes.fromhex(escapes[0].replace("%", "")))
    except UnicodeError:
        return escapes[0]
    return raw if escaped(raw) == escapes[0] else escapes[0]
