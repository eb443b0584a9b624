"""Which cells a formula reads, and so which formulas a doubtful value can reach."""

import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from agent_core.documents.tables.sheet import column_of
from agent_core.office.parts import Parts
from agent_core.office.sheet_xml import Position, address, sheet_parts

LAST_ROW, LAST_COLUMN = 2**20, 2**14
MOST_PASSES = 30
_AREA = re.compile(r"\$?([A-Z]{1,3})?\$?(\d+)?(:\$?([A-Z]{1,3})?\$?(\d+)?)?#?")
_COMPUTED_REFERENCE = re.compile(r"\b(INDIRECT|OFFSET)\(", re.IGNORECASE)

Place = tuple[str, Position]


class Area(NamedTuple):
    sheet: str | None
    """None for every sheet."""
    top: int = 1
    left: int = 1
    bottom: int = LAST_ROW
    right: int = LAST_COLUMN


class References:
    """It errs on the side of too many cells."""

    def __init__(self, parts: Parts) -> None:
        sheets = sheet_parts(parts)
        self._titles = {title.casefold(): title for title in sheets}
        self.names: dict[str, list[str]] = defaultdict(list)
        for name in parts.xml(parts.main).iter("{*}definedName"):
            self.names[name.get("name").casefold()].append(f"={name.text or ''}")
        self.tables = {
            table.get("displayName").casefold(): _area(title, table.get("ref")) or Area(title)
            for title, part in sheets.items()
            for table in map(parts.xml, parts.related(part, "table"))
        }

    def areas(self, formula: str, sheet: str, through: tuple[str, ...] = ()) -> Iterator[Area]:
        """`through` holds the names that led here, since a name may use itself."""
        if _COMPUTED_REFERENCE.search(formula):
            yield Area(None)
        for text in operands(formula):
            owner, _, local = text.rpartition("!")
            owner = owner.strip("'").replace("''", "'").casefold()
            name = local.partition("[")[0].casefold()
            if name in self.tables or not name:
                yield self.tables.get(name, Area(sheet))
            elif name in self.names and name not in through:
                for meaning in self.names[name]:
                    yield from self.areas(meaning, sheet, (*through, name))
            elif area := _area(self._titles.get(owner) if owner else sheet, local.upper()):
                yield area

    def reached(self, doubtful: set[Place], formulas: dict[Place, str]) -> set[Place]:
        """`doubtful`, with every formula that depends on one of them."""
        rows: dict[tuple[str, int], list[int]] = defaultdict(list)
        for sheet, (row, column) in doubtful:
            insort(rows[sheet, column], row)

        def holds_doubt(area: Area) -> bool:
            return any(
                bisect_left(listed, area.top) < bisect_left(listed, area.bottom + 1)
                for (sheet, column), listed in rows.items()
                if area.sheet in (None, sheet) and area.left <= column <= area.right
            )

        sound = {
            at: [*self.areas(text, at[0])] for at, text in formulas.items() if at not in doubtful
        }
        for _ in range(MOST_PASSES):
            before = len(sound)
            for (sheet, (row, column)), areas in list(sound.items()):
                if any(map(holds_doubt, areas)):
                    insort(rows[sheet, column], row)
                    del sound[sheet, (row, column)]
            if len(sound) == before:
                return doubtful | (formulas.keys() - sound.keys())
            sound = dict(reversed(sound.items()))  # chains run up a sheet as well as down it
        return doubtful | formulas.keys()


def named(place: Place) -> str:
    return f"{place[0]}!{address(place[1])}"


def operands(formula: str) -> list[str]:
    """The references and names in it."""
    from openpyxl.formula.tokenizer import Tokenizer, TokenizerError

    try:
        tokens = Tokenizer(re.sub(r"(?<=\d)#", "", formula)).items
    except (TokenizerError, IndexError):
        return ["*!A:XFD"]
    return [token.value for token in tokens if token.subtype == token.RANGE]


@cache
def _area(sheet: str | None, text: str) -> Area | None:
    found = _AREA.fullmatch(text)
    if not found or not (found[3] or (found[1] and found[2])):
        return None
    left, top, ranged, right, bottom = found.groups()
    right, bottom = (right, bottom) if ranged else (left, top)
    first, last = column_of(left or "A") + 1, column_of(right or "XFD") + 1
    return Area(sheet, int(top or 1), first, int(bottom or LAST_ROW), last)
