"""Search services, allowed hosts, the proxy and certificates."""

import asyncio
from functools import partial

from pydantic import BaseModel, ValidationError
from PySide6.QtWidgets import QComboBox, QLineEdit

from agent_core.config.network import KEYED_SEARCH, PROXY_KEY, NetworkSettings, WebSettings
from agent_core.config.settings import Grant, Settings
from agent_core.errors import DeskhandError
from agent_core.safety.addresses import host_entry
from agent_core.safety.network import NetworkPolicy
from desktop.bridge import Bridge
from desktop.file_dialogs import choose_file
from desktop.settings.grants import set_grant
from desktop.settings.keys import KeyEditor
from desktop.settings.page import Page, cause_of, form, section
from desktop.widgets import (
    STRETCH,
    ElidedLabel,
    Status,
    button,
    clear,
    column,
    frame,
    icon_button,
    label,
    named,
    row,
)

_SECTIONS: dict[str, type[BaseModel]] = {"network": NetworkSettings, "web": WebSettings}


class PasswordEditor(KeyEditor):
    def _show_source(self, source: str) -> None:
        super()._show_source(source)
        self.field.setPlaceholderText(self.tr("For the user named in the address"))
        self.state.setVisible(bool(source))


class WebPage(Page):
    def __init__(self, bridge: Bridge) -> None:
        about = self.tr("Research works with no key and no set-up. Changes need no restart.")
        super().__init__(bridge, self.tr("Web and network"), about)
        self.keys = {name: KeyEditor(bridge, name) for name in KEYED_SEARCH}
        self.keys[PROXY_KEY] = PasswordEditor(bridge, PROXY_KEY)
        for editor in self.keys.values():
            editor.save.setText(self.tr("Save"))
        self._add_search()
        self._add_hosts()
        self._add_proxy()
        self._add_certificates()

    def show_settings(self, settings: Settings) -> None:
        network = settings.network
        manual = network.proxy not in ("system", "none")
        # "This proxy" stays chosen while its address is still to be typed.
        if manual or self.mode.currentData() != "manual":
            self.mode.setCurrentIndex(self.mode.findData("manual" if manual else network.proxy))
        self._show_proxy_fields()
        texts = {
            self.searxng: settings.web.searxng_url,
            self.contact: settings.web.contact,
            self.proxy: network.proxy if manual else self.proxy.text(),
            self.bypass: ", ".join(network.bypass),
        }
        for field, text in texts.items():
            if not field.isModified():
                field.setText(text or "")
        self.ca_file.setText(str(network.ca_file or self.tr("Only the system's")))
        self._forget_ca.setEnabled(network.ca_file is not None)
        self._show_hosts(settings.grants)
        for editor in self.keys.values():
            editor.refresh()

    def _add_search(self) -> None:
        status = Status()
        self.searxng = self._field("web", "searxng_url", "https://search.example.org", status)
        self.contact = self._field(
            "web", "contact", self.tr("An email address, for Crossref and Wikimedia only"), status
        )
        fields = form(
            *((title, self.keys[name]) for name, title in KEYED_SEARCH.items()),
            ("SearXNG", self.searxng),
            (self.tr("Contact"), self.contact),
        )
        about = self.tr(
            "The services that you set up are tried in this order, and then the public search "
            "engines. With a contact, Crossref and Wikipedia answer more requests a minute."
        )
        self.body.addWidget(section(self.tr("Search"), about, fields, status))

    def _add_hosts(self) -> None:
        self.host = named(QLineEdit(placeholderText="wiki.example.org"), self.tr("Host to allow"))
        self.host.returnPressed.connect(self._allow_host)
        self._hosts, self._host_status = column(spacing=0), Status()
        adding = row(self.host, button(self.tr("Allow"), self._allow_host, icon_name="plus"))
        about = self.tr(
            "Hosts on this computer or your own network are refused unless they are listed here. "
            "A listed host is also fetched without asking, even in a chat that holds your files."
        )
        parts = (adding, self._host_status, self._hosts)
        self.body.addWidget(section(self.tr("Allowed hosts"), about, *parts))

    def _add_proxy(self) -> None:
        status = Status()
        self.mode = QComboBox()
        modes = {
            "system": self.tr("Follow the system"),
            "none": self.tr("No proxy"),
            "manual": self.tr("This proxy"),
        }
        for name, text in modes.items():
            self.mode.addItem(text, name)
        self.mode.activated.connect(lambda: self._choose_mode(status))
        self.proxy = self._field("network", "proxy", "http://user@proxy.example.org:8080", status)
        self.bypass = self._field("network", "bypass", "example.org, 10.0.0.0/8", status)
        self._proxy_form = form(
            (self.tr("Use"), self.mode),
            (self.tr("Address"), self.proxy),
            (self.tr("Password"), self.keys[PROXY_KEY]),
            (self.tr("Bypass for"), self.bypass),
        )
        about = self.tr(
            "For models, downloads and the web. This computer is always reached directly."
        )
        self.body.addWidget(section(self.tr("Proxy"), about, self._proxy_form, status))

    def _add_certificates(self) -> None:
        self.ca_file, self._ca_status = ElidedLabel(middle=True), Status()
        self._forget_ca = icon_button(
            "trash",
            self.tr("Stop trusting this file"),
            lambda: self._save("network", "ca_file", None, self._ca_status),
        )
        choose = button(self.tr("Choose a CA file…"), self._pick_ca_file)
        about = self.tr(
            "Certificates are always verified. If your organisation signs its own and the system "
            "does not know them, choose its CA file."
        )
        line = row(self.ca_file, STRETCH, choose, self._forget_ca)
        self.body.addWidget(section(self.tr("Certificates"), about, line, self._ca_status))

    def _field(self, part: str, name: str, hint: str, status: Status) -> QLineEdit:
        field = QLineEdit(placeholderText=hint)
        field.editingFinished.connect(
            lambda: field.setModified(not self._save(part, name, field.text(), status))
        )
        return field

    def _save(self, part: str, name: str, value: object, status: Status) -> bool:
        try:
            _SECTIONS[part].model_validate({name: value})
        except ValidationError as error:
            status.say(self.tr("Not saved: {0}.").format(cause_of(error)), "danger")
            return False
        status.say("")
        self.bridge.change_settings(
            lambda now: {part: {**getattr(now, part).model_dump(exclude_unset=True), name: value}}
        )
        return True

    def _choose_mode(self, status: Status) -> None:
        self._show_proxy_fields()
        mode = self.mode.currentData()
        if choice := self.proxy.text() if mode == "manual" else mode:
            self._save("network", "proxy", choice, status)

    def _show_proxy_fields(self) -> None:
        mode = self.mode.currentData()
        self._proxy_form.setRowVisible(self.proxy, mode == "manual")
        self._proxy_form.setRowVisible(self.keys[PROXY_KEY], mode == "manual")
        self._proxy_form.setRowVisible(self.bypass, mode != "none")

    def _pick_ca_file(self) -> None:
        kinds = self.tr("Certificates (*.pem *.crt *.cer *.der);;All files (*)")
        path = choose_file(self, self.tr("Choose a CA file"), kinds)
        if path:
            self.bridge.call(
                lambda _: asyncio.to_thread(NetworkPolicy(ca_file=path).ssl_context),
                self,
                lambda _: self._save("network", "ca_file", path, self._ca_status),
                self._ca_status.failed,
            )

    def _allow_host(self) -> None:
        try:
            grant = Grant(kind="host", target=host_entry(self.host.text()))
        except DeskhandError as error:
            self._host_status.failed(error)
            return
        self._host_status.say("")
        self.host.clear()
        set_grant(self.bridge, grant, True)

    def _show_hosts(self, grants: tuple[Grant, ...]) -> None:
        clear(self._hosts)
        kinds = {"host": self.tr("Even if private"), "site": self.tr("Only if public")}
        for grant in (grant for grant in grants if grant.kind in kinds):
            take_back = self.tr("Take back {0}").format(grant.target)
            line = row(
                ElidedLabel(grant.target),
                STRETCH,
                label(kinds[grant.kind], "small"),
                icon_button("trash", take_back, partial(set_grant, self.bridge, grant, False)),
            )
            self._hosts.addWidget(frame(line))
