import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from pygments.styles import get_style_by_name
from pygments.token import Whitespace
from PySide6.QtCore import QLocale, Qt, QTranslator
from PySide6.QtGui import QAccessible, QAction, QColor
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QLineEdit, QMenu, QWidget

from agent_core.assets import asset_text
from agent_core.config.settings import SettingsFile
from desktop import translations
from desktop.tab_order import stops
from desktop.theme import theme
from tests.support.chats import converse

TEXT_ON = {
    "text": ("background", "panel", "raised", "fill", "hover", "danger_soft", "warning_soft"),
    "muted": ("background", "panel", "raised", "fill", "hover", "warning_soft"),
    "accent": ("background", "panel", "raised", "fill", "accent_soft"),
    "danger": ("background", "raised", "danger_soft"),
    "warning": ("background", "panel", "warning_soft"),
    "on_accent": ("accent", "accent_hover"),
    "on_marker": ("marker",),
}


def contrast(*colors):
    def luminance(color):
        red, green, blue = (
            part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
            for part in QColor(color).getRgbF()[:3]
        )
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    darker, lighter = sorted(map(luminance, colors))
    return lighter / darker


@pytest.fixture
def chatting(app):
    chat = app.core(lambda runtime: converse(runtime, "1", "2"))
    app.core(lambda runtime: converse(runtime, "3", "4", chat, after=None))
    app.open_chat("1")
    return app


@pytest.mark.parametrize("look", ["light", "dark"])
def test_colours_have_aa_contrast(look):
    tokens = json.loads(asset_text(f"themes/{look}.json"))
    pairs = [(tokens[ink], tokens[paper]) for ink, papers in TEXT_ON.items() for paper in papers]
    code = get_style_by_name(tokens["code_style"])
    inks = {s["color"] for kind, s in code if not s["bgcolor"] and kind is not Whitespace}
    pairs += [(f"#{ink}", tokens["panel"]) for ink in inks if ink]
    assert {pair for pair in pairs if contrast(*pair) < 4.5} == set()
    assert contrast(tokens["field"], tokens["raised"]) >= 3


def test_every_control_has_a_name_and_can_be_reached_by_keyboard(chatting):
    app = chatting
    app.chat.find_bar.open()
    app.window.show_trace()
    app.settings("general")
    dialog, nameless, unreachable = app.window.settings_dialog, set(), set()
    for page in dialog.pages:
        app.settings(page)
        for top in (app.window, dialog):
            for widget in stops(top):
                if not QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name):
                    nameless.add(f"{type(widget).__name__} in {type(widget.parent()).__name__}")
            unreachable |= {
                button.accessibleName() or button.text()
                for button in top.findChildren(QAbstractButton)
                if button.isVisible()
                and button.focusPolicy() == Qt.FocusPolicy.NoFocus
                and not isinstance(button.parent(), QLineEdit)
            }
    assert (nameless, unreachable) == (set(), set())


def test_tab_goes_through_the_window_as_it_is_read(chatting):
    app, names = chatting, []
    app.window.activateWindow()
    app.wait(app.window.isActiveWindow)
    app.window.sidebar.search.setFocus()
    while len(names) < 40 and "Dictate" not in names:
        app.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
        names.append(QApplication.focusWidget().accessibleName())
    wanted = [
        "Chats",
        "Edit the question",
        "Earlier version",
        "Answer",
        "Retry",
        "Message",
        "Dictate",
    ]
    assert [name for name in names if name in wanted] == wanted


def test_no_two_menu_entries_share_a_key(app):
    keys = [k.toString() for action in app.window.findChildren(QAction) for k in action.shortcuts()]
    for menu in app.window.menuBar().findChildren(QMenu):
        letters = (re.search(r"&(\w)", action.text()) for action in menu.actions())
        keys += [f"{menu.title()} {letter[1].lower()}" for letter in letters if letter]
    assert len(keys) > 50
    assert [key for key, count in Counter(keys).items() if count > 1] == []


def test_the_window_fits_in_800_pixels_and_its_layout_is_remembered(chatting, launch):
    window = chatting.window
    window.resize(800, 600)
    window.show_trace()
    chatting.settle()
    assert (window.width(), window.sidebar.isVisible()) == (800, False)
    assert window.chat.transcript.widget().width() <= window.chat.transcript.width()
    window.resize(790, 610)

    window = launch().window
    assert (window.height(), window.inspector.isVisible()) == (610, True)
    window.toggle_inspector()
    assert window.sidebar.isVisible()


def test_a_damaged_layout_file_is_passed_over(profile, launch):
    (profile.config / "window.ini").write_bytes(b"[General]\ngeometry=x\nsidebar_width=-\xff\n")
    assert launch().window.sidebar.width() > 200


def test_text_size_and_theme_change_what_is_already_shown(chatting):
    app = chatting
    before = app.turn.answer.height(), app.turn.question.bubble.height()
    for _ in range(3):
        app.menu("View", "Larger text")
    app.menu("View", "Theme", "Dark")
    app.wait(lambda: app.turn.answer.height() > before[0] * 1.2)
    assert app.turn.question.bubble.height() > before[1]
    assert (theme().text_size, app.window.palette().window().color().lightness() < 50) == (
        150,
        True,
    )


def test_the_words_on_screen_come_through_translation(qapp, launch, profile, provider):
    class Marking(QTranslator):
        def translate(self, context, text, *rest):
            return f"¤{text}"

        def isEmpty(self):
            return False

    marking = Marking()
    qapp.installTranslator(marking)
    try:
        SettingsFile(profile).set_tier("strong", provider.spec())
        app = launch()
        app.core(lambda runtime: converse(runtime, "1", "2"))
        app.open_chat("1")
        pages = [app.settings(name) for name in ("general", "spending", "history")]
        tops = (app.window.sidebar, app.chat, app.window.menuBar(), *pages)
        kinds = (QLabel, QAbstractButton, QAction)
        texts = {one.text() for top in tops for kind in kinds for one in top.findChildren(kind)}
        texts |= {one.accessibleName() for top in tops for one in top.findChildren(QWidget)}
    finally:
        qapp.removeTranslator(marking)
    agents = {action.text() for action in app.composer.agent_picker.menu().actions()}
    bare = {text for text in texts - agents if "¤" not in text and re.search("[A-Za-z]", text)}
    assert len(texts) > 100
    assert bare == {"gpt-4o", str(profile.data)}


def test_a_translation_is_loaded_for_the_users_language(qapp, home, monkeypatch):
    (home / "deskhand_de.ts").write_text(
        '<TS version="2.1" language="de"><context><name>Sidebar</name><message>'
        "<source>New chat</source><translation>Neuer Chat</translation></message></context></TS>"
    )
    tool = shutil.which("pyside6-lrelease", path=Path(sys.executable).parent)
    subprocess.run([tool, home / "deskhand_de.ts"], check=True, capture_output=True)
    monkeypatch.setattr(translations, "asset", lambda _: home)
    QLocale.setDefault(QLocale("de_DE"))
    try:
        translations.translate(qapp)
        assert qapp.translate("Sidebar", "New chat") == "Neuer Chat"
    finally:
        QLocale.setDefault(QLocale.system())
        for translator in qapp.findChildren(QTranslator):
            qapp.removeTranslator(translator)
