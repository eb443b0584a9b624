import sqlite3
from contextlib import closing
from dataclasses import replace

from PySide6.QtCore import QEvent
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from agent_core.config.models import Tiers
from agent_core.config.settings import Grant, SettingsFile
from agent_core.models.addons import ADDONS, CHECKER
from desktop.settings.memory import MemoryRow
from desktop.theme import theme
from tests.support.hub import FakeHub
from tests.support.turns import call, fail, say

KEY = "sk-window-0123456789abcdef"


def choose(box, data):
    box.setCurrentIndex(box.findData(data))
    box.activated.emit(box.currentIndex())


def test_first_launch_reaches_an_answer_with_ollama(launch, provider, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_BASE", provider.url)
    app = launch()
    app.composer.editor.setPlainText("Hello?")
    app.click("Send")
    app.see("Choose a model above first")
    assert app.composer.editor.toPlainText() == "Hello?"

    provider.script(call("ping"), then=say("30,050."))
    app.click("Find Ollama")
    app.click("Use")
    app.click("Add up a messy sheet")
    app.wait(lambda: app.chat.transcript.turns)
    assert app.finish().answer.toPlainText().startswith("30,050")
    assert provider.seen()[-1].model == "qwen3:4b"
    assert "Airport" in provider.seen()[-1].text


def test_first_launch_without_a_key_says_what_is_missing(launch, profile):
    app = launch()
    app.click("Connect")
    app.see("There is no key for OpenAI")
    assert not SettingsFile(profile).load().tiers.any


def test_a_key_is_tested_on_the_working_model(launch, provider, profile):
    flash, pro = (provider.spec("gemini", f"gemini/gemini-{n}-latest") for n in ("flash", "pro"))
    SettingsFile(profile).update(lambda _: {"tiers": Tiers(strong=flash, extra_strong=pro)})
    provider.script(then=lambda seen: fail("credit") if "pro" in seen.model else call("ping"))
    app = launch()
    keys = app.settings("keys").editors["gemini"]
    keys.field.setText(KEY)
    app.click("Save and test", keys)
    app.see("gemini-flash-latest answered", keys)


def test_a_saved_model_that_is_gone_is_named_in_the_chat(launch, provider, profile):
    tiers = Tiers(strong=provider.spec(), cheap=provider.spec(model="openai/gpt-5-mini"))
    SettingsFile(profile).update(lambda _: {"tiers": tiers})
    provider.script(say("Hello."))
    provider.script(fail("no_model"), purpose="title")
    app = launch()
    app.ask("Tell me, at whatever length you think is right, what you are able to do for me.")
    app.see("gpt-5-mini can't be used")


def test_a_server_and_its_key_are_set_up_and_really_tested(launch, provider, profile):
    provider.valid_key = KEY
    app = launch()
    editor = app.settings("models").editors["strong"]
    choose(editor.provider, "compatible")
    editor.address.setText(provider.url)
    editor.model.setCurrentText("house-model")
    app.click("Test", editor)
    app.see("did not accept the key", editor)

    keys = app.settings("keys").editors[f"127.0.0.1:{provider.port}"]
    provider.script(then=say("Hello."))
    keys.field.setText(KEY)
    app.click("Save and test", keys)
    app.see("house-model answered", keys)
    app.see("no keyring", keys)
    app.see("Kept until you quit.", keys)

    app.settings("models")
    app.click("Test", editor)
    app.see("works in guided steps", editor)
    app.wait(lambda: SettingsFile(profile).load().tiers.strong.native_tools is False)
    files = [file for folder in profile.folders for file in folder.rglob("*") if file.is_file()]
    assert not any(KEY.encode() in file.read_bytes() for file in files)


def test_each_tier_has_its_own_provider(app, profile):
    editors = app.settings("models").editors
    choose(editors["cheap"].provider, "gemini")
    choose(editors["extra_strong"].provider, "anthropic")
    app.settle()
    tiers = SettingsFile(profile).load().tiers
    providers = [spec.model.partition("/")[0] for _, spec in tiers]
    assert providers == ["gemini", "openai", "anthropic"]


def test_a_wrong_address_is_explained_and_not_saved(app, profile, provider):
    editor = app.settings("models").editors["strong"]
    editor.address.setText("localhost:8080")
    editor.address.editingFinished.emit()
    app.see("must start with http", editor)
    assert SettingsFile(profile).load().tiers.strong.api_base == provider.url


def test_a_folder_is_granted_and_taken_back(app, profile, home, monkeypatch):
    page = app.settings("grants")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(home))
    app.click("Allow reading…", page)
    app.see(str(home), page)
    assert SettingsFile(profile).load().grants == (Grant(kind="read", target=str(home)),)
    app.click(f"Take back {home}", page)
    app.see("Nothing is allowed in advance", page)


def test_the_theme_and_the_budgets_are_saved(app, profile):
    page = app.settings("general")
    light = theme().color("background")
    choose(page.theme, "dark")
    page.cost.setValue(0.25)
    page.cost.editingFinished.emit()
    app.settle()
    assert theme().color("background").lightness() < 50 < light.lightness()
    assert SettingsFile(profile).load().agent.execution.max_cost == 0.25


def test_damaged_settings_are_reported_left_alone_and_taken_up_once_mended(launch, profile):
    path = SettingsFile(profile).path
    path.write_text('{"theme": "dark",\n oops}')
    app = launch()
    app.see("line 2")
    assert "oops" in path.read_text()
    path.write_text('{"theme": "dark"}')
    app.click("Try again")
    app.see("First, choose a model")
    assert app.chat.problem is None


def test_a_database_from_a_newer_version_is_reported(launch, profile):
    with closing(sqlite3.connect(profile.database)) as database:
        database.execute("PRAGMA user_version = 999")
    launch().see("newer Deskhand")


def test_memories_are_listed_with_their_source_edited_and_forgotten(app, provider):
    provider.script(say("Noted."))
    fact = '{"facts": [{"quote": "I audit ships", "text": "The user audits ships."}]}'
    provider.script(say(fact), purpose="facts")
    app.ask("I audit ships.")
    app.core(lambda runtime: runtime.settle())
    app.click("New chat")
    page = app.settings("memory")
    app.see("you said “I audit ships”", page)
    app.click("Open chat", page)
    app.see("Noted.", app.chat)

    app.click("Edit", page)
    editor = page.findChild(MemoryRow).editor
    editor.setText("The user audits ferries.")
    editor.editingFinished.emit()
    page.search.setText("ferry")
    app.settle()
    app.see("The user audits ferries.", page)
    app.click("Forget", page)
    app.see("No memory matches.", page)


def test_an_addon_is_downloaded_only_when_asked_for_and_can_be_removed(launch, monkeypatch):
    monkeypatch.setitem(ADDONS, CHECKER, replace(ADDONS[CHECKER], files={"model.bin": None}))
    with FakeHub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        app = launch()
        addon = app.settings("models").addons[CHECKER]
        app.wait(lambda: addon.action.text().startswith("Download"))
        assert not hub.ranges
        addon.action.click()
        app.wait(lambda: addon.is_installed)
    app.click("Remove", addon)
    app.wait(lambda: not addon.is_installed)


def test_passing_through_a_limit_does_not_round_it(app, profile):
    limits = {"max_cost": 0.004, "max_seconds": 90}
    before = SettingsFile(profile).update(lambda _: {"agent": {"execution": limits}})
    page = app.settings("general")
    for box in (page.steps, page.minutes, page.cost):
        QApplication.sendEvent(box, QFocusEvent(QEvent.Type.FocusOut))
    app.settle()
    assert SettingsFile(profile).load().agent == before.agent
