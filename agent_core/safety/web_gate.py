"""Whether something may leave this computer. Every tool that uses the web passes through here."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable

from agent_core.config.network import WebSettings
from agent_core.config.settings import Grant
from agent_core.errors import DeskhandError
from agent_core.safety.addresses import host_of, is_allowed, port_of, special_host
from agent_core.safety.approvals import Approvals
from agent_core.safety.network import NetworkPolicy
from agent_core.safety.permit import Permit
from agent_core.safety.provenance import (
    TextsOf,
    holds_local_content,
    source_texts,
    user_wrote,
    was_allowed,
    was_given,
)
from agent_core.storage.run_log import RunLog

SEARCH_GRANT = Grant(kind="search", target="the web")
STAND_IN_VARIABLE = "DESKHAND_WEB_STAND_IN"


class WebGate:
    def __init__(
        self,
        log: RunLog,
        approvals: Approvals,
        settings: WebSettings,
        network: Callable[[], Awaitable[NetworkPolicy]],
        local_only: Callable[[], bool],
        texts_of: TextsOf,
    ) -> None:
        self._texts_of = texts_of
        self._log = log
        self._approvals = approvals
        self._settings = settings
        self._network = network
        self._local_only = local_only
        self._asking_to_search = asyncio.Lock()

    @property
    def is_open(self) -> bool:
        return not self._local_only()

    def require_open(self) -> None:
        if not self.is_open:
            raise DeskhandError(
                "Refused: this chat is kept on this computer, so it can't use the web. Go on "
                "without it, or tell the user.",
                "refused",
            )

    async def address(self, address: str, purpose: str, archived: bool = False) -> Permit:
        """To fetch `address`, a clean one. Its range is judged later, when it is resolved."""
        self.require_open()
        granted = self._granted("host") + self._granted("site")
        free = not self._is_private() or is_allowed(address, granted)
        if not (free or was_given(address, self._log.lineage, self._texts_of)):
            action = "Ask an archive for" if archived else "Fetch"
            title = f"{action} an address that the model wrote, and could have put file content in"
            await self._approvals.require(
                "address", title, address, Grant(kind="site", target=host_of(address))
            )
        return await self._permit(purpose)

    async def special_address(self, address: str, refusal: DeskhandError) -> Permit:
        """A host in a special range is put to the user only if they named it themselves."""
        host = host_of(address)
        named = re.compile(rf"(?<![\w.-]){re.escape(host)}(?![\w-]|\.\w)", re.IGNORECASE)
        if not (self._approvals.interactive and user_wrote(named, self._log.lineage)):
            raise refusal
        target = f"{f'[{host}]' if ':' in host else host}:{port_of(address)}"
        detail = f"{address}\n\nIt is on this computer or your own network, not on the public web."
        await self._approvals.require(
            "host", f"Reach {target}", detail, Grant(kind="host", target=target)
        )
        return await self._permit("fetch", target)

    async def video(self, video: str, address: str) -> Permit:
        """A video's id is all that is sent, in whatever form of address it was given."""
        events = self._log.lineage
        in_sources = (video in text for text in source_texts(events, self._texts_of))
        if user_wrote(re.compile(re.escape(video)), events) or any(in_sources):
            return await self._permit("video")
        return await self.address(address, "video")

    async def search(self, query: str, service: str, *hosts: str) -> Permit:
        """To send words of the model's to `service`. `hosts` are servers that the user set up."""
        self.require_open()
        async with self._asking_to_search:
            if self._is_private() and not self._may_search():
                # On one line: blank ones could push the rest out of sight.
                detail = f"{' '.join(query.split())}\n\nThis query goes to {service}."
                title = "Let this chat, which holds your files, search the web from now on"
                await self._approvals.require("search", title, detail)
        return await self._permit("search", *hosts)

    def _is_private(self) -> bool:
        return holds_local_content(self._log.lineage)

    def _may_search(self) -> bool:
        return SEARCH_GRANT in self._approvals.grants or was_allowed("search", self._log.lineage)

    def _granted(self, kind: str) -> list[str]:
        return [grant.target for grant in self._approvals.grants if grant.kind == kind]

    async def _permit(self, purpose: str, *hosts: str) -> Permit:
        network = await self._network()
        self.require_open()  # the chat may have been made local-only while the user was asked
        stand_in = os.environ.get(STAND_IN_VARIABLE) or None
        if stand_in and special_host(host_of(stand_in)) != "loopback":
            raise DeskhandError(f"{STAND_IN_VARIABLE} must be an address on loopback. Unset it.")
        return Permit(
            purpose=purpose,
            network=vars(network),
            allowed_hosts=[*self._granted("host"), *hosts],
            seconds=self._settings.timeout_seconds,
            contact=self._settings.contact,
            stand_in=stand_in,
        )
