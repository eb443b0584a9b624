from PySide6.QtWidgets import QMessageBox

from tests.support.turns import call, say


def test_closing_during_a_run_asks_first_and_is_not_called_a_stop(app, launch, provider):
    provider.script(say("Slow.", delay=30))
    app.composer.editor.setPlainText("Well?")
    app.click("Send")
    app.wait(lambda: provider.seen())
    assert not app.window.close()
    app.click("Keep working", app.window.findChild(QMessageBox))
    assert (app.window.isVisible(), app.session.running) == (True, True)
    app = launch()
    app.open_chat("Well?")
    app.see("Deskhand closed during this run")


def test_a_chat_that_waits_for_a_reply_keeps_its_badge(app, launch, provider):
    provider.script(call("ask_user", question="Which year?"))
    app.ask("Sales?")
    chat, app = app.session.chat_id, launch()
    app.wait(lambda: chat in app.window.activity.asking)
