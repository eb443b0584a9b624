"""Projects, skills and saved jobs in the window."""

from PySide6.QtWidgets import QFileDialog

from agent_core.projects.store import Project
from desktop.projects.forms import FormDialog
from tests.support.turns import say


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
