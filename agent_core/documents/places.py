"""Where in a document something is. It is stored and cited as text: `page=3`, `cell=Totals!C7`."""

import re
from typing import Literal, NamedTuple, Self, cast, get_args

Unit = Literal["", "page", "line", "para", "slide", "t", "sheet", "cell", "step"]
"""Empty for text that names no place."""

_NUMBER = re.compile(r"\d{1,12}(?:\.\d{1,6})?")


class Place(NamedTuple):
    unit: Unit
    value: str

    @classmethod
    def of(cls, text: str) -> Self:
        """`text` may be a model's, and so anything."""
        unit, _, value = text.partition("=")
        return cls(cast(Unit, unit), value) if unit in get_args(Unit) else cls("", value or text)

    def __str__(self) -> str:
        return f"{self.unit}={self.value}" if self.unit else self.value

    @property
    def number(self) -> float | None:
        """The page, line, paragraph, slide, second or step."""
        return float(self.value) if self.unit and _NUMBER.fullmatch(self.value) else None

    @property
    def sheet(self) -> str:
        return self.value if self.unit == "sheet" else self.value.rpartition("!")[0]

    @property
    def address(self) -> str:
        """Of a cell, without its sheet."""
        return self.value.rpartition("!")[2]

    def ends(self) -> tuple[Self, Self | None]:
        """The first and the last place of a range, such as `page=60-62` or `cell=Data!A1:C9`."""
        if self.unit == "cell":
            first, _, last = (
                self.value.rpartition(":") if ":" in self.address else (self.value, "", "")
            )
            last = last and f"{self.sheet}!{last}".lstrip("!")
        else:
            first, last, *_ = [*re.split(r"(?<=\d)\s*[-–]\s*(?=\d)", self.value), ""]
        if self.unit == "sheet" or not last:
            return self, None
        return self._replace(value=first), self._replace(value=last)


def number_in(place: str, unit: Unit) -> float | None:
    """None if `place` is in another unit."""
    found = Place.of(place)
    return found.number if found.unit == unit else None
