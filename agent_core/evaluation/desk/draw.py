"""The random material of one task."""

import random
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

PEOPLE = (
    *("Amara Okafor", "Bruno Lindt", "Carla Mendes", "Deepak Rao", "Elena Petrova", "Farid Haddad"),
    *("Grace Tanaka", "Hugo Moreau", "Ines Duarte", "Jonas Weber", "Keiko Mori", "Liam Byrne"),
)
FIRMS = (
    *("Alder Supply", "Birchway", "Cobalt Works", "Dunmore Trading", "Eastgate", "Fernhill"),
    *("Granite Labs", "Harbor Print", "Ironbridge", "Juniper Foods", "Kestrel", "Larkfield"),
)
GOODS = (
    *("stapler", "monitor", "keyboard", "cabinet", "projector", "headset", "scanner", "shredder"),
    *("whiteboard", "router", "webcam", "kettle", "toner", "ladder", "trolley", "tripod"),
)
CITIES = ("London", "Chicago", "Boston", "Paris", "Berlin", "Toronto", "Madrid", "Tokyo")
REGIONS = ("North", "South", "East", "West")
MONTHS = ("January", "February", "March", "April", "May", "June")

_SUBJECTS = ("Each team", "The office manager", "Every supplier", "A new colleague", "The board")
_DUTIES = ("reviews", "keeps a record of", "reports on", "is briefed on", "signs off")
_MATTERS = ("building access", "data retention", "shared equipment", "visitors", "procurement")
_TIMES = ("each quarter", "on request", "before the audit", "once a year", "without delay")


class Task(NamedTuple):
    question: str
    answer: object
    files: tuple[Path, ...] = ()
    home: Path | None = None
    """A folder that stands for `~`."""


class Order(NamedTuple):
    number: str
    day: date
    customer: str
    region: str
    product: str
    quantity: int
    amount: int
    status: str


ORDER_HEADER = ("Order", "Date", "Customer", "Region", "Product", "Quantity", "Amount", "Status")


@dataclass
class Draw:
    random: random.Random
    folder: Path

    def path(self, name: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def code(self, prefix: str) -> str:
        return f"{prefix}-{self.random.randint(10_000, 99_999)}"

    def codes(self, prefix: str, count: int) -> list[str]:
        return [f"{prefix}-{n}" for n in self.random.sample(range(10_000, 100_000), count)]

    def prose(self, sentences: int) -> list[str]:
        """Plausible sentences that answer no question."""
        parts = (_SUBJECTS, _DUTIES, _MATTERS, _TIMES)
        return [" ".join(map(self.random.choice, parts)) + "." for _ in range(sentences)]

    def prices(self, count: int) -> dict[str, int]:
        amounts = self.random.sample(range(12, 900), count)
        return dict(zip(self.random.sample(GOODS, count), amounts, strict=True))

    def orders(self, count: int) -> list[Order]:
        """All in the first half of 2025."""
        pick, between = self.random.choice, self.random.randint
        return [
            Order(
                number,
                date(2025, 1, 1) + timedelta(between(0, 180)),
                pick(FIRMS),
                pick(REGIONS),
                pick(GOODS),
                between(1, 40),
                between(20, 4000),
                pick(("paid", "paid", "paid", "open", "refunded")),
            )
            for number in self.codes("ORD", count)
        ]
