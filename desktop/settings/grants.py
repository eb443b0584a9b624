"""What Deskhand may do without asking."""

from functools import partial

from agent_core.config.settings import Grant, Settings, fault_of
from desktop.bridge import Bridge
from desktop.file_dialogs import choose_folder
from desktop.settings.page import Page
from desktop.widgets import (
    STRETCH,
    ElidedLabel,
    Glyph,
    button,
    clear,
    column,
    frame,
    icon_button,
    label,
    row,
)
from desktop.wrapping import flow


class GrantsPage(Page):
    def __init__(self, bridge: Bridge) -> None:
        about = self.tr(
            "Deskhand reads what you attach, and asks about anything else unless it is listed "
            "here. Credential folders and .env files stay closed, even inside these folders."
        )
        super().__init__(bridge, self.tr("Folders"), about)
        self.rows = column()
        read = button(self.tr("Allow reading…"), partial(self._pick, "read"), icon_name="plus")
        write = button(self.tr("Allow changes…"), partial(self._pick, "write"), icon_name="plus")
        self.body.addLayout(flow(read, write))
        self.body.addLayout(self.rows)

    def show_settings(self, settings: Settings) -> None:
        clear(self.rows)
        kinds = {"read": self.tr("Read"), "write": self.tr("Read and change")}
        # Hosts and MCP servers are listed on their own pages.
        grants = [grant for grant in settings.grants if grant.kind not in ("host", "site", "mcp")]
        for grant in grants:
            name = self.tr("Take back {0}").format(grant.target)
            line = row(
                Glyph("folder" if grant.kind in kinds else "shield"),
                ElidedLabel(grant.target or grant.kind, middle=True),
                STRETCH,
                label(kinds.get(grant.kind, grant.kind), "small"),
                icon_button("trash", name, partial(set_grant, self.bridge, grant, False)),
                margins=(12, 8, 8, 8),
            )
            self.rows.addWidget(frame(line, "card"))
            if fault := fault_of(grant):
                self.rows.addWidget(label(fault, "danger", wrap=True))
        if not grants:
            self.rows.addWidget(label(self.tr("Nothing is allowed in advance."), "small"))

    def _pick(self, kind: str) -> None:
        if folder := choose_folder(self, self.tr("Choose a folder")):
            set_grant(self.bridge, Grant(kind=kind, target=folder), True)


def set_grant(bridge: Bridge, grant: Grant, is_given: bool) -> None:
    bridge.change_settings(
        lambda now: {"grants": [g for g in now.grants if g != grant] + [grant] * is_given}
    )
