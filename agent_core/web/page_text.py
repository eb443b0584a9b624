"""From a page's HTML to lines of text: the main text by trafilatura, then everything else.

Trafilatura leaves out menus, and sometimes a table or a list of downloads along with them. What it
left out is kept too, so that nothing on the page is lost to a search or a closer look.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple
from urllib.parse import urljoin

import trafilatura
from lxml import etree

from agent_core.web.links import without_links

WIDEST_SPAN = 100

_UNSEEN = ("script", "style", "template", "noscript", "svg", "head", "select", "iframe")
_INLINE = {
    *("a", "abbr", "b", "bdi", "big", "cite", "code", "data", "del", "em", "font", "i", "img"),
    *(
        "ins",
        "kbd",
        "label",
        "mark",
        "q",
        "s",
        "small",
        "span",
        "strong",
        "sub",
        "time",
        "u",
        "wbr",
    ),
}
_FRAME = ("nav", "aside", "footer", "header", "form")


class PageText(NamedTuple):
    main: list[str]
    aside: list[str]


def page_text(tree: Any, base: str) -> PageText:
    """This changes `tree`."""
    _prepare(tree, base)
    extracted = trafilatura.extract(
        deepcopy(tree),
        include_links=True,
        include_tables=True,
        include_comments=False,
        include_formatting=False,
        favor_recall=True,
    )
    main = [line.rstrip() for line in (extracted or "").splitlines() if _letters(line)]
    known, whole = set(map(_letters, main)), "".join(map(_letters, main))
    aside: dict[str, None] = {}
    for line, is_content in _lines(tree, in_content=False, in_frame=False):
        letters = _letters(line)
        if not letters or letters in known or (len(letters) > 30 and letters in whole):
            continue
        if is_content:
            main.append(line)
        else:
            aside[line] = None
    return PageText(main, list(aside)) if main else PageText(list(aside), [])


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", without_links(text))


def _prepare(tree: Any, base: str) -> None:
    with suppress(ValueError):
        base = urljoin(base, next(iter(tree.xpath("//base/@href")), ""))
    etree.strip_elements(tree, *_UNSEEN, with_tail=False)
    for image in tree.xpath("//img[@src][normalize-space(@alt)][not(ancestor::a)]"):
        image.tag, image.text = "a", f"Image: {image.get('alt').strip()}"
        image.set("href", image.get("src"))
    for link in tree.xpath("//a[@href]"):
        address, given = "", link.attrib.pop("href").strip()
        with suppress(ValueError):
            address = "" if given.startswith("#") else urljoin(base, given)
        if address.startswith(("http://", "https://")):
            link.set("href", address.replace(" ", "%20"))
        else:
            link.tag = "span"
    # Otherwise 10<sup>2</sup>, or a figure and its footnote's number, reads as one number.
    for raised in tree.xpath("//sup"):
        raised.tag, raised.text = "span", f"^{raised.text or ''}"
    for table in tree.xpath("//table[.//*[@rowspan]]"):
        _repeat_spanning_cells(table)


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


def _lines(element: Any, *, in_content: bool, in_frame: bool) -> Iterator[tuple[str, bool]]:
    """Each line under `element`, and whether the page marks it as content."""
    in_frame |= element.tag in _FRAME or element.get("role") == "navigation"
    in_content |= element.tag in ("main", "article") or element.get("role") == "main"
    if element.tag == "tr" and not element.xpath(".//table"):
        cells = (" ".join(_inline(cell).split()) for cell in element.xpath("./td | ./th"))
        yield f"| {' | '.join(cells)} |", not in_frame
        return
    run, is_content = element.text or "", in_content and not in_frame
    for child in element:
        if child.tag in _INLINE:
            run += _inline(child)
        else:
            yield " ".join(run.split()), is_content
            yield from _lines(child, in_content=in_content, in_frame=in_frame)
            run = ""
        run += child.tail or ""
    yield " ".join(run.split()), is_content


def _inline(element: Any) -> str:
    text = (element.text or "") + "".join(_inline(one) + (one.tail or "") for one in element)
    if element.tag == "a" and element.get("href") and text.strip():
        return f"[{text.strip()}]({element.get('href')})"
    return text if element.tag in _INLINE else f" {text} "
