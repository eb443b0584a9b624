"""The model's way to propose a saved job."""

from pathlib import Path

from pydantic import Field

from agent_core.commands import RunOptions, RunSpec
from agent_core.config.agent import AgentConfig
from agent_core.config.settings import Grant
from agent_core.events import Effects
from agent_core.projects.jobs import Job
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.context import AgentContext


class ProposeJobTool(BaseTool):
    """Offer to save a task that runs by itself, on a schedule or when files land in a folder. The
    user confirms it on a card. Each run is a new chat that knows nothing of this one."""

    tool_family = "jobs"
    tool_effects = Effects(origin="model")

    name: str
    question: str = Field(description="The whole task")
    schedule: str | None = Field(None, description="Cron, in local time")
    watch: str | None = Field(None, description="A folder. Its new files are attached")
    files: list[str] = Field([], description="Files and folders to attach to each run")
    write: list[str] = Field([], description="Folders that it may change without asking")

    @classmethod
    def is_available(cls, context: AgentContext, config: AgentConfig) -> bool:
        """Not in a job's own run, which may not make more of itself."""
        is_users_own = context.scope.options.standing_grants and not context.log.parent
        return context.approvals.interactive and is_users_own

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @property
    def call_step(self) -> Step:
        return "write", f"the job “{self.name}”"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        def located(text: str) -> str:
            path: Path = context.paths.locate(text)
            context.paths.check(path, "read")
            return str(path)

        scope, jobs = context.scope, context.services.jobs
        writes = [Grant(kind="write", target=located(folder)) for folder in self.write]
        options = RunOptions(
            tiers=scope.options.tiers,
            tier=scope.options.tier,
            agent=scope.options.agent,
            local_only=scope.local_only,
            project=scope.project.id if scope.project else None,
            grants=(*(scope.project.grants if scope.project else ()), *writes),
        )
        spec = RunSpec(text=self.question, files=tuple(map(located, self.files)), options=options)
        watch = located(self.watch) if self.watch else None
        job = jobs.checked(
            Job(name=self.name, spec=spec, schedule=self.schedule or None, watch=watch)
        )
        # The terms come first, so that a long question can't push them out of sight.
        terms = [job.when, "Without asking, it may:", *(f"  {term}" for term in job.terms)]
        detail = "\n".join([*terms, "", self.question])
        await context.approvals.require("job", f"Save the job “{job.name}”", detail)
        jobs.save(job)
        return f"Saved. {job.when}. It runs only while Deskhand is open, and is listed under Jobs."
