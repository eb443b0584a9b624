"""Telling the core of a new chat's files before its question is sent."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from agent_core.commands import RunSpec
from desktop.session import Session

if TYPE_CHECKING:
    from concurrent.futures import Future

SETTLING_MS = 400


class ReadAhead(QObject):
    def __init__(
        self, session: Session, draft: Callable[[], RunSpec | None], parent: QObject
    ) -> None:
        """`draft` gives the files and options, or None while the message box is empty."""
        super().__init__(parent)
        self._session, self._draft = session, draft
        self._begun: RunSpec | None = None
        self._work: Future[None] | None = None
        self._timer = QTimer(self, singleShot=True, interval=SETTLING_MS)
        self._timer.timeout.connect(self._update)

    def edited(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _update(self) -> None:
        session = self._session
        spec = None if session.chat_id or session.project or session.running else self._draft()
        if spec == self._begun:
            return
        if self._work:
            self._work.cancel()
        self._begun, self._work = spec, None
        if spec:  # a fault will show when the question is sent
            self._work = session.bridge.call(
                lambda runtime: runtime.read_ahead(spec), self, on_error=lambda _: None
            )
