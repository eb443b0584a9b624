"""Keeping what is typed and attached with its chat, across switches and restarts."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from desktop.chat.composer import Composer
from desktop.session import Session

if TYPE_CHECKING:
    from agent_core.runtime import Runtime
    from agent_core.storage.drafts import Draft

QUIET_MS = 400


class DraftKeeper(QObject):
    def __init__(self, session: Session, composer: Composer) -> None:
        super().__init__(composer)
        self._session = session
        self._composer = composer
        self._owner: tuple[str | None, bool] = (None, False)
        """The chat whose draft is in the composer, and whether it is incognito."""
        self._unseen: list[Draft] = []
        """The stored draft, from when the core has read it until the composer has it."""
        self._timer = QTimer(self, singleShot=True, interval=QUIET_MS)
        self._timer.timeout.connect(self._save)
        composer.edited.connect(self._timer.start)
        session.switched.connect(self._switched)
        session.returned.connect(self._put_back)
        self._load()

    def flush(self) -> None:
        if self._timer.isActive():
            self._save()

    def _switched(self) -> None:
        session = self._session
        if (owner := (session.chat_id, session.incognito)) == self._owner:
            return
        if self._owner[0] is None and session.running and not session.events:
            # The new chat has just been given its id, and what is being typed goes with it.
            self._store("", ())
            self._owner = owner
            return
        self.flush()
        self._owner = owner
        self._composer.clear()
        self._timer.stop()
        self._load()

    def _load(self) -> None:
        chat, incognito = self._owner
        unseen = self._unseen = []

        def loaded(_: None) -> None:
            if unseen is self._unseen:
                self._unseen, [draft] = [], unseen
                if draft.text or draft.files:
                    self._composer.put_back(draft.text, draft.files)

        if not incognito:
            self._session.bridge.call(
                lambda runtime: unseen.append(runtime.drafts.get(chat)),
                self,
                loaded,
                lambda _: None,
            )

    def _save(self) -> None:
        self._timer.stop()
        self._store(self._composer.editor.toPlainText(), tuple(self._composer.chips))

    def _store(self, text: str, files: tuple[str, ...]) -> None:
        (chat, incognito), unseen = self._owner, self._unseen

        def keep(runtime: "Runtime") -> None:
            from agent_core.storage.drafts import Draft

            # Calls run in order, so a draft that was still on its way has been read by now.
            typed = Draft(text=text, files=files)
            runtime.drafts.keep(chat, unseen[0].followed_by(typed) if unseen else typed)

        if not incognito:
            self._session.bridge.call(keep, self)

    def _put_back(self, chat: str, text: str) -> None:
        if chat == self._session.chat_id:
            self._composer.put_back(text)
        else:
            self._session.bridge.call(lambda runtime: runtime.drafts.put_back(chat, text), self)
