"""An Office file as its named parts, so that some can change and the rest stay byte for byte."""

import io
import itertools
import posixpath
import zipfile
from pathlib import Path
from typing import Self

from agent_core.documents.package import Element, Package, parse_xml, resolve
from agent_core.errors import DeskhandError

CONTENT_TYPES = "[Content_Types].xml"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_NO_RELATIONS = (
    b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
)
# Three times as fast as zlib's default, for files a tenth larger.
COMPRESSION = 3


class Parts(dict[str, bytes]):
    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with Package(path) as package:
                parts = cls({name: package.read(name) for name in package.namelist()})
        except zipfile.BadZipFile:
            parts = cls()
        if CONTENT_TYPES not in parts:
            raise DeskhandError(
                f"{path.name} is damaged, has a password, or is in another format than xlsx, docx "
                "or pptx. Ask the user to save a plain copy in one of those."
            )
        return parts

    def packed(self) -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, part in self.items():
                archive.writestr(zipfile.ZipInfo(name), part, zipfile.ZIP_DEFLATED, COMPRESSION)
        return content.getvalue()

    @property
    def main(self) -> str:
        return self.related("", "officeDocument")[0]

    def xml(self, name: str) -> Element:
        return parse_xml(self[name])

    def put(self, name: str, root: Element) -> None:
        from lxml import etree

        self[name] = etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)

    def add(self, pattern: str, content: bytes, content_type: str) -> str:
        """Store a new part under the first free name, with a number in place of `{}`."""
        taken = {name.lower() for name in self}
        names = (pattern.format(number) for number in itertools.count(1))
        name = next(name for name in names if name.lower() not in taken)
        self[name], types = content, self.xml(CONTENT_TYPES)
        add_child(types, "Override", PartName=f"/{name}", ContentType=content_type)
        self.put(CONTENT_TYPES, types)
        return name

    def remove(self, owner: str, name: str) -> None:
        """Drop the relation from `owner`, and every part that nothing else then refers to."""
        listing = self.xml(_listing(owner))
        for entry in list(listing):
            if resolve(owner, entry.get("Target")) == name:
                listing.remove(entry)
        self.put(_listing(owner), listing)
        if name not in self or any(name in self.targets(one).values() for one in ("", *self)):
            return
        for target in set(self.targets(name).values()):
            self.remove(name, target)
        self.pop(_listing(name), None)
        del self[name]
        types = self.xml(CONTENT_TYPES)
        types[:] = [entry for entry in types if entry.get("PartName") != f"/{name}"]
        self.put(CONTENT_TYPES, types)

    def targets(self, owner: str, kind: str = "") -> dict[str, str]:
        """What `owner` refers to, by id: parts by name, and outside addresses as they are."""
        found = {}
        for entry in self.xml(_listing(owner)) if _listing(owner) in self else ():
            if not kind or entry.get("Type").endswith(f"/{kind}"):
                target, outside = entry.get("Target"), entry.get("TargetMode") == "External"
                found[entry.get("Id")] = target if outside else resolve(owner, target)
        return found

    def related(self, owner: str, kind: str) -> list[str]:
        return [name for name in self.targets(owner, kind).values() if name in self]

    def relate(self, owner: str, kind: str, target: str, *, outside: bool = False) -> str:
        """Returns the new relation's id."""
        listing = parse_xml(self.get(_listing(owner), _NO_RELATIONS))
        taken = {entry.get("Id") for entry in listing}
        new = next(f"rId{number}" for number in itertools.count(1) if f"rId{number}" not in taken)
        entry = add_child(listing, "Relationship", Id=new, Type=f"{RELATIONS}/{kind}")
        if outside:
            entry.set("TargetMode", "External")
        else:
            target = posixpath.relpath(f"/{target}", posixpath.dirname(f"/{owner}"))
        entry.set("Target", target)
        self.put(_listing(owner), listing)
        return new


def add_child(parent: Element, name: str, /, **attributes: str) -> Element:
    """A last child, in its parent's namespace."""
    from lxml import etree

    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name), attributes)


def _listing(owner: str) -> str:
    folder, name = posixpath.split(owner)
    return posixpath.join(folder, "_rels", f"{name}.rels")
