"""What has been typed or attached in each chat, and not sent yet."""

from collections.abc import Callable

from agent_core.events import Record
from agent_core.storage.chats import to_json
from agent_core.storage.database import Database


class Draft(Record):
    text: str = ""
    files: tuple[str, ...] = ()

    def followed_by(self, later: "Draft") -> "Draft":
        text = "\n".join(filter(None, (self.text, later.text)))
        return Draft(text=text, files=tuple(dict.fromkeys(self.files + later.files)))


class Drafts:
    """The chat None is the new one, which has no id until its first message."""

    def __init__(self, database: Database, redact: Callable[[str], str]) -> None:
        self._database = database
        self._redact = redact

    def get(self, chat: str | None) -> Draft:
        rows = self._database.query("SELECT body FROM drafts WHERE chat = ?", chat or "")
        return Draft.model_validate_json(rows[0][0]) if rows else Draft()

    def put_back(self, chat: str, text: str) -> None:
        """Text that could not be sent goes before whatever has been typed since."""
        self.keep(chat, Draft(text=text).followed_by(self.get(chat)))

    def keep(self, chat: str | None, draft: Draft) -> None:
        if draft == Draft():
            self._database.query("DELETE FROM drafts WHERE chat = ?", chat or "")
        elif chat is None or self._database.query("SELECT 1 FROM chats WHERE id = ?", chat):
            body = self._redact(to_json(draft))
            self._database.query("REPLACE INTO drafts VALUES (?, ?)", chat or "", body)
