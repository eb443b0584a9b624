"""The servers in the settings, and the connections that all runs share."""

import asyncio
from collections.abc import Awaitable, Callable

from agent_core.config.keys import KeyStore
from agent_core.config.mcp import MCPServer
from agent_core.config.mcp_json import parse_servers
from agent_core.config.mcp_secrets import key_prefix, keys_named_in, without_secrets
from agent_core.config.settings import Settings, SettingsFile
from agent_core.mcp.connection import Connection, ServerStatus
from agent_core.safety.mcp_gate import without_trust_in
from agent_core.safety.network import NetworkPolicy


class MCPServers:
    def __init__(
        self,
        settings: SettingsFile,
        keys: KeyStore,
        network: Callable[[], Awaitable[NetworkPolicy]],
    ) -> None:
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
        made = self._connections[agent, name] = Connection(name, server, self._keys, self._network)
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
            await self._tidy(name, saved)
        return list(servers)

    async def remove(self, name: str) -> None:
        """With its secrets, and the trust in it."""

        def change(now: Settings) -> dict[str, object]:
            others = {other: server for other, server in now.mcpServers.items() if other != name}
            return {"mcpServers": others, "grants": without_trust_in([name], now)}

        await self._tidy(name, self._settings.update(change))

    async def close(self) -> None:
        await asyncio.gather(*(connection.stop() for connection in self._connections.values()))

    async def _tidy(self, name: str, settings: Settings) -> None:
        if connection := self._connections.pop((None, name), None):
            connection.retired = True
            await connection.stop()
        used = {key for server in settings.mcpServers.values() for key in keys_named_in(server)}
        for key in settings.key_names:
            if key.startswith(key_prefix(name)) and key not in used:
                await asyncio.to_thread(self._keys.delete, key)
