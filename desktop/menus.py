"""The menu bar. To add an entry from elsewhere: `add(window.menus.chat, text, keys, act)`."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QMessageBox

from agent_core import __version__
from agent_core.config.settings import Settings
from desktop.theme import TEXT_SIZES, theme

if TYPE_CHECKING:
    from desktop.help import HelpDialog
    from desktop.window import MainWindow

Key = QKeySequence.StandardKey
Keys = str | Key | tuple[str | Key, ...]


def add(menu: QMenu, text: str, keys: Keys, act: Callable[[], object]) -> QAction:
    """Qt makes Ctrl the Command key on a Mac."""
    action = menu.addAction(text, lambda: act())
    sequences = [
        sequence
        for key in (keys if isinstance(keys, tuple) else (keys,))
        for sequence in (
            [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
        )
        if not sequence.isEmpty()
    ]
    action.setShortcuts(list(dict.fromkeys(sequences)))  # one given twice would be ambiguous
    return action


class Menus(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._session = window.chat.session
        self._for_a_chat: list[QAction] = []
        self._themes = QActionGroup(self)
        self.help_dialog: HelpDialog | None = None
        bar = window.menuBar()
        self.file = bar.addMenu(self.tr("&File"))
        self.edit = bar.addMenu(self.tr("&Edit"))
        self.chat = bar.addMenu(self.tr("&Chat"))
        self.view = bar.addMenu(self.tr("&View"))
        self.help = bar.addMenu(self.tr("&Help"))
        self._fill_file(self.file, window)
        self._fill_edit(self.edit, window)
        self._fill_chat(self.chat, window)
        self._fill_view(self.view, window)
        add(self.help, self.tr("&Manual"), Key.HelpContents, lambda: self._show_help(0))
        add(self.help, self.tr("&Shortcuts"), "Ctrl+/", lambda: self._show_help(1))
        about = add(self.help, self.tr("&About Deskhand"), "", self._about)
        about.setMenuRole(QAction.MenuRole.AboutRole)
        self._session.changed.connect(self._refresh)
        window.bridge.settings_changed.connect(self._show_settings)
        self._refresh()

    def _fill_file(self, menu: QMenu, window: "MainWindow") -> None:
        chat, transfers = window.chat, window.transfers
        add(menu, self.tr("&New chat"), "Ctrl+N", chat.start_new)
        add(menu, self.tr("New &incognito chat"), "Ctrl+Shift+N", lambda: chat.start_new(True))
        add(menu, self.tr("New &project…"), "", window.projects.edit)
        add(menu, self.tr("Quic&k ask"), "Ctrl+Shift+Space", window.show_quick)
        menu.addSeparator()
        add(menu, self.tr("&Attach files…"), "Ctrl+O", chat.composer.pick_files)
        add(menu, self.tr("Attach a &folder…"), "Ctrl+Shift+O", chat.composer.pick_folder)
        add(menu, self.tr("C&heck against sources…"), "", chat.check_draft)
        add(menu, self.tr("Open a &trace…"), "", window.open_trace)
        menu.addSeparator()
        export = menu.addMenu(self.tr("&Export this chat"))
        transfers.add_exports(export, lambda: self._session.chat_id)
        self._for_a_chat.append(export.menuAction())
        add(menu, self.tr("I&mport from ChatGPT or Claude…"), "", transfers.import_chats)
        add(menu, self.tr("&Back up everything…"), "", transfers.back_up)
        add(menu, self.tr("&Restore a backup…"), "", transfers.restore)
        menu.addSeparator()
        settings = add(menu, self.tr("&Settings…"), "Ctrl+,", window.show_settings)
        settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        add(menu, self.tr("&Close window"), "Ctrl+W", window.close)
        add(menu, self.tr("&Quit"), "Ctrl+Q", window.ask_to_quit).setMenuRole(
            QAction.MenuRole.QuitRole
        )

    def _fill_edit(self, menu: QMenu, window: "MainWindow") -> None:
        for text, key, method in (
            (self.tr("&Undo"), Key.Undo, "undo"),
            (self.tr("&Redo"), Key.Redo, "redo"),
            (self.tr("Cu&t"), Key.Cut, "cut"),
            (self.tr("&Copy"), Key.Copy, "copy"),
            (self.tr("&Paste"), Key.Paste, "paste"),
            (self.tr("Select &all"), Key.SelectAll, "selectAll"),
        ):
            action = add(menu, text, key, partial(_call_on_focus_widget, method))
            # Shown, but left to the widget in focus: a list or a label has keys and no such method.
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        menu.addSeparator()
        add(menu, self.tr("&Dictate"), "Ctrl+D", window.chat.composer.dictation.toggle)
        menu.addSeparator()
        find = window.chat.find_bar
        self._for_a_chat += [
            add(menu, self.tr("&Find…"), Key.Find, window.open_find),
            add(menu, self.tr("Find &next"), Key.FindNext, lambda: find.step(1)),
            add(menu, self.tr("Find pre&vious"), Key.FindPrevious, lambda: find.step(-1)),
        ]
        add(menu, self.tr("&Search all chats"), ("Ctrl+K", "Ctrl+Shift+F"), window.search_chats)

    def _fill_chat(self, menu: QMenu, window: "MainWindow") -> None:
        chat, actions = window.chat, window.chat_actions

        def on_chat(act: Callable[[str], object]) -> Callable[[], object]:
            def run() -> None:
                listed = window.sidebar.list
                if one := (listed.hasFocus() and listed.current_chat) or self._session.chat_id:
                    act(one)

            return run

        self._stop = add(menu, self.tr("&Stop"), "Esc", self._session.stop)
        self._for_a_chat += [
            add(menu, self.tr("&Edit the last question"), "Ctrl+E", chat.edit_last),
            add(menu, self.tr("&Retry the last answer"), "Ctrl+R", chat.retry_last),
            add(menu, self.tr("&Copy the last answer"), "Ctrl+Shift+C", chat.copy_last),
        ]
        menu.addSeparator()
        add(menu, self.tr("Re&name"), "F2", on_chat(actions.rename))
        add(menu, self.tr("&Pin or unpin"), "Ctrl+Shift+P", on_chat(actions.toggle_pin))
        add(menu, self.tr("&Delete"), "Ctrl+Shift+D", on_chat(actions.delete))
        undo = add(menu, self.tr("&Undo delete"), "Ctrl+Shift+T", actions.undo_delete)
        undo.setEnabled(False)
        actions.undo_changed.connect(undo.setEnabled)
        menu.addSeparator()
        add(menu, self.tr("Ne&xt chat"), ("Ctrl+]", Key.NextChild), lambda: window.sidebar.step(1))
        previous = ("Ctrl+[", Key.PreviousChild)
        add(menu, self.tr("Pre&vious chat"), previous, lambda: window.sidebar.step(-1))

    def _fill_view(self, menu: QMenu, window: "MainWindow") -> None:
        add(menu, self.tr("&Chats"), "Ctrl+B", window.toggle_sidebar)
        add(menu, self.tr("&Trace"), "Ctrl+J", window.toggle_inspector)
        add(menu, self.tr("S&pending"), "", lambda: window.show_settings("spending"))
        add(menu, self.tr("C&ompare models"), "", window.show_compare)
        add(menu, self.tr("&Message box"), "Ctrl+L", window.chat.composer.setFocus)
        menu.addSeparator()
        add(menu, self.tr("&Larger text"), (Key.ZoomIn, "Ctrl+="), lambda: self._resize_text(1))
        add(menu, self.tr("&Smaller text"), Key.ZoomOut, lambda: self._resize_text(-1))
        add(menu, self.tr("&Normal text"), "Ctrl+0", lambda: self._change(text_size=100))
        themes = menu.addMenu(self.tr("T&heme"))
        for choice, text in theme().choices.items():
            action = add(themes, text, "", partial(self._change, theme=choice))
            action.setCheckable(True)
            action.setData(choice)
            self._themes.addAction(action)
        add(menu, self.tr("&Full screen"), "F11", self._toggle_full_screen)

    def _refresh(self) -> None:
        self._stop.setEnabled(self._session.running)
        for action in self._for_a_chat:
            action.setEnabled(self._session.chat_id is not None)

    def _show_settings(self, settings: Settings) -> None:
        for action in self._themes.actions():
            action.setChecked(action.data() == settings.theme)

    def _change(self, **fields: object) -> None:
        self._window.bridge.change_settings(lambda _: fields)

    def _resize_text(self, direction: int) -> None:
        def change(now: Settings) -> dict[str, object]:
            beyond = (s for s in TEXT_SIZES[::direction] if (s - now.text_size) * direction > 0)
            return {"text_size": next(beyond, now.text_size)}

        self._window.bridge.change_settings(change)

    def _toggle_full_screen(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _show_help(self, tab: int) -> None:
        if self.help_dialog is None:
            from desktop.help import HelpDialog

            self.help_dialog = HelpDialog(self._window.bridge, self._window)
        self.help_dialog.show_tab(tab)

    def _about(self) -> None:
        promise = self.tr("Drop in any file, ask, and get an answer you can check.")
        QMessageBox.about(self._window, "Deskhand", f"Deskhand {__version__}\n\n{promise}")


def _call_on_focus_widget(method: str) -> None:
    if act := getattr(QApplication.focusWidget(), method, None):
        act()
