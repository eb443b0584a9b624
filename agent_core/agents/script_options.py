"""What a script can say about one run. The names follow the options of `deskhand ask`."""

from collections.abc import Iterable
from os import PathLike
from typing import TypedDict

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


class ScriptOptions(TypedDict, total=False):
    files: Paths
    chat: str
    model: str
    api_base: str
    allow_read: Paths
    allow_write: Paths
    allow_host: str | Iterable[str]
    allow_mcp: str | Iterable[str]
    allow_search: bool
    local_only: bool
    memory: bool
    exact: bool
