"""How an agent behaves. Unknown fields are kept, and can be read as attributes."""

from pydantic import BaseModel, ConfigDict, Field

from agent_core.config.models import Tier


class Section(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class LLMConfig(Section):
    tier: Tier = "strong"
    temperature: float | None = None
    max_tokens: int | None = Field(None, gt=0)


class ExecutionConfig(Section):
    max_iterations: int = Field(30, gt=0)
    max_clarifications: int = Field(3, ge=0)
    max_seconds: float = Field(1800, gt=0)
    max_cost: float | None = Field(None, ge=0)
    silence_seconds: float | None = Field(None, gt=0)
    """The longest silence accepted from a model. Unset, local models get longer than hosted."""
    exact: bool = False
    strip_articles: bool = False
    """Lower-case an exact answer and drop its articles."""
    review: bool = True


class SearchConfig(Section):
    max_searches: int = Field(12, ge=0)


class PromptsConfig(Section):
    system_prompt: str | None = None
    """Replaces the built-in instructions."""


class AgentConfig(Section):
    llm: LLMConfig = Field(default_factory=LLMConfig)
    execution: ExecutionConfig = Field(default_factory=ExecutionConfig)
    search: SearchConfig = Field(default_factory=SearchConfig)
    prompts: PromptsConfig = Field(default_factory=PromptsConfig)
