"""What OpenDocument's texts, presentations and spreadsheets have in common."""

from agent_core.documents.package import Element, Package, attribute, refuse_entities, tag
from agent_core.errors import DeskhandError

_LONGEST_GAP = 200


def content_of(package: Package) -> bytes:
    manifest = "META-INF/manifest.xml"
    if package.has(manifest) and b"encryption-data" in package.part(manifest):
        raise DeskhandError("it is encrypted. Save a copy without the password", "unsupported")
    content = package.part("content.xml")
    refuse_entities(content)
    return content


def spacing(element: Element) -> str | None:
    """The white space that `element` stands for, if it does."""
    match tag(element):
        case "s":
            return " " * min(int(attribute(element, "c", "1")), _LONGEST_GAP)
        case "tab":
            return "\t"
        case "line-break":
            return "\n"
    return None


def paragraphs_text(parent: Element) -> str:
    return "\n".join(map(_inline, parent.iterchildren("{*}p")))


def _inline(element: Element) -> str:
    inside = ((spacing(child) or _inline(child)) + (child.tail or "") for child in element)
    return (element.text or "") + "".join(inside)
