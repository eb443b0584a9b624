"""A button under the message box that names a choice, and offers the others in a menu."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QIcon
from PySide6.QtWidgets import QMenu

from desktop.theme import icon, theme
from desktop.widgets import Button, literal, set_tip

WIDEST_NAME = 130


class Picker(Button):
    def __init__(self, name: str, icon_name: str, chosen: str) -> None:
        """Where it is narrow, the icon takes the place of the choice's name."""
        super().__init__(role="picker")
        self.chosen = chosen
        self.is_narrow = False
        self._icon_name = icon_name
        self._choices = QActionGroup(self)
        self.setAccessibleName(name)
        self.setMenu(QMenu(self, toolTipsVisible=True))

    def describe(self) -> tuple[str, str]:
        """The name of what is chosen, and its tooltip."""
        raise NotImplementedError

    def add_choice(self, key: str, text: str) -> QAction:
        action = self.menu().addAction(literal(text), partial(self.pick, key))
        action.setActionGroup(self._choices)
        action.setCheckable(True)
        action.setData(key)
        return action

    def set_narrow(self, narrow: bool) -> None:
        self.is_narrow = narrow
        self.pick(self.chosen)

    def pick(self, key: str) -> None:
        self.chosen = key
        for action in self._choices.actions():
            action.setChecked(action.data() == key)
        name, tip = self.describe()
        room = theme().scaled(WIDEST_NAME)
        name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, room)
        self.setText("" if self.is_narrow else literal(name))
        self.setIcon(icon(self._icon_name) if self.is_narrow else QIcon())
        set_tip(self, tip)
