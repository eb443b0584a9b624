"""The agents that can be named: those supplied, and the YAML files in the profile."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agent_core.agents.base import BaseAgent
from agent_core.agents.factory import build_agent, unknown_classes
from agent_core.assets import asset
from agent_core.config.definition import DEFAULT_AGENT, AgentDefinition
from agent_core.config.layers import Place, misspellings
from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from agent_core.config.yaml_file import YamlFile, read_yaml
from agent_core.errors import DeskhandError, explain


@dataclass(frozen=True)
class Problem:
    file: Path
    line: int
    field: str
    message: str
    agent: str | None = None
    is_warning: bool = False

    def __str__(self) -> str:
        field = f", {self.field}" if self.field else ""
        return f"{self.file}, line {self.line}{field}: {self.message}"


@dataclass(frozen=True)
class Entry:
    definition: AgentDefinition
    source: "_Source"

    @property
    def file(self) -> Path:
        return self.source.file


class Catalog:
    """Read afresh for each use. A broken definition takes no other agent with it."""

    def __init__(self, profile: Profile) -> None:
        self.folder = profile.agents
        self.entries: dict[str, Entry] = {}
        self.problems: list[Problem] = []
        self._settings = SettingsFile(profile)
        for file in [asset("agents/supplied.yaml"), *self._own_files()]:
            self._read(file)

    def check(self) -> "Catalog":
        """Drop the agents whose classes can't be had. This imports the user's code."""
        for entry in list(self.entries.values()):
            self._check(entry)
        return self

    def definition(self, name: str | None) -> AgentDefinition:
        name = name or DEFAULT_AGENT
        if name in self.entries:
            self._check(self.entries[name])
        if name in self.entries:
            return self.entries[name].definition
        errors = [problem for problem in self.problems if not problem.is_warning]
        if own := [str(problem) for problem in errors if problem.agent == name]:
            raise DeskhandError(f"The agent {name} can't be used. {' '.join(own)}", "usage")
        unread = "".join(f" A file was not read: {one}" for one in errors if one.agent is None)
        known = ", ".join(self.entries)
        raise DeskhandError(f"There is no agent named {name}. Use {known}.{unread}", "usage")

    def build(self, agent: AgentDefinition | str | None, task: str) -> BaseAgent:
        definition = agent if isinstance(agent, AgentDefinition) else self.definition(agent)
        return build_agent(definition, task, self._settings.load().agent, self.folder)

    def warnings_about(self, name: str) -> list[str]:
        return [str(one) for one in self.problems if one.is_warning and one.agent == name]

    def _own_files(self) -> list[Path]:
        try:
            files = sorted(self.folder.iterdir())
        except OSError as error:
            logging.getLogger(__name__).debug("No agent files: %s", error)
            return []
        # Editors and macOS leave hidden companions beside a file.
        return [f for f in files if f.suffix.lower() in (".yaml", ".yml") and f.name[0] not in ".~"]

    def _read(self, file: Path) -> None:
        try:
            for source, fields in _sources(file, read_yaml(file)):
                self._add(source, fields)
        except (DeskhandError, OSError) as error:
            line = getattr(error, "details", {}).get("line", 1)
            self.problems.append(Problem(file, line, "", explain(error)))

    def _add(self, source: "_Source", fields: Any) -> None:
        """The user's agent replaces a supplied one of its name, even if it is broken."""
        earlier = self.entries.get(source.name)
        if earlier and earlier.file.parent == self.folder:
            text = f"{earlier.file.name} already has an agent of this name. Rename one of them."
            self.problems.append(source.problem((), text, is_warning=True))
            return
        self.entries.pop(source.name, None)
        faults = [(place, "This is given twice. Remove one.") for place in source.repeated]
        if not isinstance(fields, dict):
            faults.append(((), "An agent is a list of fields, such as base_class and tools."))
        else:
            try:
                definition = AgentDefinition.model_validate({**fields, "name": source.name})
            except ValidationError as error:
                faults += _faults(error)
        self.problems += [source.problem(place, text) for place, text in faults]
        if not faults:
            self.entries[source.name] = Entry(definition, source)
            for place, text in misspellings(definition):
                self.problems.append(source.problem(place, text, is_warning=True))

    def _check(self, entry: Entry) -> None:
        for place, text in unknown_classes(entry.definition, self.folder):
            self.problems.append(entry.source.problem(place, text))
            self.entries.pop(entry.definition.name, None)


@dataclass(frozen=True)
class _Source:
    """Where one agent is written down."""

    name: str
    file: Path
    yaml: YamlFile
    place: Place

    @property
    def repeated(self) -> list[Place]:
        depth = len(self.place)
        return [one[depth:] for one in self.yaml.repeated if one[:depth] == self.place]

    def problem(self, place: Place, message: str, *, is_warning: bool = False) -> Problem:
        whole = (*self.place, *place)
        field = ".".join(part for part in whole if isinstance(part, str))
        return Problem(self.file, self.yaml.line_of(whole), field, message, self.name, is_warning)


def _sources(file: Path, yaml: YamlFile) -> Iterator[tuple[_Source, Any]]:
    """A file holds several agents under `agents`, or the fields of one."""
    content = yaml.content
    if content is None:
        return
    if not isinstance(content, dict):
        raise DeskhandError("The file must begin with `agents:`, or with one agent's fields.")
    if "agents" not in content:
        if not content.keys() & AgentDefinition.model_fields.keys():
            first = next(iter(content), "")
            message = f"Expected `agents:` or one agent's fields, and found `{first}`."
            raise DeskhandError(message, line=yaml.line_of((str(first),)))
        yield _Source(str(content.get("name") or file.stem), file, yaml, ()), content
        return
    line = yaml.line_of(("agents",))
    if ("agents",) in yaml.repeated:
        raise DeskhandError("`agents:` is given twice. Put all agents under one.", line=line)
    if not isinstance(content["agents"], dict):
        raise DeskhandError("Under `agents:`, indent each agent's name and a colon.", line=line)
    for name, fields in content["agents"].items():
        yield _Source(str(name), file, yaml, ("agents", str(name))), fields or {}
    for stray in content:
        if stray != "agents" and not str(stray).startswith(("x-", ".")):
            message = f"`{stray}` stands outside `agents:` and is ignored. Indent it."
            raise DeskhandError(message, line=yaml.line_of((str(stray),)))


def _faults(error: ValidationError) -> list[tuple[Place, str]]:
    """One for each field. Pydantic has one for each member of a union."""
    faults: dict[Place, str] = {}
    for found in error.errors():
        place = tuple(p for p in found["loc"] if p != "str" and "[" not in str(p))
        faults.setdefault(place, f"{found['msg'].removeprefix('Value error, ')}.")
    return list(faults.items())
