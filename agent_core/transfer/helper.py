"""In a helper process, since these read and write a whole profile."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from agent_core.config.keys import redact
from agent_core.config.profile import Profile
from agent_core.events import Record
from agent_core.transfer.backup import write_backup
from agent_core.transfer.importing import import_chats
from agent_core.transfer.restore import restore

_JOBS: dict[str, Callable[[Profile, Path, Callable[[str], str]], Record | int]] = {
    "back_up": write_backup,
    "restore": restore,
    "import": import_chats,
}


def run(job: str, folders: list[str], path: str, secrets: list[str]) -> Any:
    profile = Profile(*map(Path, folders))
    result = _JOBS[job](profile, Path(path), partial(redact, secrets=secrets))
    return result.model_dump() if isinstance(result, Record) else result
