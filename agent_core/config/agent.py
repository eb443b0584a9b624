"""How an agent behaves. Unknown fields are kept, and can be read as attributes."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from agent_core.config.mcp import MCPServer, ServerName
from agent_core.config.models import ModelSpec, Tier, web_address

EVERY_SERVER = "*"


class Section(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class LLMConfig(Section):
    tier: Tier = "strong"
    model: str | None = None
    """Takes the place of the tier's model, unless the run names one."""
    api_base: str | None = None
    key_name: str | None = None
    temperature: float | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _normalised(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if "api_key" in given:
            raise ValueError("a key belongs in the keyring: use key_name, and `deskhand keys set`")
        return {"api_base" if name == "base_url" else name: one for name, one in given.items()}

    @field_validator("api_base")
    @classmethod
    def _is_web_address(cls, address: str | None) -> str | None:
        return web_address(address)

    @property
    def spec(self) -> ModelSpec | None:
        if not (self.model or "").strip():
            return None
        return ModelSpec(**self.model_dump(include=set(ModelSpec.model_fields)))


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
    instructions: str | None = None
    """Follows them."""
    initial_user_request: str | None = None
    """Wraps each of the user's messages, which stands where `{task}` does."""

    @field_validator("initial_user_request")
    @classmethod
    def _keeps_the_task(cls, template: str | None) -> str | None:
        if template and "{task}" not in template:
            raise ValueError("it must hold {task}, where the user's message goes")
        return template


class MCPConfig(Section):
    servers: tuple[str, ...] | None = None
    """Which of the settings' servers to use. Unset, an agent with the default tools has all."""
    mcpServers: dict[ServerName, MCPServer] = Field(default_factory=dict)
    """The agent's own."""


class AgentConfig(Section):
    llm: LLMConfig = Field(default_factory=LLMConfig)
    execution: ExecutionConfig = Field(default_factory=ExecutionConfig)
    search: SearchConfig = Field(default_factory=SearchConfig)
    prompts: PromptsConfig = Field(default_factory=PromptsConfig)
    mcp: MCPConfig = Field(default_factory=MCPConfig)

    @model_validator(mode="before")
    @classmethod
    def _without_empty_sections(cls, given: Any) -> Any:
        """In YAML, a heading whose lines are commented out is null."""
        if not isinstance(given, dict):
            return given
        return {k: v for k, v in given.items() if v is not None or k not in cls.model_fields}
