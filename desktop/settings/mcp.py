"""MCP servers: adding them, seeing their state and tools, and trusting them."""

import json
import shlex
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QFrame, QPlainTextEdit

from agent_core.config.mcp import MCPServer
from agent_core.config.mcp_secrets import sign_in_key
from agent_core.config.settings import Grant, Settings
from agent_core.errors import DeskhandError
from agent_core.safety.mcp_gate import trust_in
from desktop.bridge import Bridge
from desktop.settings.grants import set_grant
from desktop.settings.page import Page, section
from desktop.theme import monospace_font
from desktop.widgets import (
    STRETCH,
    ElidedLabel,
    Glyph,
    Status,
    button,
    clear,
    column,
    discard,
    frame,
    icon_button,
    label,
    named,
    row,
    set_role,
    set_tip,
)
from desktop.wrapping import Checkbox

if TYPE_CHECKING:
    from concurrent.futures import Future

    from agent_core.runtime import ServerStatus

REFRESH_MS = 500
EXAMPLE = '{"mcpServers": {\n  "time": {"command": "uvx", "args": ["mcp-server-time"]}\n}}'


class MCPPage(Page):
    def __init__(self, bridge: Bridge) -> None:
        about = self.tr(
            "A server gives Deskhand more tools. It runs outside the sandbox and the folder "
            "rules, so add only those that you would install. Each call asks you first, until you "
            "trust it."
        )
        super().__init__(bridge, self.tr("MCP servers"), about, REFRESH_MS)
        self.cards: dict[str, ServerCard] = {}
        self._list = column(spacing=12)
        self.pasted = named(QPlainTextEdit(placeholderText=EXAMPLE), self.tr("Servers as JSON"))
        self.pasted.setProperty("role", "code")
        self.pasted.setFont(monospace_font())
        self.pasted.setFixedHeight(128)
        self.pasted.setTabChangesFocus(True)
        self.status = Status()
        self._hold = button(self.tr("Keep the secrets until I quit"), lambda: self._add(False))
        self._hold.hide()
        buttons = row(button(self.tr("Add and start"), self._add, "primary"), self._hold, STRETCH)
        about = self.tr("Paste its mcpServers JSON. Tokens and passwords go to the keyring.")
        self.body.addLayout(self._list)
        self.body.addWidget(
            section(self.tr("Add a server"), about, self.pasted, self.status, buttons)
        )

    def show_settings(self, settings: Settings) -> None:
        for name in self.cards.keys() - settings.mcpServers.keys():
            discard(self.cards.pop(name))
        for name, server in settings.mcpServers.items():
            if name not in self.cards:
                self.cards[name] = ServerCard(self.bridge, name)
                self.cards[name].edit_requested.connect(self._edit)
                self._list.addWidget(self.cards[name])
            self.cards[name].show_server(server, settings.grants)
            self.cards[name].show_account(sign_in_key(name) in settings.key_names)
        self.refresh()

    def refresh(self) -> None:
        def show(statuses: "dict[str, ServerStatus]") -> None:
            for name in statuses.keys() & self.cards.keys():
                self.cards[name].show_status(statuses[name])

        self.bridge.call(lambda runtime: runtime.mcp.statuses(), self, show, lambda _: None)

    def _add(self, keyring: bool = True) -> None:
        def added(names: list[str]) -> None:
            self.pasted.clear()
            self.status.say("")
            self.bridge.refresh_settings()
            for name in names:
                restart(self.bridge, name)

        def failed(error: DeskhandError) -> None:
            self.status.failed(error)
            self._hold.setVisible(error.code == "no_keyring")

        text = self.pasted.toPlainText()
        self._hold.hide()
        self.bridge.call(
            lambda runtime: runtime.mcp.add(text, keyring=keyring), self, added, failed
        )

    def _edit(self, text: str) -> None:
        self.pasted.setPlainText(text)
        self.pasted.setFocus()
        self.ensureWidgetVisible(self.pasted)


class ServerCard(QFrame):
    edit_requested = Signal(str)

    def __init__(self, bridge: Bridge, name: str) -> None:
        super().__init__()
        self._bridge = bridge
        self._name = name
        self._server: MCPServer
        self._grants: tuple[Grant, ...] = ()
        self._status: ServerStatus | None = None
        self.state = label(role="small")
        self._where = ElidedLabel(role="small", middle=True)
        self._problem = Status()
        self.used = self._switch(self.tr("On"), "")
        self.used.clicked.connect(lambda on: self._change(disabled=not on))
        tip = self.tr("Its tools run without asking, and may be sent what is in your files.")
        self.trusted = self._switch(self.tr("Trust all its tools"), tip)
        self.trusted.clicked.connect(lambda on: self._trust(None, on))
        tip = self.tr("Your word that it sends nothing out. Chats kept here may then use it.")
        self.local = self._switch(self.tr("Stays on this computer"), tip)
        self.local.clicked.connect(lambda on: self._change(local=on))
        self.tools: dict[str, QCheckBox] = {}
        self._tool_rows = column(spacing=6)
        self._tools = frame(self._tool_rows)
        self._tools.hide()
        self._unfold = button("", role="quiet", icon_name="chevron-down")
        self._unfold.clicked.connect(lambda: self._tools.setVisible(self._tools.isHidden()))
        self._start = button(self.tr("Start"), lambda: restart(bridge, name))
        self._is_signed_in = False
        self._signing_in: Future[None] | None = None
        self._account = button("", self._sign_in_or_out)
        self._signing = Status()
        head = row(
            Glyph("server"),
            ElidedLabel(name, "strong"),
            self.state,
            STRETCH,
            self._account,
            self._start,
            icon_button("pencil", self.tr("Edit {0}").format(name), self._edit),
            icon_button("trash", self.tr("Remove {0}").format(name), self._remove),
        )
        switches = row(self.used, self.trusted, self.local, STRETCH, self._unfold, spacing=16)
        self.setLayout(
            column(
                head, self._where, self._problem, self._signing, switches, self._tools, margins=16
            )
        )
        self.setProperty("role", "card")

    def show_server(self, server: MCPServer, grants: tuple[Grant, ...]) -> None:
        self._server, self._grants = server, grants
        self._where.setText(server.url or f"{server.command} {shlex.join(server.args)}")
        self.used.setChecked(not server.disabled)
        self.local.setChecked(server.local)
        self._start.setEnabled(not server.disabled)
        self._show_trust()

    def show_account(self, is_signed_in: bool) -> None:
        self._is_signed_in = is_signed_in
        text = self.tr("Sign out") if is_signed_in else self.tr("Sign in")
        self._account.setText(self.tr("Cancel") if self._signing_in else text)
        self._account.setVisible(bool(self._server.url))

    def _sign_in_or_out(self) -> None:
        bridge, name = self._bridge, self._name

        def ended(error: DeskhandError | None = None) -> None:
            self._signing_in = None
            self._signing.say(str(error or ""), "danger")
            bridge.refresh_settings()

        def signed_in(_: object) -> None:
            ended()
            restart(bridge, name)

        if self._signing_in:
            self._signing_in.cancel()
            ended()
        elif self._is_signed_in:
            bridge.call(lambda runtime: runtime.mcp.sign_out(name), self, ended, ended)
        else:
            browse = bridge.relay(self, lambda url: QDesktopServices.openUrl(QUrl(url)))
            self._signing_in = bridge.call(
                lambda runtime: runtime.mcp.sign_in(name, browse), self, signed_in, ended
            )
            self._signing.say(self.tr("Go on in your browser."))
            self.show_account(False)

    def show_status(self, status: "ServerStatus") -> None:
        states = {
            "stopped": (self.tr("Starts when it is needed"), "small"),
            "starting": (self.tr("Starting…"), "small"),
            "running": (self.tr("Running"), "success"),
            "failed": (self.tr("Failed"), "danger"),
        }
        text, role = (self.tr("Off"), "small") if self._server.disabled else states[status.state]
        self.state.setText(text)
        set_role(self.state, role)
        self._problem.say(status.problem, "danger")
        self._start.setText(self.tr("Start") if status.state == "stopped" else self.tr("Restart"))
        if not self._status or status.tools != self._status.tools:
            self._show_tools(status)
        self._status = status

    def _show_tools(self, status: "ServerStatus") -> None:
        rows = self._tool_rows
        clear(rows)
        self.tools = {}
        tools = status.tools or ()
        count = self.tr("1 tool") if len(tools) == 1 else self.tr("{0} tools").format(len(tools))
        self._unfold.setText(count)
        self._unfold.setVisible(status.tools is not None)
        if tools:
            rows.addWidget(label(self.tr("A ticked tool runs without asking."), "small"))
        for tool in tools:
            box = self.tools[tool.name] = self._switch(tool.name[:48], tool.description[:1000])
            box.clicked.connect(lambda on=False, name=tool.name: self._trust(name, on))
            rows.addWidget(frame(row(box, ElidedLabel(tool.description, "small"), STRETCH)))
        self._show_trust()

    def _show_trust(self) -> None:
        whole = trust_in(self._name) in self._grants
        self.trusted.setChecked(whole)
        for tool, box in self.tools.items():
            box.setChecked(whole or trust_in(self._name, tool) in self._grants)
            box.setEnabled(not whole)

    def _switch(self, text: str, tip: str) -> QCheckBox:
        box = Checkbox(text)
        set_tip(box, tip)
        return box

    def _trust(self, tool: str | None, trusted: bool) -> None:
        set_grant(self._bridge, trust_in(self._name, tool), trusted)

    def _change(self, **fields: bool) -> None:
        name = self._name

        def change(now: Settings) -> dict[str, object]:
            server = now.mcpServers[name].model_copy(update=fields)
            return {"mcpServers": now.mcpServers | {name: server}}

        self._bridge.change_settings(change)

    def _edit(self) -> None:
        servers = {self._name: self._server.model_dump(mode="json", exclude_defaults=True)}
        self.edit_requested.emit(json.dumps({"mcpServers": servers}, indent=2, ensure_ascii=False))

    def _remove(self) -> None:
        bridge, name = self._bridge, self._name
        bridge.call(
            lambda runtime: runtime.mcp.remove(name),
            bridge,
            lambda _: bridge.refresh_settings(),
        )


def restart(bridge: Bridge, name: str) -> None:
    bridge.call(lambda runtime: runtime.mcp.restart(name), bridge)
