"""The icon in the system's tray, and the notifications that come from it."""

import html
import shutil
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QProcess
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from agent_core.assets import asset
from desktop.widgets import bring_forward

if TYPE_CHECKING:
    from desktop.window import MainWindow


class Tray(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._notified_chat: str | None = None
        self.icon = QSystemTrayIcon(QIcon(str(asset("icons/app.svg"))), self)
        self.icon.setToolTip("Deskhand")
        menu = QMenu(window)
        menu.addAction(self.tr("Open Deskhand"), lambda: bring_forward(window))
        menu.addAction(self.tr("Quick ask"), window.show_quick)
        menu.addSeparator()
        menu.addAction(self.tr("Quit"), window.ask_to_quit)
        self.icon.setContextMenu(menu)
        self.icon.activated.connect(self._clicked)
        self.icon.messageClicked.connect(self._open_notified_chat)
        self.icon.show()  # if there is no tray yet, Qt adds it when one appears

    def notify(self, chat: str, what: str, title: str) -> None:
        self._notified_chat = chat
        if QSystemTrayIcon.isSystemTrayAvailable():
            self.icon.showMessage(what, title, self.icon.icon())
        elif sender := shutil.which("notify-send"):  # GNOME has notifications, and no tray
            words = ["--app-name=Deskhand", "--", what, html.escape(title, quote=False)]
            QProcess.startDetached(sender, words)

    def _clicked(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger:
            bring_forward(self._window)

    def _open_notified_chat(self) -> None:
        if self._notified_chat:
            self._window.show_chat(self._notified_chat)
