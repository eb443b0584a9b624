"""The front ends' only door to the core, with the types that its methods return."""

from agent_core.agents.catalog import Catalog, Problem
from agent_core.mcp.connection import ServerStatus
from agent_core.mcp.offers import Offer
from agent_core.runtime.replay import Replay
from agent_core.runtime.runtime import Runtime
from agent_core.sandbox.sandbox import Health

__all__ = ["Catalog", "Health", "Offer", "Problem", "Replay", "Runtime", "ServerStatus"]
