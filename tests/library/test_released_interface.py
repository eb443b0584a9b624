"""What each release offered to programs is still there. A release adds a file, and edits none."""

import argparse
import inspect
import json
from importlib import import_module
from pathlib import Path
from typing import get_args

import pytest

import agent_core
from agent_core.agents.catalog import Catalog
from agent_core.agents.factory import AGENT_CLASSES, TOOL_CLASSES
from agent_core.cli import COMMANDS
from agent_core.commands import RunOptions
from agent_core.config.profile import Profile
from agent_core.events import EVENT_TYPES, Citation, Usage
from agent_core.server import routes
from agent_core.tools.toolkit import TOOL_GROUPS

RELEASES = sorted(Path(__file__).parent.glob("interface-*.json"))
# Those that docs/agents.md lists, besides fields.
MEMBERS = {
    "AgentFactory": "create definitions",
    "BaseAgent": "execute provide_clarification _prepare_context _prepare_tools _reasoning_phase "
    "_select_action_phase _action_phase _execution_step",
    "BaseTool": "is_available read_only finishes __call__",
    "AgentContext": "offer_file",
    "NextStepToolsBuilder": "build_NextStepTools",
    "PromptLoader": "get_system_prompt get_initial_user_request",
}
OF_AN_AGENT = "id name task config toolkit conversation streaming_generator _context"
OF_A_CONTEXT = "state iteration clarifications_used searches_used execution_result custom_context"


def parameters(function):
    return list(inspect.signature(function).parameters) if inspect.isfunction(function) else []


def flags(parser):
    for action in parser._actions:
        yield from action.option_strings
        yield from map(str, action.choices or ())
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                yield from (f"{name} {flag}" for flag in flags(inner))


def library():
    for name in agent_core.__all__:
        thing = getattr(agent_core, name)
        yield name
        yield from (f"{name}({one})" for one in parameters(thing))
        yield from (f"{name}.{one}" for one in getattr(thing, "model_fields", ()))
        yield from (f"{name}.{one}" for one in getattr(thing, "__members__", ()))
        for member in filter(lambda one: hasattr(thing, one), MEMBERS.get(name, "").split()):
            yield f"{name}.{member}"
            yield from (f"{name}.{member}({one})" for one in parameters(getattr(thing, member)))
    agent = agent_core.ToolCallingAgent(task="", toolkit=(), config=None)
    yield from (f"agent.{one}" for one in OF_AN_AGENT.split() if hasattr(agent, one))
    yield from (f"context.{one}" for one in OF_A_CONTEXT.split() if hasattr(agent._context, one))
    [options] = get_args(inspect.signature(agent_core.ask).parameters["options"].annotation)
    yield from (f"option {one}" for one in options.__annotations__)


def offered(runtime):
    yield from library()
    for command in COMMANDS:
        parser = argparse.ArgumentParser()
        import_module(f"agent_core.cli.{command}").add_arguments(parser)
        yield from (f"deskhand {command} {flag}" for flag in flags(parser))
    for route in routes.Api(runtime, RunOptions(), "token").app.routes:
        yield from (f"{method} {route.path}" for method in route.methods)
    for record in (Citation, Usage):
        yield from (f"{record.__name__}.{one}" for one in record.model_fields)
    for kind, event in EVENT_TYPES.items():
        yield from (f"event {kind}.{one}" for one in event.model_fields)
    for name, tool in TOOL_CLASSES.built_in.items():
        yield from (f"tool {name}({one})" for one in tool.model_fields)
    yield from (f"tools {name}" for name in TOOL_GROUPS)
    yield from (f"base_class {name}" for name in AGENT_CLASSES.built_in)
    yield from (f"agent {name}" for name in Catalog(Profile.current()).entries)


def test_the_first_release_is_kept():
    assert RELEASES[0].name == "interface-0.1.0.json"


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
async def test_nothing_that_was_released_has_gone(runtime, release):
    assert sorted(set(json.loads(release.read_text())) - set(offered(runtime))) == []
