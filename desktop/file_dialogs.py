"""Dialogs for opening files. Each starts where the last one ended, also after a restart."""

from pathlib import Path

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


def _last_folder() -> str:
    folder = str(Remembered().value("folder", ""))
    return folder if folder and Path(folder).is_dir() else str(Path.home())


def _remember(chosen: str) -> str:
    if chosen:
        Remembered().setValue("folder", str(Path(chosen).parent))
    return chosen
