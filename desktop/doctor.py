"""In a helper process: `deskhand doctor`'s check that a window can be drawn."""

import os
import sys

from agent_core.assets import asset
from agent_core.errors import DeskhandError
from desktop.frozen import prepare_qt

_SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def try_window() -> str:
    if sys.platform == "linux" and not any(map(os.environ.get, _SCREEN_VARIABLES)):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    prepare_qt()
    from PySide6.QtCore import qVersion
    from PySide6.QtGui import QFontDatabase, QIcon, QImageReader
    from PySide6.QtMultimedia import QMediaPlayer
    from PySide6.QtWidgets import QApplication, QLabel

    application = QApplication([])
    parts = {
        "fonts": QFontDatabase.families(),
        "drawing of widgets": not QLabel("Deskhand").grab().isNull(),
        "icons": not QIcon(str(asset("icons/app.svg"))).pixmap(16).isNull(),
        "JPEG reader": b"jpeg" in QImageReader.supportedImageFormats(),
        "player for recordings": QMediaPlayer().isAvailable(),
    }
    if missing := [name for name, found in parts.items() if not found]:
        raise DeskhandError(f"The window has no {' and no '.join(missing)}.")
    where = application.platformName()
    return f"Qt {qVersion()} drew text and icons ({where}), and loaded the player for recordings."
