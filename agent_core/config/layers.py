"""An agent's configuration in layers: defaults, settings, environment, its own, this run's."""

import os
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from agent_core.config.agent import AgentConfig, Section
from agent_core.config.settings import Settings, describe_invalid, fault_of
from agent_core.errors import DeskhandError

S = TypeVar("S", bound=Section)
Place = tuple[str | int, ...]

VARIABLE_PREFIX = "DESKHAND__"


def layered(saved: AgentConfig, own: S) -> S:
    return overlay(overlay(saved, from_environment()), own)


def overlay(under: Section, over: S) -> S:
    """`over`, with what it leaves unstated taken from `under`. A subclass stays that subclass."""
    fields = _stated(under)
    for name, value in over:
        below = getattr(under, name, None)
        if isinstance(value, Section) and isinstance(below, Section):
            fields[name] = overlay(below, value)
        elif name in _stated(over):
            fields[name] = value
    return type(over).model_validate(fields)


def changed(section: S, changes: Mapping[str, Any]) -> S:
    return type(section).model_validate({**_stated(section), **changes})


def from_environment() -> AgentConfig:
    """`DESKHAND__EXECUTION__MAX_ITERATIONS=10` sets `execution.max_iterations`."""
    sections: dict[str, dict[str, str]] = {}
    for variable in os.environ:
        if variable.startswith(VARIABLE_PREFIX) and (value := os.environ[variable].strip()):
            section, _, name = variable.removeprefix(VARIABLE_PREFIX).lower().partition("__")
            sections.setdefault(section, {})[name] = value
    try:
        return AgentConfig.model_validate(sections)
    except ValidationError as error:
        raise DeskhandError(
            f"A {VARIABLE_PREFIX} variable is wrong ({describe_invalid(error)}). Correct or unset "
            "it.",
            "usage",
        ) from error


def misspellings(model: BaseModel, inside: Place = ()) -> Iterator[tuple[Place, str]]:
    """Each extra field that looks like a known one, with a warning about it."""
    known = type(model).model_fields
    for name, value in model:
        if isinstance(value, BaseModel):
            yield from misspellings(value, (*inside, name))
        elif name not in known and (meant := _meant(name, model)):
            yield (*inside, name), f"Deskhand does not use this field. Did you mean {meant}?"


def settings_warnings(settings: Settings) -> list[str]:
    """What in the settings does not do what it seems to: faulty grants and misspelt fields."""
    misspelt = (f"{'.'.join(map(str, place))}: {text}" for place, text in misspellings(settings))
    return [*filter(None, map(fault_of, settings.grants)), *misspelt]


def _meant(name: str, model: BaseModel) -> str | None:
    if close := get_close_matches(name.lower(), type(model).model_fields, 1, 0.8):
        return close[0]
    # A field that has lost its indentation.
    homes = (
        f"{section}.{name}"
        for section, value in model
        if isinstance(value, Section) and name in type(value).model_fields
    )
    return next(homes, None)


def _stated(section: Section) -> dict[str, Any]:
    given = section.model_fields_set | set(section.model_extra or ())
    return {name: value for name, value in section if name in given}
