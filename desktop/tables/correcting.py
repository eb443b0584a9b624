"""A bar that says how the table in view was read, and lets the user overrule that."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from agent_core.documents.tables.corrections import with_role
from agent_core.documents.tables.model import Correction, Role, Table
from agent_core.documents.tables.outline import Outline
from desktop.widgets import (
    STRETCH,
    ElidedLabel,
    Status,
    below,
    button,
    column,
    icon_button,
    label,
    popup_menu,
    row,
    set_tip,
)


class CorrectionBar(QFrame):
    corrected = Signal(int, Correction)
    """With the table's number."""

    def __init__(self) -> None:
        super().__init__()
        self.corrections: dict[int, Correction] = {}
        self._table: Table | None = None
        self._rows: list[int] = []
        self.about, self.status = label(role="small", wrap=True), Status()
        self._prompt = ElidedLabel(role="small")
        choices: dict[Role, tuple[str, str]] = {
            "header": (self.tr("Header"), self.tr("The selected rows name the columns")),
            "data": (self.tr("Data"), self.tr("Count the selected rows in sums")),
            "total": (self.tr("Total"), self.tr("Leave the selected rows out of sums")),
        }
        self._buttons = {}
        for role, (name, tip) in choices.items():
            self._buttons[role] = one = button(name, partial(self._assign, role), "quiet")
            one.setCheckable(True)
            set_tip(one, tip)
        self._more = icon_button("more", self.tr("More corrections"), self._offer_more)
        tools = row(self._prompt, STRETCH, *self._buttons.values(), self._more, spacing=2)
        self.setLayout(column(self.about, tools, self.status, spacing=2, margins=(10, 8, 6, 4)))
        self.setProperty("role", "card")

    def show_table(self, outline: Outline, rows: list[int]) -> None:
        """`rows` are the positions that are selected in it."""
        table = outline.table
        self._table, self._rows = table, rows
        count = self.tr("{0:,} rows of data") if table.data_rows != 1 else self.tr("1 row of data")
        self.about.setText("; ".join([count.format(table.data_rows), *table.guesses]) + ".")
        roles = {outline.role_at(position) for position in rows[:100]}
        self._prompt.setText(self.tr("Read as") if rows else self.tr("Select a row to correct"))
        for role, one in self._buttons.items():
            one.setChecked(bool(roles) and roles <= {role, f"sub{role}"})
            # Of a very large table, only a sample is here.
            one.setEnabled(bool(rows) and (role == "header" or not table.bulk))

    def _assign(self, role: Role) -> None:
        assert self._table
        self._send(with_role(self._given(), self._table, self._rows, role))

    def _offer_more(self) -> None:
        given, menu = self._given(), popup_menu(self)
        for name, changed in (
            (self.tr("It has no header"), replace(given, header=())),
            (self.tr("Dates have the day first"), replace(given, day_first=True)),
            (self.tr("Dates have the month first"), replace(given, day_first=False)),
            (self.tr("Decimal point: 1,234.5"), replace(given, decimal=".")),
            (self.tr("Decimal comma: 1.234,5"), replace(given, decimal=",")),
        ):
            action = menu.addAction(name, partial(self._send, changed))
            action.setCheckable(True)
            action.setChecked(changed == given)
        menu.addSeparator()
        undo = menu.addAction(self.tr("Undo my corrections"), partial(self._send, Correction()))
        undo.setEnabled(given != Correction())
        menu.popup(below(self._more))

    def _given(self) -> Correction:
        assert self._table
        return self.corrections.get(self._table.number, Correction())

    def _send(self, correction: Correction) -> None:
        assert self._table
        self.status.say(self.tr("Reading it again…"))
        self.setEnabled(False)
        self.corrected.emit(self._table.number, correction)
