"""Rewriting a page's markup so that it still means the same as plain text."""

from contextlib import suppress
from copy import deepcopy
from typing import Any
from urllib.parse import urljoin

from lxml import etree

WIDEST_SPAN = 100

_UNSEEN = ("script", "style", "template", "noscript", "svg", "head", "select")
INLINE = {
    *("a", "abbr", "b", "bdi", "big", "cite", "code", "data", "del", "em", "font", "i", "img"),
    *("ins", "kbd", "label", "mark", "q", "s", "small", "span", "strong", "sub", "time", "u"),
    "wbr",
}


def prepare(tree: Any, base: str) -> None:
    with suppress(ValueError):
        base = urljoin(base, next(iter(tree.xpath("//base/@href")), ""))
    # <body> is optional, and the parser leaves in the head whatever HTML5 tags come first.
    for stray in reversed(tree.xpath("/html/head/*[not(self::title)][normalize-space()]")):
        if (body := tree.find("body")) is None:
            body = etree.SubElement(tree, "body")
        body.insert(0, stray)
    etree.strip_elements(tree, *_UNSEEN, with_tail=False)
    _link_to_media(tree)
    _resolve_links(tree, base)
    _spell_out_typography(tree)
    for table in tree.xpath("//table[.//*[@rowspan]]"):
        _repeat_spanning_cells(table)


def is_hidden(element: Any) -> bool:
    return "hidden" in element.attrib or "display:none" in element.get("style", "").replace(" ", "")


def _link_to_media(tree: Any) -> None:
    for frame in tree.xpath("//iframe[@src] | //frame[@src]"):
        frame.tag, frame.text = "a", f"Embedded: {frame.get('title') or 'a page'}"
        frame.set("href", frame.get("src"))
    for image in tree.xpath("//img[@src][normalize-space(@alt)][not(ancestor::a)]"):
        image.tag, image.text = "a", f"Image: {image.get('alt').strip()}"
        image.set("href", image.get("src"))


def _resolve_links(tree: Any, base: str) -> None:
    for link in tree.xpath("//a[@href]"):
        address, given = "", link.attrib.pop("href").strip()
        with suppress(ValueError):
            address = "" if given.startswith("#") else urljoin(base, given)
        if address.startswith(("http://", "https://")):
            link.set("href", address.replace(" ", "%20"))
        else:
            link.tag = "span"


def _spell_out_typography(tree: Any) -> None:
    # Hidden words inside a line, such as a table's sort keys, would fuse with the visible ones.
    for hidden in tree.xpath("//*[@hidden or @style]"):
        if hidden.tag in INLINE and is_hidden(hidden):
            hidden.drop_tree()
    # So would a power, or a footnote's number, with the figure before it.
    for raised in tree.xpath("//sup"):
        raised.tag, raised.text = "span", f"^{raised.text or ''}"
    for struck in tree.xpath("//*[self::del or self::s or self::strike][text()][not(*)]"):
        struck.tag, struck.text = "span", f"~~{struck.text}~~"
    for formula in tree.xpath("//math"):
        source = formula.get("alttext") or formula.findtext(".//annotation")
        text = source or " ".join(formula.itertext())
        formula.clear(keep_tail=True)
        formula.tag, formula.text = "span", text


def _repeat_spanning_cells(table: Any) -> None:
    """A cell that spans rows belongs to each of them."""
    carried: dict[int, tuple[Any, int]] = {}
    for row in table.xpath("./tr | ./*/tr"):
        waiting, column = row.xpath("./td | ./th"), 0
        while waiting or any(later >= column for later in carried):
            if column in carried:
                cell, rows = carried.pop(column)
                cell = deepcopy(cell)
            elif waiting:
                cell = waiting.pop(0)
                rows = _span(cell.attrib.pop("rowspan", ""))
            else:
                cell, rows = row.makeelement("td"), 1
            row.append(cell)
            if rows > 1:
                carried[column] = cell, rows - 1
            column += _span(cell.get("colspan", ""))


def _span(text: str) -> int:
    return min(max(int(text), 1), WIDEST_SPAN) if text.isdecimal() and len(text) < 6 else 1
