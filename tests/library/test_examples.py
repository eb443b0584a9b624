import asyncio
import json

from agent_core import BaseTool, ask
from examples import custom_config, data_agent, research_agent
from tests.support.turns import call, say, step


def offered(seen):
    calls = seen.body["response_format"]["json_schema"]["schema"]["properties"]["function"]["anyOf"]
    return {one["properties"]["tool"]["enum"][0] for one in calls}


async def test_the_researcher_narrows_its_tools(model, internet, capsys):
    model.script(
        step("final_answer", answer="A guess."),
        step("web_search", query="bridge opening"),
        step("web_search", query="bridge opening year"),
        step("fetch_url", url="https://bridge.example/history"),
        step("final_answer", answer="I found no source."),
    )
    await research_agent.main("When did the bridge open?")
    assert [offered(seen) for seen in model.seen()][1:] == [
        {"web_search", "fetch_url", "ask_user"},
        {"web_search", "fetch_url"},
        {"fetch_url"},
        {"fetch_url", "create_report", "final_answer"},
    ]
    printed = capsys.readouterr().out
    assert "Could not search the web for “bridge opening”" in printed
    assert "I found no source." in printed
    assert "A guess." not in printed


async def test_the_data_agent_uses_its_own_tool(model, home, capsys):
    (home / "sales.csv").write_text("region,revenue\nN,10\nS,30\nE,\nW,90\n")
    model.script(then=say(json.dumps({"current_situation": "West leads."})))
    await data_agent.main("~/sales.csv", "revenue")
    assert capsys.readouterr().out == "3 values from 10 to 90, with a median of 30. West leads.\n"


def test_custom_fields_reach_the_agent(model):
    attempts = []

    class Stuck(BaseTool):
        async def __call__(self, context, config):
            attempts.append(config.execution.tool_seconds)
            await asyncio.sleep(60)

    definition = custom_config.DEFINITION.model_copy(deep=True)
    definition.tools = [*definition.tools, Stuck]
    definition.execution.tool_seconds = 0.01
    model.script(call("stuck"), call("roll_dice", count=2), say("Rolled."))
    assert ask("Roll.", definition).answer == "Rolled."
    assert attempts == [0.01, 0.01]
    assert "No reply in 2 attempts" in model.seen()[1].text
    assert len(model.seen()[2].body["messages"][-1]["content"].split(", ")) == 2
