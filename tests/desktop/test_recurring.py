"""Projects, skills, saved jobs and MCP servers' sign-in, in the window."""

import json
import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from agent_core.extraction.rows import listings
from agent_core.projects.store import Project
from desktop.chat.form_fields import FormFields
from desktop.forms import FormDialog
from tests.support.extraction import reader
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


def test_a_run_is_saved_as_a_job_with_a_schedule_in_plain_words(app, provider):
    provider.script(then=say("Done."))
    app.ask("Sum up the week")
    app.click("Do this again")
    dialog = dialog_of(app)
    dialog.when.choose("week")
    dialog.when.weekday.setCurrentIndex(4)
    app.see("Spend up to $1.00 a run", dialog)
    app.click("Save", dialog)
    page = app.settings("jobs")
    app.see("At 09:00 on Friday", page)
    app.click("Run now", page)
    app.see(", done", page)
    app.click("Edit", page)
    assert dialog_of(app).when.kind.currentText() == "Every week"


def test_invoices_that_land_in_a_projects_inbox_get_a_checked_row_each(
    app, launch, provider, home, monkeypatch
):
    monkeypatch.setattr("agent_core.projects.scheduler.TICK_SECONDS", 0.1)
    monkeypatch.setattr("agent_core.projects.watching.QUIET_SECONDS", 0.3)
    (inbox := home / "inbox").mkdir()

    def drop(*numbers):
        for n in numbers:
            (inbox / f"{n}.txt").write_text(f"Invoice from Firm {n}.\nThe total due is {n} euros.")

    def read(seen):
        quote = re.search(r"The total due is (\d+) euros", seen.last)
        return reader(seen, total=(quote[1], quote[0]))

    def table_after(app, runs):
        def chats(runtime):
            last = runtime.jobs.get("Invoices").last_run
            return runtime.chats.recent() if last and not last.is_open else []

        app.wait(lambda: len(app.core(chats)) == runs + 1)
        latest = app.core(chats)[0]
        assert latest.project == acme.id
        app.window.show_chat(latest.id)
        [listing] = listings(app.core(lambda runtime: runtime.history(latest.id))).values()
        rows = app.core(lambda runtime: runtime.extractions.rows(listing))
        assert {row.cells["Total"].verdict for row in rows} == {"supported"}
        app.see(f"{len(rows)} files")
        return [row.value("Total") for row in rows]

    acme = app.core(lambda core: core.projects.save(Project(name="Acme", folders=[str(inbox)])))
    app.window.sidebar.refresh()
    app.settle()
    app.window.projects.start_chat(acme.id)
    drop(100)
    provider.script(purpose="extract", then=read)
    columns = ["Total:number=What is the total due?"]
    provider.script(call("extract_table", path="~/inbox", columns=columns), say("Done."))
    app.ask("List the totals")
    app.click("Do this again")
    dialog = dialog_of(app)
    dialog.name.setText("Invoices")
    dialog.when.choose("watch")
    app.see("Read ~/inbox", dialog)
    drop(201, 202, 203)
    app.click("Save", dialog)
    assert table_after(app, runs=1) == [100, 201, 202, 203]

    app.bridge.close()
    drop(301, 302, 303)
    assert table_after(launch(), runs=2) == [100, 201, 202, 203, 301, 302, 303]
    assert len(provider.seen("extract")) == 7
