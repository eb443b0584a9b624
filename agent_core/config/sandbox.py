"""How a model's Python code is confined."""

from typing import Literal

from pydantic import Field

from agent_core.config.agent import Section

BackendChoice = Literal["auto", "native", "docker", "process"]


class SandboxSettings(Section):
    backend: BackendChoice = "auto"
    memory_mb: int = Field(4096, ge=256)
    disk_mb: int = Field(1024, ge=1)
    processes: int = Field(32, ge=4)
