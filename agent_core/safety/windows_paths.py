"""What Windows would take for something other than a plain file. Nothing here touches a disk."""

import re
from collections.abc import Iterable
from pathlib import PurePath, PureWindowsPath

from agent_core.errors import DeskhandError

DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)
_LONG_FORM = re.compile(r"[\\/]{2}[?.][\\/](?:(?=[a-z]:[\\/])|(unc[\\/]))", re.IGNORECASE)
_LETTER = re.compile(r"[a-z]:", re.IGNORECASE)


def plain(text: str) -> str:
    r"""The file's usual name, so that rules know it: without `\\?\`, and without a `:stream`."""
    if long_form := _LONG_FORM.match(text):
        text = ("\\\\" if long_form[1] else "") + text[long_form.end() :]
    return text[:2] + text[2:].partition(":")[0]


def require_ordinary(text: str, known: Iterable[PurePath]) -> None:
    """Refuse a path from a model that is no ordinary file, or is on a server outside `known`.

    Merely to look at a path on a server sends that server the user's Windows sign-in.
    """
    path = PureWindowsPath(text)
    names = path.parts[bool(path.anchor) :]
    if text.replace("/", "\\").startswith(("\\\\?", "\\\\.", "\\??\\")):
        problem = "is a device path. Write it the usual way, as in C:\\Users"
    elif _LETTER.fullmatch(path.drive) and not path.root:
        problem = f"depends on the current folder of {path.drive} Write {path.drive}\\ in full"
    elif any(":" in name for name in names):
        problem = "has a colon, which no name on Windows can have. Choose another name"
    elif any(map(DEVICE.match, names)):
        problem = "has a name that Windows keeps for a device. Choose another name"
    elif _server(text) not in ("", *map(_server, known)):
        problem = "is on a server that this chat has no files from. Ask the user to attach it"
    else:
        return
    raise DeskhandError(f"{text} {problem}.", "refused")


def _server(path: str | PurePath) -> str:
    text = str(path).replace("/", "\\")
    return text.lstrip("\\").partition("\\")[0].casefold() if text.startswith("\\\\") else ""
