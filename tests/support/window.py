"""Driving the real window as a user would."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QPlainTextEdit, QTextEdit

from desktop.bridge import Bridge
from desktop.theme import theme
from desktop.window import MainWindow

PATIENCE_MS = 60_000


class App:
    def __init__(self, qtbot, litellm):
        theme().choose("light")
        self.qtbot = qtbot
        self.bridge = Bridge(litellm)
        self.window = MainWindow(self.bridge)
        self.chat = self.window.chat
        self.composer = self.chat.composer
        self.session = self.chat.session
        self.window.show()
        self.bridge.start()
        self.settle()

    @property
    def turn(self):
        return self.chat.transcript.turns[-1]

    def quit(self):
        self.window.quit()
        self.bridge.close()
        self.window.deleteLater()
        self.qtbot.wait(1)

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def core(self, work):
        """The result of `work(runtime)`, or the error that it raised."""
        results = []
        self.bridge.call(work, self.window, results.append, results.append)
        self.wait(lambda: results)
        return results[0]

    def settle(self):
        """Let what has been asked of the core so far come back."""
        self.core(lambda runtime: None)
        self.qtbot.wait(1)

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        held = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(self.window, QDragEnterEvent(QPoint(600, 300), actions, data, *held))
        drop = QDropEvent(QPointF(600, 300), actions, data, *held)
        QApplication.sendEvent(self.window, drop)
        return drop.dropAction()

    def send(self, text):
        before = len(self.session.events)
        self.composer.editor.setPlainText(text)
        self.qtbot.keyClick(self.composer.editor, Qt.Key.Key_Return)
        self.wait(lambda: len(self.session.events) > before)

    def finish(self):
        self.wait(lambda: not self.session.running and self.turn.answer.is_drawn)
        return self.turn

    def ask(self, text):
        self.send(text)
        return self.finish()

    def open_chat(self, title):
        chats = self.window.sidebar.list
        self.wait(lambda: chats.findItems(title, Qt.MatchFlag.MatchStartsWith))
        [item] = chats.findItems(title, Qt.MatchFlag.MatchStartsWith)
        place = chats.visualItemRect(item).center()
        self.qtbot.mouseClick(chats.viewport(), Qt.MouseButton.LeftButton, pos=place)
        self.wait(lambda: self.session.title.startswith(title))

    def menu(self, *path):
        """Choose from the menu bar, or from the menu that has popped up."""
        self.settle()
        menu = QApplication.activePopupWidget() or self.window.menuBar()
        top = menu
        for name in path:
            [action] = [a for a in menu.actions() if a.text().replace("&", "").startswith(name)]
            assert action.isEnabled()
            menu = action.menu()
        if top is not self.window.menuBar():
            top.close()
        action.trigger()
        self.settle()

    def listed(self):
        self.settle()
        return [row.title for row in self.window.sidebar.list.rows]

    def settings(self, page):
        self.window.show_settings(page)
        self.settle()
        return self.window.settings_dialog.pages[page]

    def buttons(self, name, within=None):
        return [
            button
            for button in (within or self.window).findChildren(QAbstractButton)
            if button.isVisible() and name in (button.text(), button.accessibleName())
        ]

    def click(self, name, within=None):
        self.wait(lambda: self.buttons(name, within))
        self.qtbot.mouseClick(self.buttons(name, within)[-1], Qt.MouseButton.LeftButton)

    def text(self, within=None):
        """All that can be read."""
        within = within or self.window
        texts = [label.text() for label in within.findChildren(QLabel) if label.isVisible()]
        for kind in (QTextEdit, QPlainTextEdit):
            texts += [box.toPlainText() for box in within.findChildren(kind) if box.isVisible()]
        return "\n".join(texts)

    def findings(self):
        """The rows under the last answer, unfolded."""
        self.wait(lambda: self.chat.transcript.turns and self.turn.checks.findings)
        if not self.turn.checks.is_open:
            self.turn.checks.toggle.click()
        return self.turn.checks.rows

    def see(self, words, within=None):
        def shown():
            assert words in self.text(within)

        self.qtbot.waitUntil(shown, timeout=PATIENCE_MS)
