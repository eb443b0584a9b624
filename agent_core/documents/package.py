"""Zipped documents and their XML, opened within the limits and with no entity resolved."""

import posixpath
import re
import zipfile
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from agent_core.documents import limits
from agent_core.errors import DeskhandError

Element = Any
"""An lxml element. Match tags as `{*}name`: strict and transitional files differ in namespace."""

SAFE_XML = {"resolve_entities": False, "no_network": True, "load_dtd": False}


class Relation(NamedTuple):
    kind: str
    target: str
    """A part of the package, or an outside address, which is never followed."""


class Package(zipfile.ZipFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        members = self.infolist()
        limits.require_within(len(members), limits.MEMBERS, "members")
        # zipfile stops at a member's declared size, so the declaration can be trusted.
        limits.require_modest_expansion(sum(m.file_size for m in members), path.stat().st_size)
        self._spellings = {m.filename.replace("\\", "/").lower(): m for m in members}

    def has(self, part: str) -> bool:
        return part.lower() in self._spellings

    def part(self, part: str) -> bytes:
        if not self.has(part):
            raise DeskhandError(f"it is damaged: its part {part} is missing")
        return self.read(self._spellings[part.lower()])

    def xml(self, part: str) -> Element:
        return parse_xml(self.part(part))

    def relations(self, part: str) -> dict[str, Relation]:
        """What `part` refers to, by id. The package's own relations are those of ""."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        found = {}
        for entry in self.xml(listing).iter("{*}Relationship") if self.has(listing) else ():
            target = entry.get("Target", "")
            if entry.get("TargetMode") != "External":
                target = resolve(part, target)
            found[entry.get("Id")] = Relation(entry.get("Type", "").rpartition("/")[2], target)
        return found

    def related(self, part: str, kind: str) -> list[str]:
        targets = (one.target for one in self.relations(part).values() if one.kind == kind)
        return [target for target in targets if self.has(target)]

    def main_part(self, usual: str) -> str:
        return next(iter(self.related("", "officeDocument")), usual)


def resolve(part: str, target: str) -> str:
    joined = posixpath.join(posixpath.dirname(part), unquote(target))
    return posixpath.normpath(joined).lstrip("/")


def parse_xml(content: bytes) -> Element:
    from lxml import etree

    refuse_entities(content)
    parser = etree.XMLParser(remove_comments=True, remove_pis=True, **SAFE_XML)
    return etree.fromstring(content, parser)


def refuse_entities(content: bytes) -> None:
    if re.search(rb"<!ENTITY\s", content[:65536]):
        raise DeskhandError("its XML declares entities, which no office program writes")


def tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element, name: str, default: str = "") -> str:
    """An attribute in whichever namespace. `element` may be None."""
    for key, value in element.items() if element is not None else ():
        if key.rpartition("}")[2] == name:
            return str(value)
    return default


def relation_id(element: Element) -> str:
    return next((str(value) for key, value in element.items() if key.endswith("}id")), "")


def text_of(element: Element, leaf: str = "t") -> str:
    return "".join(one.text or "" for one in element.iter(f"{{*}}{leaf}"))
