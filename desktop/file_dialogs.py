"""Dialogs for files. Each starts where the last of its kind ended, also after a restart."""

import re
from pathlib import Path

from PySide6.QtCore import QStandardPaths, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from desktop.remembered import Remembered


def choose_files(parent: QWidget, title: str) -> list[str]:
    chosen = QFileDialog.getOpenFileNames(parent, title, _last_folder())[0]
    _remember(chosen[0] if chosen else "")
    return chosen


def choose_file(parent: QWidget, title: str, kinds: str) -> str:
    return _remember(QFileDialog.getOpenFileName(parent, title, _last_folder(), kinds)[0])


def choose_folder(parent: QWidget, title: str) -> str:
    return _remember(QFileDialog.getExistingDirectory(parent, title, _last_folder()))


def choose_where(parent: QWidget, title: str, name: str | Path, kinds: str = "") -> Path | None:
    """Where to save. A name with none of the suffixes in `kinds` gets that of the chosen kind."""
    from agent_core.safety.scratch import unused_path

    chosen, kind = QFileDialog.getSaveFileName(parent, title, str(save_folder() / name), kinds)
    if not _remember(chosen, "save_folder"):
        return None
    target, suffixes = Path(chosen), re.findall(r"\*(\.\w+)", f"{kind} {kinds}")
    if not suffixes or target.suffix.lower() in suffixes:
        return target
    # The dialog has not asked about replacing a file of the longer name.
    return unused_path(target.parent, target.name + suffixes[0])


def open_path(path: Path) -> bool:
    """In the program that the system has for it. Says whether there is one."""
    return QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def save_folder() -> Path:
    downloads = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DownloadLocation)
    return Path(_last_folder("save_folder", downloads))


def _last_folder(key: str = "folder", usual: str = "") -> str:
    folders = (str(Remembered().value(key, "")), usual, str(Path.home()))
    return next((folder for folder in folders if folder and Path(folder).is_dir()), "")


def _remember(chosen: str, key: str = "folder") -> str:
    if chosen:
        Remembered().setValue(key, str(Path(chosen).parent))
    return chosen
