"""Dialogs for files. Each starts where the last of its kind ended, also after a restart."""

from pathlib import Path

from PySide6.QtCore import QStandardPaths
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


def choose_where(parent: QWidget, title: str, name: str, kinds: str = "") -> tuple[str, str]:
    """The path to save to, or nothing, and which of `kinds` was chosen."""
    chosen, kind = QFileDialog.getSaveFileName(parent, title, str(save_folder() / name), kinds)
    return saved_at(chosen), kind


def save_folder() -> Path:
    downloads = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DownloadLocation)
    return Path(_last_folder("save_folder", downloads))


def saved_at(chosen: str) -> str:
    return _remember(chosen, "save_folder")


def _last_folder(key: str = "folder", usual: str = "") -> str:
    folders = (str(Remembered().value(key, "")), usual, str(Path.home()))
    return next((folder for folder in folders if folder and Path(folder).is_dir()), "")


def _remember(chosen: str, key: str = "folder") -> str:
    if chosen:
        Remembered().setValue(key, str(Path(chosen).parent))
    return chosen
