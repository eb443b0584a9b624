"""The servers in the settings, and the connections that all runs share."""

import asyncio
import base64
import mimetypes
from collections.abc import Awaitable, Callable
from pathlib import Path, PurePosixPath

from agent_core.config.keys import KeyStore
from agent_core.config.mcp import MCPServer
from agent_core.config.mcp_json import parse_servers
from agent_core.config.mcp_secrets import key_prefix, keys_named_in, sign_in_key, without_secrets
from agent_core.config.settings import Settings, SettingsFile
from agent_core.errors import DeskhandError
from agent_core.mcp.connection import Connection, ServerStatus
from agent_core.mcp.offers import Offer
from agent_core.safety.mcp_gate import without_trust_in
from agent_core.safety.network import NetworkPolicy

OFFERS_SECONDS = 20


class MCPServers:
    def __init__(
        self,
        settings: SettingsFile,
        keys: KeyStore,
        network: Callable[[], Awaitable[NetworkPolicy]],
        locks: Path,
    ) -> None:
        self._locks = locks
        self._settings = settings
        self._keys = keys
        self._network = network
        self._connections: dict[tuple[str | None, str], Connection] = {}

    def connection(self, name: str, server: MCPServer, agent: str | None = None) -> Connection:
        """`agent` is given for a server of its own. An edited server's connection is replaced."""
        known = self._connections.get((agent, name))
        if known and known.server.model_dump() == server.model_dump():
            return known
        if known:
            known.retired = True
            known.kill()
        made = self._connections[agent, name] = Connection(
            name, server, self._keys, self._network, self._locks
        )
        return made

    def statuses(self) -> dict[str, ServerStatus]:
        servers = self._settings.load().mcpServers
        return {name: self.connection(name, server).status for name, server in servers.items()}

    async def restart(self, name: str) -> None:
        if (server := self._settings.load().mcpServers.get(name)) and not server.disabled:
            connection = self.connection(name, server)
            await connection.stop()
            await connection.start()

    async def add(self, pasted: str, *, keyring: bool = True) -> list[str]:
        """Save the servers, and return their names. Without `keyring`, secrets last until quitting.

        One that takes the place of another is trusted only if it runs the same thing.
        """
        servers = {}
        for name, given in parse_servers(pasted).items():
            servers[name], secrets = without_secrets(name, given)
            for key, secret in secrets.items():
                await asyncio.to_thread(
                    self._keys.save if keyring else self._keys.hold, key, secret
                )

        def change(now: Settings) -> dict[str, object]:
            before = {name: server.identity for name, server in now.mcpServers.items()}
            new = [name for name, one in servers.items() if before.get(name) != one.identity]
            return {"mcpServers": now.mcpServers | servers, "grants": without_trust_in(new, now)}

        saved = self._settings.update(change)
        for name in servers:
            await self._drop_unused(name, saved)
        return list(servers)

    async def remove(self, name: str) -> None:
        """With its secrets, and the trust in it."""

        def change(now: Settings) -> dict[str, object]:
            others = {other: server for other, server in now.mcpServers.items() if other != name}
            return {"mcpServers": others, "grants": without_trust_in([name], now)}

        await self._drop_unused(name, self._settings.update(change))

    async def sign_in(self, name: str, open_url: Callable[[str], object]) -> None:
        """`open_url` shows the user's browser an address on loopback, and must not block."""
        if not (connection := self._saved(name)).server.url:
            raise DeskhandError(f"{name} is a program, and only an address has a sign-in.", "usage")
        await connection.sign_in(open_url)

    async def sign_out(self, name: str) -> None:
        await self._saved(name).sign_out()

    async def offers(self, kind: str, *, local_only: bool) -> list[Offer]:
        """Each `prompt` or `resource`. A server that fails or is slow to start is left out."""

        async def of(name: str) -> list[Offer]:
            try:
                async with asyncio.timeout(OFFERS_SECONDS):
                    listed = await self._saved(name).request("list_offers", kind=kind)
            except (DeskhandError, TimeoutError):
                return []
            return [Offer(server=name, kind=kind, **one) for one in listed]

        servers = self._settings.load().mcpServers.items()
        usable = [
            name for name, one in servers if not one.disabled and (one.local or not local_only)
        ]
        return [offer for found in await asyncio.gather(*map(of, usable)) for offer in found]

    async def prompt(self, offer: Offer, values: dict[str, str]) -> str:
        connection = self._saved(offer.server)
        return str(await connection.request("get_prompt", name=offer.name, arguments=values))

    async def resource(self, offer: Offer) -> tuple[str, bytes]:
        """A name for it as a file, and its content."""
        result = await self._saved(offer.server).request("read_resource", uri=offer.uri)
        files, name = result["files"], PurePosixPath(offer.name).name
        if not mimetypes.guess_type(name)[0]:
            name += mimetypes.guess_extension(result["type"]) or (".bin" if files else ".txt")
        if files:
            return name, base64.b64decode(files[0]["base64"])
        return name, self._keys.redact(result["text"]).encode(errors="replace")

    async def close(self) -> None:
        await asyncio.gather(*(connection.stop() for connection in self._connections.values()))

    def _saved(self, name: str) -> Connection:
        servers = self._settings.load().mcpServers
        if name not in servers:
            advice = f"Use one of: {', '.join(servers)}." if servers else "Add it in Settings."
            raise DeskhandError(f"There is no MCP server named {name}. {advice}", "usage")
        return self.connection(name, servers[name])

    async def _drop_unused(self, name: str, settings: Settings) -> None:
        """The server's old connection, and the keys that nothing refers to any more."""
        if connection := self._connections.pop((None, name), None):
            connection.retired = True
            await connection.stop()
        used = {key for server in settings.mcpServers.values() for key in keys_named_in(server)}
        used |= {sign_in_key(name)} if name in settings.mcpServers else set()
        for key in settings.key_names:
            if key.startswith(key_prefix(name)) and key not in used:
                await asyncio.to_thread(self._keys.delete, key)
