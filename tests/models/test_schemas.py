"""Schemas that others wrote, or that grew large, reach each provider in a form that it takes."""

import json

import pytest
from jsonschema import Draft202012Validator

from agent_core.agents.react import ToolCallingAgent
from agent_core.commands import RunOptions, Send
from agent_core.models.schemas import tool_parameters
from agent_core.tools.base import BaseTool
from tests.support.turns import say, step
from tests.support.wires import HOSTED_WIRES

TEXT = {"type": "string"}


def holding(**properties):
    return {"type": "object", "properties": properties}


def action(name, **properties):
    return holding(action={"const": name}, **properties) | {"required": ["action", *properties]}


# Each with arguments that it allows.
AWKWARD = {
    "no_items": (holding(rows={"type": "array"}), [{"rows": [1, "a"]}]),
    "nested": (
        holding(a={"anyOf": [holding(b={"type": ["array", "null"]}), TEXT]}),
        [{"a": {"b": [1]}}, {"a": "text"}],
    ),
    "pair": (
        holding(at={"type": "array", "prefixItems": [TEXT, {"type": "integer"}]}),
        [{"at": ["A", 1]}],
    ),
    "old_pair": (
        holding(at={"type": "array", "items": [TEXT, {"type": "integer"}]}),
        [{"at": ["A", 1]}],
    ),
    "old_required": (holding(name={**TEXT, "required": True}), [{"name": "A"}]),
    "one_of": (
        {"type": "object", "oneOf": [action("get", id=TEXT), action("find", words=TEXT)]},
        [{"action": "get", "id": "1"}, {"action": "find", "words": "rent"}],
    ),
    "either": (
        holding(id=TEXT, title=TEXT) | {"anyOf": [{"required": ["id"]}, {"required": ["title"]}]},
        [{"id": "1"}, {"title": "Rent"}],
    ),
    "all_of": (
        {"allOf": [action("get"), {"oneOf": [holding(id=TEXT), holding(url=TEXT)]}], "not": False},
        [{"action": "get", "url": "a"}],
    ),
    "named_like_keywords": (holding(items=TEXT, required=TEXT, oneOf=TEXT), [{"required": "A"}]),
}


def tool(name, schema):
    members = {"tool_name": name, "arguments_schema": classmethod(lambda _: schema)}
    return type("Remote", (BaseTool,), {"__module__": __name__, "__doc__": "Remote.", **members})


async def run(desk, tools):
    command = Send(chat=desk.chat, text="Hello.", options=RunOptions(tiers=desk.tiers))
    return await desk.runtime.send(command, ToolCallingAgent("Hello.", tools))


@pytest.mark.parametrize("name", AWKWARD)
def test_what_a_schema_allowed_is_still_allowed(name):
    schema, examples = AWKWARD[name]
    before = json.dumps(schema)
    validator = Draft202012Validator(tool_parameters(schema))
    assert all(map(validator.is_valid, examples))
    assert json.dumps(schema) == before


def test_the_model_is_still_told_what_each_alternative_needs():
    flat = tool_parameters(AWKWARD["one_of"][0])
    assert flat["required"] == ["action"]
    assert flat["description"] == "Give action and id, or action and words."
    assert not Draft202012Validator(flat).is_valid({"action": "delete"})


@pytest.mark.parametrize("wire", HOSTED_WIRES)
async def test_awkward_schemas_are_accepted(desk, provider, wire):
    desk.use(wire)
    provider.script(say("Hello."))
    result = await run(desk, [tool(name, schema) for name, (schema, _) in AWKWARD.items()])
    assert result.answer == "Hello."
    assert {*AWKWARD} < {*provider.seen()[0].tools}


@pytest.mark.parametrize("wire", ["openai", "responses", "anthropic"])
async def test_a_schema_that_is_still_rejected_goes_as_text(desk, provider, wire):
    desk.use(wire)
    provider.script(then=say("Hello."))
    tools = [tool("fine", holding(name=TEXT)), tool("odd", holding(size={"type": "float"}))]
    for _ in range(2):
        assert (await run(desk, tools)).answer == "Hello."
    assert len(provider.rejected) == 1
    provider.rejected.clear()
    assert '{"size": {"type": "float"}}' in provider.seen()[-1].text
    assert '"properties": {"name"' in json.dumps(provider.seen()[-1].body["tools"])


@pytest.mark.parametrize("wire", ["anthropic", "openrouter"])
async def test_claude_is_told_a_schema_that_it_cannot_compile(desk, provider, wire):
    desk.use(wire)
    desk.define("all", base_class="SGRAgent", tools=["files", "media", "web", "scholarly"])
    provider.script(step("ls", path="."), step("final_answer", answer="Nothing."))
    result = await desk.ask(agent="all")
    assert (result.answer, result.error) == ("Nothing.", None)
    assert '"remaining_steps"' in provider.seen()[0].text
    assert provider.seen("review")[0].body.keys() & {"output_format", "response_format"}


async def test_a_model_tuned_on_claude_keeps_its_grammar(desk, provider):
    desk.use(model="openai/qwen3.5-9b-claude-4.6-distilled")
    provider.script(step("final_answer", answer="42"))
    await desk.ask(agent="sgr")
    assert "response_format" in provider.seen()[0].body


async def test_deepseek_is_told_the_schema_and_asked_for_json(desk, provider):
    desk.use(model="deepseek/deepseek-chat")
    provider.script(step("final_answer", answer="42"))
    assert (await desk.ask(agent="sgr")).answer == "42"
    assert provider.seen()[0].body["response_format"] == {"type": "json_object"}
    assert '"remaining_steps"' in provider.seen()[0].body["messages"][0]["content"]
