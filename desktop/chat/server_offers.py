"""Taking up an MCP server's prompt, or attaching one of its resources."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from agent_core.errors import DeskhandError
from desktop.chat.form_fields import FormFields
from desktop.forms import FormDialog
from desktop.session import Session
from desktop.widgets import label, named

if TYPE_CHECKING:
    from agent_core.runtime import Offer, Runtime


class PromptDialog(FormDialog):
    """`saved` gives the prompt's text, which the user reads before sending it."""

    def __init__(self, session: Session, offer: "Offer", parent: QWidget) -> None:
        super().__init__(session.bridge, offer.name, parent)
        self._offer = offer
        self.fields = FormFields(offer.arguments)
        self.save_button.setText(self.tr("Insert"))
        sent = self.tr("What you enter is sent to {0}.").format(offer.server)
        about = label(offer.description, wrap=True)
        self.lay_out(about, self.fields, label(sent, "small", wrap=True))

    def saving(self) -> Callable[["Runtime"], object]:
        offer, values = self._offer, self.fields.values()
        return lambda runtime: runtime.mcp.prompt(offer, values)


class ResourceDialog(FormDialog):
    """`saved` gives the path of a copy."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session.bridge, parent.tr("Attach from an MCP server"), parent)
        self._offers: list[Offer] = []
        self.search = named(QLineEdit(placeholderText=self.tr("Search")), self.tr("Search"))
        self.search.textChanged.connect(self._filter)
        self.list = named(QListWidget(), self.tr("Resources"))
        self.list.itemDoubleClicked.connect(lambda _: self.save_button.click())
        self.save_button.setText(self.tr("Attach"))
        self.lay_out(self.search, self.list)
        self.status.say(self.tr("Asking the servers…"))
        local_only = session.local_only
        self.bridge.call(
            lambda runtime: runtime.mcp.offers("resource", local_only=local_only),
            self,
            self._listed,
            self.status.failed,
        )

    def saving(self) -> Callable[["Runtime"], object]:
        if self.list.currentRow() < 0 or self.list.currentItem().isHidden():
            raise DeskhandError(self.tr("Choose one from the list."))
        offer = self._offers[self.list.currentRow()]

        async def keep(runtime: "Runtime") -> object:
            name, content = await runtime.mcp.resource(offer)
            return await runtime.keep_pasted(name, lambda: content)

        return keep

    def _listed(self, offers: "list[Offer]") -> None:
        self._offers = offers
        self.list.addItems([f"{one.server}: {one.name}    {one.description}" for one in offers])
        none = self.tr("No running server offers any. See Settings, MCP servers.")
        self.status.say("" if offers else none)
        self.list.setCurrentRow(0)
        self._filter()

    def _filter(self) -> None:
        for item in map(self.list.item, range(self.list.count())):
            item.setHidden(self.search.text().casefold() not in item.text().casefold())
