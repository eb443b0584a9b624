"""The entries of the Provider box, and which fields each of them needs."""

from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QCoreApplication

from agent_core.config.models import (
    HOSTED_PROVIDERS,
    PROVIDER_NAMES,
    ModelSpec,
    usual_address,
)

NONE, COMPATIBLE, EMBEDDED, OTHER = "", "compatible", "local", "other"

Need = Literal["no", "rarely", "optional", "yes"]
"""A field that is rarely needed is folded away."""


@dataclass(frozen=True)
class Entry:
    label: str
    prefix: str
    """What litellm wants before the model's name."""
    address: Need = "no"
    example_address: str = ""
    key: Need = "yes"
    key_by_address: bool = False
    """Each server has a key of its own, so that no other's is sent there."""
    lists_models: bool = False
    example_model: str = ""


def entries() -> dict[str, Entry]:
    def named(name: str) -> tuple[str, str]:
        return PROVIDER_NAMES[name], f"{name}/"

    def on_a_port(name: str, key: Need) -> Entry:
        return Entry(*named(name), "optional", usual_address(name) or "", key, lists_models=True)

    return {
        **{name: Entry(*named(name)) for name in HOSTED_PROVIDERS},
        "openrouter": Entry(
            *named("openrouter"), "rarely", usual_address("openrouter") or "", lists_models=True
        ),
        "azure": Entry(
            *named("azure"),
            "yes",
            "https://your-resource.openai.azure.com",
            key_by_address=True,
            example_model=QCoreApplication.translate("providers", "The deployment's name"),
        ),
        "bedrock": Entry(
            *named("bedrock"),
            "rarely",
            key="optional",
            example_model=QCoreApplication.translate("providers", "Model or inference profile ID"),
        ),
        "ollama": on_a_port("ollama", "no"),
        "lm_studio": on_a_port("lm_studio", "rarely"),
        COMPATIBLE: Entry(
            QCoreApplication.translate("providers", "OpenAI-compatible server"),
            "openai/",
            "yes",
            "http://localhost:8080/v1",
            "optional",
            key_by_address=True,
            lists_models=True,
        ),
        EMBEDDED: Entry(
            QCoreApplication.translate("providers", "Built-in, on this computer"),
            "local/",
            key="no",
        ),
        OTHER: Entry(
            QCoreApplication.translate("providers", "Another provider"),
            "",
            "optional",
            key="optional",
            example_model="mistral/mistral-large-latest",
        ),
    }


def entry_of(spec: ModelSpec) -> tuple[str, str]:
    """The entry to show for `spec`, and the model's name there."""
    provider, _, name = spec.model.partition("/")
    if spec.is_ollama:
        return "ollama", name
    if provider == "openai" and spec.api_base:
        return COMPATIBLE, name
    has_its_fields = not (provider in HOSTED_PROVIDERS and spec.api_base)
    if name and (spec.is_embedded or (provider in PROVIDER_NAMES and has_its_fields)):
        return provider, name
    return OTHER, spec.model
