"""What model calls have cost. The ledger outlives a deleted chat, so the daily cap still holds."""

from datetime import date, datetime, time, timedelta
from typing import Literal

from agent_core.events import Record
from agent_core.storage.database import Database

Grouping = Literal["day", "model", "chat"]

_KEYS: dict[Grouping, str] = {
    "day": "date(at, 'unixepoch', 'localtime')",
    "model": "model",
    "chat": "coalesce(c.id, '')",
}


class Spent(Record):
    key: str
    """A date, a model or a chat's id. Deleted and incognito chats share the empty one."""
    name: str
    calls: int
    tokens: int
    cost_usd: float
    unpriced_calls: int
    """Calls whose price is unknown, and so is not in `cost_usd`."""


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def today(self) -> float:
        sql = "SELECT total(cost) FROM spending WHERE at >= ?"
        return float(self._database.query(sql, _midnight(days_ago=0))[0][0])

    def by(self, grouping: Grouping, days: int) -> list[Spent]:
        """Over this many days, today among them: the latest day, or else the dearest, first."""
        key = _KEYS[grouping]
        name = "coalesce(c.title, '')" if grouping == "chat" else key
        rows = self._database.query(
            f"""SELECT {key} AS key, {name} AS name,
                count(*) AS calls, sum(tokens) AS tokens, total(cost) AS cost_usd,
                sum(cost IS NULL) AS unpriced_calls
            FROM spending LEFT JOIN listed_chats c ON c.id = chat WHERE at >= ? GROUP BY key
            ORDER BY {"key" if grouping == "day" else "cost_usd DESC, tokens"} DESC""",
            _midnight(days - 1),
        )
        return [Spent.model_validate(dict(row)) for row in rows]


def _midnight(days_ago: int) -> float:
    return datetime.combine(date.today() - timedelta(days_ago), time()).timestamp()
