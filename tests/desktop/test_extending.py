"""The agent picker, and the page for MCP servers."""

from PySide6.QtCore import QPoint, Qt

from agent_core.config.settings import SettingsFile
from agent_core.safety.mcp_gate import trust_in
from tests.support.mcp_setup import TIME, pasted
from tests.support.turns import call, say


def entries(app):
    picker = app.composer.agent_picker
    picker.menu().aboutToShow.emit()
    app.core(lambda runtime: runtime.agents())
    app.wait(lambda: picker.menu().actions())
    return {action.text(): action for action in picker.menu().actions() if action.text()}


def test_an_agent_of_your_own_is_picked_and_stays_with_its_chat(app, profile, provider):
    assert list(entries(app))[:3] == ["General assistant", "Researcher", "Data analyst"]
    profile.agents.mkdir()
    (profile.agents / "mine.yaml").write_text(
        "agents:\n  poet:\n    prompts: {instructions: Always rhyme.}\n"
        "  broken:\n    tools: [nothing]\n"
    )
    app.wait(lambda: "Poet" in entries(app))
    entries(app)["mine.yaml, line 5"].trigger()
    app.see("line 5, agents.broken.tools: There is nothing named nothing")

    entries(app)["Poet"].trigger()
    provider.script(say("Roses."))
    provider.script(say("Verse"), purpose="title")
    app.ask("Verse")
    assert "Always rhyme." in provider.seen()[-1].text
    chat = app.session.chat_id
    app.session.start_new()
    entries(app)["Researcher"].trigger()
    app.session.open(chat)
    app.wait(lambda: app.composer.agent_picker.text() == "Poet")


def test_a_server_is_pasted_trusted_used_and_removed(app, profile, provider):
    page = app.settings("mcp")
    page.pasted.setPlainText("{")
    app.click("Add and start", page)
    app.see("This is not JSON", page)
    page.pasted.setPlainText(pasted(time=TIME | {"env": {"API_KEY": "a-secret-value"}}))
    app.click("Add and start", page)
    app.click("Keep the secrets until I quit", page)
    app.see("Running", page)
    assert "a-secret-value" not in SettingsFile(profile).path.read_text()

    app.click("2 tools", page)
    box = page.cards["time"].tools["get_current_time"]
    app.qtbot.mouseClick(box, Qt.MouseButton.LeftButton, pos=QPoint(8, box.height() // 2))
    app.settle()
    assert SettingsFile(profile).load().grants == (trust_in("time", "get_current_time"),)
    provider.script(call("time__get_current_time", timezone="Asia/Tokyo"), say("Late."))
    app.ask("What time is it in Tokyo?")
    assert "+09:00" in provider.seen()[-1].text

    page.cards["time"].used.click()
    app.see("Off", page)
    app.click("Remove time", page)
    app.wait(lambda: not page.cards)
    settings = SettingsFile(profile).load()
    assert (settings.mcpServers, settings.grants) == ({}, ())
