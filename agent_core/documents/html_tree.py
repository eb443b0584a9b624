"""HTML as a tree of bounded depth.

Each unclosed tag nests all that follows it. libxml2 drops what lies more than 2,048 deep, and
Python's stack ends sooner, so such a chain is laid out flat, as browsers do.
"""

from dataclasses import dataclass
from html import escape
from typing import Any

# An element is flattened if it has this many levels both above it and below it.
LEVELS_KEPT = 60

_RAW_TEXT = ("iframe", "noembed", "noframes", "plaintext", "script", "style", "xmp")
_OPTIONS: dict[str, Any] = {
    "encoding": "utf-8",
    "remove_comments": True,
    "remove_pis": True,
    "no_network": True,
    "huge_tree": True,
}


def html_tree(text: str, parser_class: Any) -> Any:
    """The root, or None if there is no element. `parser_class` is one of lxml's HTML parsers."""
    from lxml import etree

    if not text.strip():
        return None
    content = text.encode(errors="replace")
    root = etree.fromstring(content, parser_class(**_OPTIONS))
    if root is not None and root.xpath(f"boolean({'/*' * (2 * LEVELS_KEPT + 1)})"):
        flat: Any = etree.fromstring(content, etree.HTMLParser(target=_Flattener(), **_OPTIONS))
        root = etree.fromstring(flat.encode(), parser_class(**_OPTIONS))
    return root


@dataclass
class _Open:
    tag: str
    starts_at: int
    height: int = 0
    tall_child_at: int | None = None


class _Flattener:
    """A parser's target that writes the HTML again. A flattened element ends before its deep child.

    Tables, lists and links are shallow, so they stay whole wherever they are.
    """

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._open = [_Open("", 0)]

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append(_Open(tag, len(self._parts)))
        listed = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
        self._parts.append(f"<{tag}{listed}>")

    def data(self, text: str) -> None:
        self._parts.append(text if self._open[-1].tag in _RAW_TEXT else escape(text))

    def end(self, tag: str) -> None:
        element, parent = self._open.pop(), self._open[-1]
        if (at := element.tall_child_at) is not None and len(self._open) > LEVELS_KEPT:
            self._parts[at] = f"</{tag}>{self._parts[at]}"
        elif tag != "br":  # its end tag would be a second line break
            self._parts.append(f"</{tag}>")
        parent.height = max(parent.height, element.height + 1)
        if element.height >= LEVELS_KEPT and parent.tall_child_at is None:
            parent.tall_child_at = element.starts_at

    def close(self) -> str:
        return "".join(self._parts)
