from PySide6.QtWidgets import QApplication

from agent_core.doctor import examination


def test_the_check_up_shows_what_works_and_how_to_mend_the_rest(launch, monkeypatch):
    app = launch()
    page = app.settings("doctor")
    assert list(page.titles) == list(examination.CHECKS)
    for slow in examination.CHECKS.keys() - {"storage", "keyring"}:
        monkeypatch.delitem(examination.CHECKS, slow)
    app.click("Check everything", page)
    app.see("Checks that failed: 1 of 2.", page)
    app.see("Install GNOME Keyring", page)
    app.click("Copy the results", page)
    assert "ok storage: The settings and chats are sound" in QApplication.clipboard().text()
