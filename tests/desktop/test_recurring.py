"""Projects, skills, saved jobs and MCP servers' sign-in, in the window."""

import json

from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from agent_core.projects.store import Project
from desktop.chat.form_fields import FormFields
from desktop.projects.forms import FormDialog
from tests.support.mcp_office import Accounts, browse, office_server
from tests.support.mcp_setup import pasted
from tests.support.turns import call, say


def dialog_of(app):
    app.wait(lambda: [one for one in app.window.findChildren(FormDialog) if one.isVisible()])
    return next(one for one in app.window.findChildren(FormDialog) if one.isVisible())


def test_a_project_groups_its_chats_which_can_be_moved_out(app, provider, home, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(home))
    page = app.settings("memory")
    page.instructions.setPlainText("Use British spelling.")
    app.window.settings_dialog.close()
    app.click("New project")
    dialog = dialog_of(app)
    app.click("Save", dialog)
    app.see("Give the project a name", dialog)
    dialog.name.setText("Acme & Co")
    dialog.instructions.setPlainText("Amounts are in euros.")
    app.click("Add a folder…", dialog)
    app.click("Save", dialog)
    app.wait(lambda: app.buttons("Acme && Co"))

    provider.script(say("Hello."))
    app.ask("First question")
    assert all(words in provider.seen()[0].text for words in ("British", "in euros"))
    assert app.listed() == ["Projects", "Acme & Co", "First question"]
    app.chat.header.menu_button.click()
    app.menu("Move to", "No project")
    app.wait(lambda: app.listed() == ["Projects", "Acme & Co", "Today", "First question"])
    assert not app.buttons("Acme && Co")


def test_a_project_that_is_kept_here_locks_the_mark_of_its_chats(app):
    kept = app.core(lambda runtime: runtime.projects.save(Project(name="HR", local_only=True)))
    app.window.sidebar.refresh()
    app.wait(lambda: "HR" in app.listed())
    app.window.projects.start_chat(kept.id)
    mark = app.composer.local_only
    assert (mark.isChecked(), mark.isEnabled()) == (True, False)
    app.click("New chat")
    assert (mark.isChecked(), mark.isEnabled()) == (False, True)


def test_a_chat_is_saved_as_a_skill_and_picked_with_a_slash(app, provider, qtbot):
    provider.script(then=say("Done."))
    app.ask("Check the expenses")
    draft = {"name": "Month End", "description": "Check expenses.", "body": "Sort by claimant."}
    provider.script(say(json.dumps(draft)), purpose="skill")
    app.click("Save as a skill")
    dialog = dialog_of(app)
    app.wait(lambda: dialog.name.text())
    assert "Check the expenses" in provider.seen("skill")[0].text
    app.click("Save", dialog)
    app.see("Type /month-end")
    app.see("Check expenses.", app.settings("skills"))

    app.click("New chat")
    qtbot.keyClicks(app.composer.editor, "/mon")
    app.wait(app.composer.slash.isVisible)
    qtbot.keyClick(app.composer.editor, Qt.Key.Key_Return)
    assert app.composer.editor.toPlainText() == "/month-end "
    app.ask("/month-end for May")
    assert "Sort by claimant." in provider.seen()[-1].text


def test_signing_in_to_a_server_and_using_its_prompt_resource_and_question(
    app, provider, vault, qtbot, monkeypatch
):
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: browse(url.toString()))
    with office_server(Accounts()) as url:
        app.core(lambda runtime: runtime.mcp.add(pasted(office={"url": url})))
        page = app.settings("mcp")
        app.click("Sign in", page)
        app.see("Running", page)
        assert app.buttons("Sign out", page)

        app.composer.pick_resource()
        app.wait(dialog_of(app).list.count)
        app.click("Attach", dialog_of(app))
        app.wait(lambda: [path for path in app.composer.chips if path.endswith("rates.csv")])
        qtbot.keyClicks(app.composer.editor, "/office:")
        app.wait(app.composer.slash.isVisible)
        qtbot.keyClick(app.composer.editor, Qt.Key.Key_Return)
        dialog_of(app).fields.inputs["client"].setText("Acme")
        app.click("Insert", dialog_of(app))
        app.see("Sum up our work for Acme.", app.composer)

        provider.script(call("office__book"), say("Booked."))
        app.send("Book a room")
        app.click("Allow once")
        app.click("Send answer")
        app.see("Seats is needed")
        app.window.findChild(FormFields).inputs["seats"].setText("4")
        app.click("Send answer")
        app.finish()
    assert all(words in provider.seen()[-1].text for words in ("4 seats in Oak", "120"))
