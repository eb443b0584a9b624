"""A query as a source: its SQL, what it read and guessed, and its whole result."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from agent_core.events import Citation, QueryRan
from desktop.bridge import Bridge
from desktop.tables.card import ResultView
from desktop.widgets import STRETCH, button, code_box, column, label, named, row, set_tip

LISTED_FILES = 4


class QuerySource(QFrame):
    source_chosen = Signal(Citation)

    def __init__(self, ran: QueryRan, bridge: Bridge) -> None:
        super().__init__()
        self.sql = named(code_box(ran.sql, most_lines=10), self.tr("The query"))
        self.result = ResultView(bridge)
        layout = column(self.sql)
        if guesses := "; ".join(ran.guesses):
            layout.addWidget(label(f"{guesses[0].upper()}{guesses[1:]}.", "small", wrap=True))
        read = [table for table in ran.tables if table.origin]
        for table in read[:LISTED_FILES]:
            citation = Citation(source=table.file, origin=table.origin, document=table.document)
            name = table.file if len(table.file) < 40 else f"…{table.file[-38:]}"
            opener = button(name, partial(self.source_chosen.emit, citation), "quiet", "table")
            set_tip(opener, self.tr("See how it was read, and correct that"))
            layout.addLayout(row(opener, STRETCH))
        if more := read[LISTED_FILES:]:
            layout.addWidget(label(self.tr("And {0:,} more files").format(len(more)), "small"))
        layout.addWidget(self.result, 1)
        self.setLayout(layout)
        self.result.show_result(ran)
