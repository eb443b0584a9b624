"""Keeping what is typed and attached with its chat, across switches and restarts."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from desktop.chat.composer import Composer
from desktop.session import Session

if TYPE_CHECKING:
    from agent_core.runtime import Runtime

QUIET_MS = 400


class DraftKeeper(QObject):
    def __init__(self, session: Session, composer: Composer) -> None:
        super().__init__(composer)
        self._session = session
        self._composer = composer
        self._owner: tuple[str | None, bool] = (None, False)
        """The chat whose draft is in the composer, and whether it is incognito."""
        self._loading = 0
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
        owner = chat, incognito = self._owner
        if incognito:
            return

        def loaded(draft: tuple[str, tuple[str, ...]]) -> None:
            self._loading -= 1
            if owner == self._owner and any(draft):
                self._composer.put_back(*draft)

        def read(runtime: "Runtime") -> tuple[str, tuple[str, ...]]:
            draft = runtime.services.drafts.get(chat)
            return draft.text, draft.files

        self._loading += 1
        self._session.bridge.call(read, self, loaded, lambda _: loaded(("", ())))

    def _save(self) -> None:
        if self._loading:  # the stored draft would be overwritten before it was seen
            return self._timer.start()
        self._timer.stop()
        return self._store(self._composer.editor.toPlainText(), tuple(self._composer.chips))

    def _store(self, text: str, files: tuple[str, ...]) -> None:
        chat, incognito = self._owner

        def keep(runtime: "Runtime") -> None:
            from agent_core.storage.drafts import Draft

            runtime.services.drafts.keep(chat, Draft(text=text, files=files))

        if not incognito:
            self._session.bridge.call(keep, self)

    def _put_back(self, chat: str, text: str) -> None:
        if chat == self._session.chat_id:
            self._composer.put_back(text)
        else:
            self._session.bridge.call(
                lambda runtime: runtime.services.drafts.put_back(chat, text), self
            )
