import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from agent_core.config.settings import SettingsFile
from tests.support.provider import FakeLMStudio
from tests.support.turns import call, say

KEY = "sk-or-0123456789abcdef"


@pytest.fixture
def lm_studio():
    with FakeLMStudio() as server:
        yield server


def choose(box, text):
    assert box.findText(text) >= 0
    box.hidePopup()
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.currentIndex())


def test_a_new_profile_reaches_an_answer_through_openrouter(launch, provider, profile):
    provider.valid_key = KEY
    seeing = {"context_length": 200_000, "architecture": {"input_modalities": ["text", "image"]}}
    provider.listed = [{"id": "acme/large", **seeing}, {"id": "acme/small"}]
    provider.script(call("ping"), say("Hello."))
    app = launch()
    form = app.chat.welcome.setup.form
    choose(form.provider, "OpenRouter")
    app.click("More options", form)
    form.address.setText(f"{provider.url}/api/v1")
    form.key.setText(KEY)
    app.click("List models", form)
    app.see("Models found: 2")
    choose(form.model, "acme/large")
    app.click("Connect")
    app.wait(lambda: app.composer.model_picker.models)
    turn = app.ask("Hello?")
    assert turn.answer.toPlainText() == "Hello."
    assert turn.cost.text().startswith("large · ")
    assert (provider.seen()[-1].wire, provider.seen()[-1].model) == ("openrouter", "acme/large")
    saved = SettingsFile(profile).load().tiers.strong
    assert (saved.context_window, saved.vision) == (200_000, True)


def test_a_new_profile_reaches_an_answer_through_lm_studio(launch, lm_studio):
    lm_studio.script(call("ping"), say("Hello."))
    app = launch()
    form = app.chat.welcome.setup.form
    choose(form.provider, "LM Studio")
    form.address.setText(lm_studio.url)
    app.click("List models", form)
    app.see("Models found: 1")
    assert form.address.text() == f"{lm_studio.url}/v1"
    app.click("Connect")
    app.wait(lambda: app.composer.model_picker.models)
    assert "reads 20,000 tokens" in form.test.status.label.text()
    assert app.ask("Hello?").answer.toPlainText() == "Hello."
    assert lm_studio.seen()[-1].model == "openai/gpt-oss-20b"
    assert lm_studio.seen()[-1].tools


def test_a_missing_v1_is_named_in_the_chat_and_mended_by_the_test(launch, lm_studio, profile):
    SettingsFile(profile).set_tier("strong", lm_studio.spec(model="openai/house-large"))
    lm_studio.script(then=call("ping"))
    app = launch()
    app.ask("Hello?")
    app.see("Add /v1 to the end of its address")
    form = app.settings("models").editors["strong"]
    app.click("Test", form)
    app.see("context size is not known, so 32,768 tokens are assumed", form)
    app.settle()
    assert SettingsFile(profile).load().tiers.strong.api_base == f"{lm_studio.url}/v1"


def test_an_added_model_is_picked_for_a_chat_and_named_under_its_answer(app, provider, profile):
    page = app.settings("models")
    app.click("Add a model", page)
    [form] = page.others
    choose(form.provider, "Azure OpenAI")
    app.click("More options", form)
    form.address.setText(provider.url)
    form.key.setText(KEY)
    form.model.setCurrentText("team-chat")
    form.api_version.setText("2025-04-01-preview")
    form.context.setValue(64_000)
    form.timeout.setValue(30)
    provider.script(call("ping"), say("From Azure."))
    app.click("Test", form)
    app.see("reads 64,000 tokens", form)
    app.settle()
    [saved] = SettingsFile(profile).load().models
    assert (saved.api_version, saved.silence_seconds) == ("2025-04-01-preview", 30)

    [pick] = [a for a in app.composer.model_picker.menu().actions() if "Azure" in a.text()]
    pick.trigger()
    cost = app.ask("Who?").cost.text()
    assert cost.startswith("team-chat · ")
    assert "price unknown" not in cost
    assert provider.seen()[-1].model == "team-chat"
    chat = app.session.chat_id
    app.chat.start_new()
    app.composer.model_picker.menu().actions()[0].trigger()
    app.window.show_chat(chat)
    app.wait(lambda: app.composer.model_picker.text() == "team-chat")
    app.click("Remove this model", page)
    app.wait(lambda: list(app.composer.model_picker.models) == ["strong"])


def test_the_page_never_passes_off_a_provider_that_is_not_in_use(app, profile):
    before = SettingsFile(profile).load().tiers
    form = app.settings("models").editors["strong"]
    still = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase)
    wheel = QWheelEvent(QPointF(5, 5), QPointF(5, 5), QPoint(), QPoint(0, 120), *still, False)
    QApplication.sendEvent(form.provider, wheel)
    assert form.provider.currentText() == "OpenAI-compatible server"

    choose(form.provider, "Azure OpenAI")
    app.see(f"Until then, {before.strong.short_name} stays in use", form)
    app.settings("general")
    assert form.provider.currentText() == "OpenAI-compatible server"
    assert SettingsFile(profile).load().tiers == before
