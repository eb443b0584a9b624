"""The chats by project and by date, or those that a search finds."""

from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING

from PySide6.QtCore import QDate, QDateTime, QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit

from agent_core.errors import DeskhandError
from agent_core.events import Event, RunFinished, RunStarted, Titled
from desktop.activity import Activity
from desktop.bridge import Bridge
from desktop.history.chat_list import ChatList, Mark, Row
from desktop.theme import icon
from desktop.widgets import button, column, icon_button, label, named, row

if TYPE_CHECKING:
    from agent_core.projects.store import Project
    from agent_core.runtime import Runtime
    from agent_core.storage.chats import Chat
    from agent_core.storage.search import Hit

PAGE = 100
SHOWN_IN_A_PROJECT = 5
TYPING_MS = 80


class Sidebar(QFrame):
    chosen = Signal(str)
    found = Signal(str, int, str)
    """A chat, the event that a search found in it, and the words to show there."""
    new_requested = Signal(bool)
    """Whether the chat is to be incognito."""
    settings_requested = Signal()
    project_chosen = Signal(str)
    new_project_requested = Signal()
    projects_loaded = Signal()
    jobs_requested = Signal()

    def __init__(self, bridge: Bridge, activity: Activity) -> None:
        super().__init__()
        self._bridge = bridge
        self._activity = activity
        self._chats: list[Chat] = []
        self._limit = PAGE
        self.projects: dict[str, Project] = {}
        self._members: dict[str, list[Chat]] = {}
        self._member_limits: dict[str, int] = {}
        self.list = ChatList()
        self.list.chosen.connect(self._choose)
        self.list.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.search = named(QLineEdit(placeholderText=self.tr("Search")), self.tr("Search chats"))
        self.search.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self._clear = self.search.addAction(
            icon("close"), QLineEdit.ActionPosition.TrailingPosition
        )
        self._clear.setText(self.tr("Clear"))
        self._clear.setVisible(False)
        self._clear.triggered.connect(self.search.clear)
        self.search.setProperty("role", "search")
        self.search.installEventFilter(self)
        self._typing = QTimer(self, singleShot=True, interval=TYPING_MS)
        self._typing.timeout.connect(self.refresh)
        self.search.textChanged.connect(self._typed)
        self._empty = label(role="small", wrap=True)
        self._empty.setContentsMargins(8, 8, 8, 0)
        self._empty.hide()
        new = button(self.tr("New chat"), lambda: self.new_requested.emit(False), "row", "plus")
        incognito = icon_button(
            "incognito", self.tr("New incognito chat"), lambda: self.new_requested.emit(True)
        )
        settings = button(self.tr("Settings"), self.settings_requested.emit, "row", "settings")
        jobs = button(self.tr("Jobs"), self.jobs_requested.emit, "row", "clock")
        project = icon_button("folder", self.tr("New project"), self.new_project_requested.emit)
        self.setProperty("role", "panel")
        self.setMinimumWidth(176)
        parts = (
            row(new, project, incognito, spacing=0),
            self.search,
            self._empty,
            self.list,
            jobs,
            settings,
        )
        self.setLayout(column(*parts, spacing=4, margins=8))
        bridge.happened.connect(self._notice)
        activity.changed.connect(self._show_chats)

    def refresh(self) -> None:
        query, limit, selected = self._query, self._limit, self.list.open_chat

        def recent(runtime: "Runtime") -> "list[Chat]":
            chats = runtime.chats.recent(limit)
            if selected and len(chats) == limit and all(chat.id != selected for chat in chats):
                with suppress(DeskhandError):  # an old one, which a search led to
                    chats += [chat] if not (chat := runtime.chats.get(selected)).incognito else []
            return chats

        limits = dict(self._member_limits)

        def grouped(runtime: "Runtime") -> "list[tuple[Project, list[Chat]]]":
            """With one chat more than is shown, if there is one."""
            return [
                (one, runtime.chats.in_project(one.id, limits.get(one.id, SHOWN_IN_A_PROJECT) + 1))
                for one in runtime.projects.all()
            ]

        self._bridge.call(grouped, self, self._grouped, lambda _: None)  # the next call reports it
        if query:
            self._bridge.call(
                lambda runtime: runtime.search(query), self, lambda hits: self._found(query, hits)
            )
        else:
            self._bridge.call(recent, self, self._loaded)

    def select(self, chat: str | None) -> None:
        self.list.open_chat = chat
        if not self.list.go_to(chat) and chat:
            self.refresh()

    def rename(self, chat: str) -> None:
        if all(row.chat != chat for row in self.list.rows):
            self.search.clear()
            self.refresh()
        self._bridge.after_pending(self, lambda: self.list.rename(chat))  # once listed

    def step(self, by: int) -> None:
        """Open the next chat in the list, or the one before."""
        rows = [row for row in self.list.rows if row.chat]
        here = next((n for n, row in enumerate(rows) if row.chat == self.list.open_chat), -1)
        if 0 <= here + by < len(rows):
            self._choose(rows[here + by])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The keys of the search box."""
        if not isinstance(event, QKeyEvent):
            return False
        if event.key() == Qt.Key.Key_Escape and self.search.text():
            self.search.clear()
            event.accept()  # ahead of the shortcut that stops a run
            return True
        first = next((row for row in self.list.rows if row.chat), None)
        if first and event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Down:
                self.window().setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
                self.list.setFocus()
                return self.list.go_to(first.chat)
            if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self._choose(first)
        return False

    @property
    def _query(self) -> str:
        return self.search.text().strip()

    def _typed(self, text: str) -> None:
        self._clear.setVisible(bool(text))
        self.list.scrollToTop()
        self._typing.start()

    def _notice(self, event: Event) -> None:
        if isinstance(event, RunStarted) and event.parent is None and self._query:
            self.search.clear()  # or a new chat would seem not to have been kept
        if isinstance(event, RunStarted | RunFinished | Titled):
            self.refresh()

    def _scrolled(self, position: int) -> None:
        at_the_end = 0 < position == self.list.verticalScrollBar().maximum()
        if at_the_end and not self._query and len(self._chats) >= self._limit:
            self._limit += PAGE
            self.refresh()

    def _grouped(self, groups: "list[tuple[Project, list[Chat]]]") -> None:
        self.projects = {project.id: project for project, _ in groups}
        self._members = {project.id: chats for project, chats in groups}
        self.projects_loaded.emit()

    def _project_rows(self) -> list[Row]:
        rows = [Row(self.tr("Projects"))] if self.projects else []
        kept = Mark("lock", "muted", self.tr("Kept on this computer"))
        for key, project in self.projects.items():
            rows.append(Row(project.name, mark=kept if project.local_only else None, project=key))
            limit = self._member_limits.get(key, SHOWN_IN_A_PROJECT)
            shown = {chat.id: chat for chat in self._members[key][:limit]}
            in_sight = {self.list.open_chat, *self._activity.asking}
            shown |= {c.id: c for c in self._chats if c.project == key and c.id in in_sight}
            unpinned = (chat for chat in shown.values() if not chat.pinned)
            rows += [Row(chat.title, chat.id, self._mark(chat), project=key) for chat in unpinned]
            if len(self._members[key]) > limit:
                rows.append(Row(self.tr("Show more"), project=key, more=True))
        return rows

    def _loaded(self, chats: "list[Chat]") -> None:
        self._chats = chats
        self._show_chats()
        # Projects' chats may fill a page, and leave too few others to scroll to the next.
        if len(chats) >= self._limit and sum(not chat.project for chat in chats) < PAGE // 2:
            self._limit *= 2
            self.refresh()

    def _show_chats(self) -> None:
        if self._query:
            return
        rows, heading, today = self._project_rows(), "", date.today()
        periods = self._periods()
        for chat in self._chats:
            if chat.project and not chat.pinned:
                continue
            days = (today - date.fromtimestamp(chat.updated)).days
            period = next((name for most, name in periods if days <= most), None)
            period = period or self.locale().toString(_day(chat.updated), "MMMM yyyy")
            if heading != (heading := self.tr("Pinned") if chat.pinned else period):
                rows.append(Row(heading))
            rows.append(Row(chat.title, chat.id, self._mark(chat)))
        self._show(rows, self.tr("Your chats will be listed here."))

    def _found(self, query: str, hits: "list[Hit]") -> None:
        from agent_core.storage.search import terms_of

        if query == self._query:
            self.list.terms = terms_of(query)
            rows = [
                Row(hit.title, hit.chat, None, hit.excerpt or self.tr("In the title"), hit.seq)
                for hit in hits
            ]
            self._show(rows, self.tr("No chat has those words."))

    def _show(self, rows: list[Row], if_none: str) -> None:
        self._empty.setText(if_none)
        self._empty.setVisible(not rows)
        if rows != self.list.rows:
            self.list.show_rows(rows)

    def _mark(self, chat: "Chat") -> Mark | None:
        if chat.id in self._activity.asking:
            return Mark("question", "warning", self.tr("Needs your answer"))
        if chat.open_run:
            return Mark("working", "accent", self.tr("Working"))
        if chat.id in self._activity.unread:
            return Mark("dot", "accent", self.tr("New answer"))
        return Mark("lock", "muted", self.tr("Kept on this computer")) if chat.local_only else None

    def _periods(self) -> list[tuple[int, str]]:
        return [
            (0, self.tr("Today")),
            (1, self.tr("Yesterday")),
            (7, self.tr("Last 7 days")),
            (30, self.tr("Last 30 days")),
        ]

    def _choose(self, row: Row) -> None:
        if row.seq:
            self.found.emit(row.chat, row.seq, self.list.terms[0])
        elif row.project and row.more:
            self._member_limits[row.project] = len(self._members[row.project]) + PAGE
            self.refresh()
        elif row.project and not row.chat:
            self.project_chosen.emit(row.project)
        elif row.chat and row.chat != self.list.open_chat:
            self.chosen.emit(row.chat)


def _day(moment: float) -> QDate:
    return QDateTime.fromSecsSinceEpoch(int(moment)).date()
