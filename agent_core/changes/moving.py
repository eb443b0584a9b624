"""Moving files and folders so that nothing is overwritten, and nothing lost."""

import ctypes
import errno
import hashlib
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agent_core.workers.threads import checkpoint

PIECE = 2**20
# Windows' OFFLINE, RECALL_ON_OPEN and RECALL_ON_DATA_ACCESS; macOS's SF_DATALESS.
ONLINE_ATTRIBUTES, DATALESS = 0x1000 | 0x40000 | 0x400000, 0x40000000
_JUNCTION = 0xA0000003
_HERE, _NO_REPLACE, _EXCLUSIVE = -100, 1, 4


def is_online_only(path: Path) -> bool:
    """Whether `path` only stands in for content that a cloud drive holds."""
    status = path.lstat()
    return bool(
        getattr(status, "st_file_attributes", 0) & ONLINE_ATTRIBUTES
        or getattr(status, "st_flags", 0) & DATALESS
        or (path.name.startswith(".") and path.suffix == ".icloud")
    )


def is_folder(path: Path) -> bool:
    """A link to a folder, or a Windows junction, is not one."""
    try:
        status = path.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and getattr(status, "st_reparse_tag", 0) != _JUNCTION


def entries(path: Path) -> Iterator[Path]:
    """`path` and all that is inside it, in a fixed order. Links are not followed."""
    checkpoint()
    yield path
    if is_folder(path):
        for inside in sorted(path.iterdir()):
            yield from entries(inside)


def stamp(path: Path, *, by_content: bool = False) -> str | None:
    """Differs once `path`, or anything in it, has changed. None if there is nothing there."""
    if not os.path.lexists(path):
        return None
    digest = hashlib.sha256()
    for entry in entries(path):
        status = entry.lstat()
        state: object = stat.S_IFMT(status.st_mode)
        if stat.S_ISLNK(status.st_mode):
            state = entry.readlink()
        elif stat.S_ISREG(status.st_mode):
            state = status.st_size, digest_of(entry) if by_content else status.st_mtime_ns
        digest.update(ascii((entry.relative_to(path).parts, state)).encode())
    return digest.hexdigest()


def digest_of(file: Path) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(file):
        digest.update(piece)
    return digest.hexdigest()


def copy_bytes(source: Path, target: Path) -> None:
    """Fails if `source` gives less than its size says, as an online-only file may."""
    size = source.stat().st_size
    with target.open("wb") as copy:
        copied = sum(map(copy.write, _pieces(source)))
    if copied < size:
        raise OSError(
            errno.EIO, "Only part of it could be read; it may be online-only", str(source)
        )


def copy_details(source: Path, target: Path) -> None:
    """Permissions, times and, as far as we are allowed, the owner."""
    if sys.platform != "win32":
        status = source.lstat()
        for owner in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.lchown(target, *owner)
    with suppress(PermissionError):  # a memory stick has no permissions to set
        shutil.copystat(source, target, follow_symlinks=False)


def copy_whole(source: Path, target: Path) -> None:
    """Copy a file, link or folder, and have it on the disk before returning."""
    if is_folder(source):
        target.mkdir(mode=0o700)
        for inside in source.iterdir():
            copy_whole(inside, target / inside.name)
    elif source.is_symlink():
        target.symlink_to(source.readlink())
    elif source.is_file():
        target.touch(mode=0o600)
        copy_bytes(source, target)
        with target.open("rb+") as written:
            os.fsync(written.fileno())
    else:
        raise OSError(errno.EINVAL, "It is not an ordinary file", str(source))
    copy_details(source, target)


def move(source: Path, target: Path, draft_name: str) -> None:
    """At every moment a whole `source` or a whole `target` exists.

    Between disks it goes by way of `draft_name`, beside each, which a crash may leave behind.
    """
    try:
        rename(source, target)
        return
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
    arriving, leaving = target.with_name(draft_name), source.with_name(draft_name)
    try:
        copy_whole(source, arriving)
        if stamp(arriving, by_content=True) != stamp(source, by_content=True):
            raise OSError(errno.EIO, "Its copy came out different, so it was left", str(source))
        rename(arriving, target)
    finally:
        remove(arriving)
    try:
        rename(source, leaving)
    except OSError:
        remove(target)
        raise
    with suppress(OSError):
        remove(leaving)


def rename(source: Path, target: Path) -> None:
    """Raises FileExistsError rather than replace `target`, in one step where the system can."""
    if is_respelling(source, target):
        source.rename(target)
        return
    if sys.platform != "win32":  # whose rename never replaces
        libc, old, new = ctypes.CDLL(None, use_errno=True), bytes(source), bytes(target)
        if hasattr(libc, "renameat2") and not libc.renameat2(_HERE, old, _HERE, new, _NO_REPLACE):
            return
        if hasattr(libc, "renamex_np") and not libc.renamex_np(old, new, _EXCLUSIVE):
            return
    # Some file systems lack those calls. Any other cause comes up again here, by name.
    if os.path.lexists(target):
        raise FileExistsError(errno.EEXIST, "It already exists", str(target))
    source.rename(target)


def is_respelling(source: Path, target: Path) -> bool:
    """Whether these are one entry, on a disk that ignores the case of letters."""
    if source.name == target.name or str(source).casefold() != str(target).casefold():
        return False
    if not (os.path.lexists(source) and os.path.lexists(target)):
        return False
    return not {source.name, target.name} <= {entry.name for entry in source.parent.iterdir()}


def remove(path: Path) -> None:
    """Only for our own drafts and copies: whatever is the user's is moved, never removed."""
    if is_folder(path):
        with suppress(OSError):
            path.chmod(stat.S_IRWXU)
        for inside in list(path.iterdir()):
            remove(inside)
        path.rmdir()
    elif os.path.lexists(path):
        if sys.platform == "win32" and not path.is_symlink():
            path.chmod(stat.S_IWRITE)
        path.unlink()


def _pieces(file: Path) -> Iterator[bytes]:
    with file.open("rb") as opened:
        while piece := opened.read(PIECE):
            checkpoint()
            yield piece
