"""Backing up, restoring and importing."""

from agent_core.config.profile import Profile
from desktop.bridge import Bridge
from desktop.file_dialogs import open_path
from desktop.history.transfers import Transfers
from desktop.settings.page import Page, section
from desktop.widgets import STRETCH, Status, button, row


class HistoryPage(Page):
    def __init__(self, bridge: Bridge, transfers: Transfers) -> None:
        super().__init__(bridge, self.tr("History"), self.tr("Chats are kept on this computer."))
        backup = self.tr(
            "One file with your chats, memories and settings, and none of your keys. Restoring "
            "adds what is missing, and never overwrites."
        )
        buttons = row(
            button(self.tr("Back up…"), transfers.back_up),
            button(self.tr("Restore…"), transfers.restore),
            STRETCH,
        )
        self.body.addWidget(section(self.tr("Backup"), backup, buttons))
        importing = self.tr(
            "Export your data in the settings of ChatGPT or Claude, and choose the zip file that "
            "you are sent. Importing it again adds nothing twice."
        )
        choose = row(button(self.tr("Import…"), transfers.import_chats), STRETCH)
        self.body.addWidget(section(self.tr("From ChatGPT or Claude"), importing, choose))
        folder = Profile.current().data
        show = button(self.tr("Show the folder"), lambda: open_path(folder))
        self.body.addWidget(section(self.tr("Where it is"), str(folder), row(show, STRETCH)))
        self.status = Status()
        self.body.addWidget(self.status)
        transfers.reported.connect(self.status.say)  # the main window may be behind this one
