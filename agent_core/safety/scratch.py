"""A chat's own folder, where tools may write without asking."""

import itertools
import os
import re
from pathlib import Path, PurePath

from agent_core.config.profile import Profile
from agent_core.safety.windows_paths import DEVICE

SCRATCH = "scratch"
"""What the model calls the folder, in file tools and in Python alike."""

LONGEST_STEM_BYTES = 120

_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\u202a-\u202e\u2066-\u2069\ud800-\udfff]')


def unused_path(folder: Path, name: str) -> Path:
    """A free place in `folder` for `name`, which is numbered if it is taken: `plot (2).png`."""
    marks = (f" ({number})" if number > 1 else "" for number in itertools.count(1))
    paths = (folder / safe_name(name, mark) for mark in marks)
    return next(path for path in paths if not os.path.lexists(path))


def safe_name(name: str, mark: str = "") -> str:
    """`name`, which may come from a page or a model, made valid on every system."""
    safe = _UNSAFE.sub("_", name).strip(". ") or "file"
    wanted = PurePath(f"_{safe}" if DEVICE.match(safe) else safe)
    stem = wanted.stem.encode()[:LONGEST_STEM_BYTES].decode(errors="ignore")
    return f"{stem}{mark}{wanted.suffix[:20]}"


def remove_pasted(profile: Profile, attachment: str) -> None:
    """Only pasted content is ours to delete. Any other attachment is the user's own file."""
    if (path := Path(attachment)).parent == profile.pasted:
        path.unlink(missing_ok=True)
