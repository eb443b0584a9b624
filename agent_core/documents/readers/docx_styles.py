"""Word's heading levels and automatic numbers: "clause 4.2" is nowhere in a document's text."""

import re
from collections.abc import Iterator

from agent_core.documents.package import Element, Package, attribute
from agent_core.documents.readers.list_numbers import list_number


class WordStyles:
    def __init__(self, package: Package, main: str) -> None:
        def listed(kind: str, element: str, key: str) -> dict[str, Element]:
            roots = map(package.xml, package.related(main, kind))
            return {attribute(e, key): e for root in roots for e in root.iterchildren(element)}

        self._styles = listed("styles", "{*}style", "styleId")
        self._lists = listed("numbering", "{*}num", "numId")
        self._schemes = listed("numbering", "{*}abstractNum", "abstractNumId")
        self._counts: dict[str, dict[int, int]] = {}
        self._restarted: set[tuple[str, int]] = set()

    def level(self, paragraph: Element) -> int:
        """0 for what is no heading."""
        for holder in self._lineage(paragraph):
            if (outline := _value(holder, "pPr", "outlineLvl")).isdigit():
                return (int(outline) + 1) % 10
            if named := re.fullmatch(r"heading (\d)|title", _value(holder, "name").lower()):
                return int(named[1] or 1)
        return 0

    def label(self, paragraph: Element) -> str:
        """Its bullet or number. Paragraphs must be asked about in order."""
        key, depth = (
            next(
                filter(None, (_value(h, "pPr", "numPr", name) for h in self._lineage(paragraph))),
                "0",
            )
            for name in ("numId", "ilvl")
        )
        if key not in self._lists:
            return ""
        scheme, level = _value(self._lists[key], "abstractNumId"), int(depth)
        levels = {
            int(attribute(one, "ilvl", "0")): one
            for holder in (self._schemes.get(scheme), self._lists[key])
            if holder is not None
            for one in holder.iter("{*}lvl")
        }
        if level not in levels or _value(levels[level], "numFmt") == "bullet":
            return "- "
        counts = self._count(key, scheme, level, int(_value(levels[level], "start") or 1))

        def number(slot: re.Match[str]) -> str:
            outer = levels.get(int(slot[1]) - 1, levels[level])
            count = counts.get(int(slot[1]) - 1, int(_value(outer, "start") or 1))
            style = _value(outer, "numFmt")
            # Legal numbering has "Section 2.01" under "Article II".
            legal = setting(levels[level], "isLgl") and style != "decimalZero"
            return list_number(count, "decimal" if legal else style)

        return re.sub(r"%(\d)", number, _value(levels[level], "lvlText")) + " "

    def looks(self, run: Element) -> list[Element]:
        """Its own properties, then those of its character style."""
        if (own := run.find("{*}rPr")) is None:
            return []
        style = self._styles.get(_value(own, "rStyle"))
        return [own] if style is None else [own, *style.iterchildren("{*}rPr")]

    def font(self, run: Element) -> str:
        """As the run or its character style sets it."""
        fonts = (attribute(look.find("{*}rFonts"), "ascii") for look in self.looks(run))
        return next(filter(None, fonts), "")

    def _count(self, key: str, scheme: str, level: int, start: int) -> dict[int, int]:
        counts = {n: count for n, count in self._counts.get(scheme, {}).items() if n <= level}
        counts[level] = counts.get(level, start - 1) + 1
        for override in self._lists[key].iterchildren("{*}lvlOverride"):
            restart = _value(override, "startOverride")
            mine = attribute(override, "ilvl") == str(level)
            if restart and mine and (key, level) not in self._restarted:
                self._restarted.add((key, level))
                counts[level] = int(restart)
        self._counts[scheme] = counts
        return counts

    def _lineage(self, paragraph: Element) -> Iterator[Element]:
        """The paragraph, its style, and the styles that that is based on."""
        yield paragraph
        name, seen = _value(paragraph, "pPr", "pStyle"), set()
        while name in self._styles and name not in seen:
            seen.add(name)
            yield self._styles[name]
            name = _value(self._styles[name], "basedOn")


def setting(holder: Element, name: str) -> bool | None:
    """A switch is on when it is there, unless it says otherwise."""
    switch = holder.find(f"{{*}}{name}")
    return None if switch is None else attribute(switch, "val") not in ("0", "false", "off")


def _value(holder: Element, *path: str) -> str:
    return attribute(holder.find("/".join(f"{{*}}{step}" for step in path)), "val")
