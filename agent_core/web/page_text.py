"""From a page's HTML to lines of text: the main text by trafilatura, then everything else.

Trafilatura leaves out menus, and sometimes a table or a list of downloads along with them. What it
left out is kept too, so that nothing on the page is lost to a search or a closer look.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any, NamedTuple

import trafilatura

from agent_core.web.links import link_targets, without_links
from agent_core.web.page_markup import INLINE, is_hidden, prepare

SHORT_TEXT = 250

_FRAME = ("nav", "aside", "footer", "header", "form")


class PageText(NamedTuple):
    main: list[str]
    aside: list[str]


def page_text(tree: Any, base: str) -> PageText:
    """This changes `tree`."""
    prepare(tree, base)
    extracted = trafilatura.extract(
        deepcopy(tree),
        include_links=True,
        include_tables=True,
        include_comments=False,
        include_formatting=False,
        favor_recall=True,
    )
    main = [line.rstrip() for line in (extracted or "").splitlines() if _letters(line)]
    # With so little to go by trafilatura only guesses, so all but the page's frame is content.
    guessed = sum(map(len, main)) < SHORT_TEXT and not tree.xpath("//main | //article")
    text = _completed([] if guessed else main, _lines(tree, in_content=guessed, in_frame=False))
    return text if text.main else PageText(text.aside, [])


def _completed(main: list[str], everything: Iterable[tuple[str, bool]]) -> PageText:
    """Content that `main` lacks goes back in at its place, and the rest aside."""
    places: dict[str, deque[int]] = defaultdict(deque)
    for number, line in enumerate(main, 1):
        places[_letters(line)].append(number)
    whole, links = "".join(places), set(link_targets("\n".join(main)))
    after = [[], *([line] for line in main)]
    aside: dict[str, None] = {}
    place = 0
    for line, is_content in everything:
        if not (letters := _letters(line)):
            continue
        if places.get(letters):
            place = places[letters].popleft() if is_content else places[letters][0]
        elif is_content and not (len(letters) > 30 and letters in whole):
            after[place].append(line)
            continue
        elif len(letters) <= 30 or letters not in whole:
            aside[line] = None
        if not links.issuperset(link_targets(line)):
            aside[line] = None
    return PageText([line for lines in after for line in lines], list(aside))


def _letters(text: str) -> str:
    """What a line says, without the marks of tables, lists and links."""
    return re.sub(r"[\s|\\\]-]+", "", without_links(text))


def _lines(element: Any, *, in_content: bool, in_frame: bool) -> Iterator[tuple[str, bool]]:
    """Each line under `element`, and whether the page marks it as content."""
    in_frame |= element.tag in _FRAME or element.get("role") == "navigation" or is_hidden(element)
    in_content |= element.tag in ("main", "article") or element.get("role") == "main"
    if element.tag == "tr" and not element.xpath(".//table"):
        cells = (" ".join(_inline(cell).split()) for cell in element.xpath("./td | ./th"))
        yield f"| {' | '.join(cells)} |", not in_frame
        return
    run, is_content = element.text or "", in_content and not in_frame
    if element.tag == "pre":
        yield from ((line.rstrip(), is_content) for line in _inline(element)[1:].splitlines())
        return
    for child in element:
        if child.tag in INLINE:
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
    return text if element.tag in INLINE else f" {text} "
