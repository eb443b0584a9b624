from agent_core.config.settings import SettingsFile
from tests.support.turns import say


def test_a_notice_about_the_set_up_is_given_once_in_a_chat(launch, provider, profile):
    settings = SettingsFile(profile)
    settings.set_tier("strong", provider.spec(model="openai/house-large", local=False))
    settings.update(lambda _: {"daily_cap": 5})
    provider.script(then=say("Hello."))
    app = launch()
    first, second = app.ask("Hi."), app.ask("Again.")
    app.see("house-large has no known price", first)
    assert "openai/" not in app.text(first)
    assert second.before_answer.isEmpty()
    assert second.cost.text().endswith("price unknown")


def test_the_sample_memo_has_its_two_mistakes_found(app, provider):
    provider.script(then=say("Checked."))
    app.click("Find a memo's mistakes")
    doubted = " ".join(row.claim.text for row in app.findings() if row.claim.is_doubted)
    assert [n for n in ("65,400", "85,500", "318", "388") if n in doubted] == ["85,500", "388"]


def test_the_sample_invoices_reach_the_model(app, provider):
    provider.script(say("A table."))
    app.click("Put invoices in a table")
    app.see("A table.")
    assert all(amount in provider.seen()[0].text for amount in ("895.00", "1,080.00", "336.96"))


def test_help_has_the_manual_and_the_shortcuts_of_the_menus(app):
    app.menu("Help", "Manual")
    dialog = app.window.menus.help_dialog
    app.see("Check an answer", dialog)
    app.menu("Help", "Shortcuts")
    app.see("New incognito chat", dialog)
