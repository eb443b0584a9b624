import re
from pathlib import Path

from agent_core import BaseAgent, FinalAnswerTool
from tests.support.turns import call, say

PAGE = Path(__file__).parents[2] / "docs" / "agents.md"


def test_the_page_leads_to_a_working_tool_and_agent(model, profile, capsys):
    tool, agent, script = re.findall(r"```\w+\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    profile.agents.mkdir()
    (profile.agents / "office.py").write_text(tool)
    (profile.agents / "office.yaml").write_text(agent)
    model.script(call("working_days", first="2027-01-01", last="2027-01-31"), say("It has 20."))
    exec(script, {})
    assert model.seen()[-1].body["messages"][-1]["content"] == "20"
    assert capsys.readouterr().out == "It has 20.\n"


async def test_a_hook_can_call_the_model_itself(model):
    class Plain(BaseAgent):
        async def _execution_step(self):
            reply = await self.models.complete(await self._prepare_context(), purpose="mine")
            await self._action_phase(FinalAnswerTool(answer=reply.text.upper()))

    model.script(say("Hello."))
    assert (await Plain("Greet me.").execute()).answer == "HELLO."
