"""What an agent's hooks and its loop share during one run."""

from agent_core.agents.compaction import Compactor
from agent_core.agents.conversation import Conversation
from agent_core.agents.guards import Guards
from agent_core.agents.supervisor import Supervisor
from agent_core.config.agent import ExecutionConfig
from agent_core.tools.context import AgentContext


class Turn:
    def __init__(
        self, task: str, context: AgentContext, limits: ExecutionConfig, conversation: Conversation
    ) -> None:
        self.guards = Guards(context, limits, conversation)
        self.compactor = Compactor(task, context, conversation)
        self.supervisor = Supervisor(task, context, limits, conversation)
        self.must_finish = False
        """Only the tools that finish are offered."""
