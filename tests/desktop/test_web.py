from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from agent_core.config.settings import Grant, SettingsFile
from tests.support.internet import article
from tests.support.proxy import Authority
from tests.support.turns import call, say


def enter(app, field, text):
    field.selectAll()
    app.qtbot.keyClicks(field, text)
    app.qtbot.keyClick(field, Qt.Key.Key_Return)
    app.settle()


def choose(app, box, data):
    box.setCurrentIndex(box.findData(data))
    box.activated.emit(box.currentIndex())
    app.settle()


def test_the_proxy_and_the_search_services_are_set(app, profile):
    page, saved = app.settings("web"), SettingsFile(profile).load
    assert not page.proxy.isVisible()
    choose(app, page.mode, "manual")
    enter(app, page.bypass, "corp.test; 10.0.0.0/8")
    enter(app, page.proxy, "ann:secret@proxy.test:8080")
    app.see("passwords belong in the keyring", page)
    assert saved().network.proxy == "system"
    enter(app, page.proxy, "ann@proxy.test:8080")
    enter(app, page.searxng, "http://searx.lan/search")
    assert saved().network.proxy == "http://ann@proxy.test:8080"
    assert saved().network.bypass == ("corp.test", "10.0.0.0/8")
    assert saved().web.searxng_url == "http://searx.lan"
    choose(app, page.mode, "none")
    assert saved().network.proxy == "none"

    enter(app, page.keys["tavily"].field, "tvly-dummy-key")
    app.see("Kept until you quit", page)
    assert app.core(lambda runtime: runtime.keys.get("tavily")) == "tvly-dummy-key"


def test_a_ca_file_is_checked_before_it_is_saved(app, profile, home, monkeypatch):
    page = app.settings("web")
    (home / "notes.pem").write_text("hello")
    picks = [str(home / "notes.pem"), Authority().saved_in(home)]
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (picks.pop(0), ""))
    app.click("Choose a CA file…", page)
    app.see("holds no certificate", page)
    assert SettingsFile(profile).load().network.ca_file is None
    app.click("Choose a CA file…", page)
    app.wait(lambda: SettingsFile(profile).load().network.ca_file == home / "company-ca.pem")


def test_hosts_are_allowed_and_taken_back(app, profile):
    page = app.settings("web")
    enter(app, page.host, "not a host")
    app.see("no valid host", page)
    enter(app, page.host, "http://Wiki.Corp:8080/start")
    assert SettingsFile(profile).load().grants == (Grant(kind="host", target="wiki.corp:8080"),)
    app.click("Take back wiki.corp:8080", page)
    app.wait(lambda: not SettingsFile(profile).load().grants)


def test_a_composed_address_is_shown_whole_and_then_listed_as_sent(app, provider, internet, home):
    address = internet.serve("https://port.example/fees", article()) + "?rent=1450"
    (home / "lease.txt").write_text("The rent is 1450.")
    provider.script(call("fetch_url", url=address), say("Done."))
    sent = app.window.outbound
    app.window.show_trace()
    sent.parent().parent().setCurrentWidget(sent)
    app.drop(home / "lease.txt")
    app.send("Compare it.")
    app.see(address, app.chat)
    app.see("Nothing has left this computer", sent)
    app.click("Allow once")
    app.finish()
    for _ in ("as it happens", "when the chat is opened again"):
        app.see("left this computer: 1.", sent)
        assert sent.tree.topLevelItem(0).text(0) == "port.example"
        sent.tree.setCurrentItem(sent.tree.topLevelItem(0).child(0))
        app.see(address, sent)
        chat = app.session.chat_id
        app.session.start_new()
        app.see("Nothing has left this computer", sent)
        app.session.open(chat)


def test_what_a_sub_agent_sends_is_listed_as_it_happens(app, provider, internet):
    address = internet.serve("https://port.example/fees", article())
    delegate = call("delegate", task=f"Read {address}")
    provider.script(delegate, call("fetch_url", url=address), then=say("Done."))
    app.window.show_trace()
    app.window.inspector.panels.tabs.setCurrentWidget(app.window.outbound)
    app.ask(f"What is at {address} ?")
    assert "left this computer: 1." in app.text(app.window.outbound)
