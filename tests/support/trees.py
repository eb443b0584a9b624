"""Making a folder of files, and telling whether it is still the same."""

import stat
import sys

import pytest

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")


def plant(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def snapshot(folder):
    """Every name, with its permissions and a link's target or a file's bytes and time."""
    found = {}
    for path in folder.rglob("*"):
        status, name = path.lstat(), path.relative_to(folder).as_posix()
        if path.is_symlink():
            found[name] = path.readlink()
        elif path.is_dir():
            found[name] = stat.S_IMODE(status.st_mode)
        else:
            found[name] = path.read_bytes(), stat.S_IMODE(status.st_mode), status.st_mtime_ns
    return found


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def files_holding(secret, folder):
    return [f for f in folder.rglob("*") if f.is_file() and secret.encode() in f.read_bytes()]
