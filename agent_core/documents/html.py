"""Parsing HTML in whichever encoding it has."""

import re

from agent_core.documents.decoding import Decoded, decode
from agent_core.documents.html_tree import html_tree
from agent_core.documents.package import Element
from agent_core.errors import DeskhandError


def declared_encoding(content: bytes) -> str | None:
    """What an HTML or XML file says of itself."""
    claim = re.search(
        rb"""<(?:meta|\?xml)[^>]*(?:charset|encoding)=["']?([\w-]+)""", content[:4096], re.I
    )
    return claim[1].decode() if claim and not claim[1].lower().startswith(b"utf") else None


def parse_html(content: bytes, encoding: str | None = None) -> tuple[Element, Decoded]:
    from lxml import etree

    decoded = decode(content, encoding, declared_encoding(content))
    # In XHTML these may close themselves; an HTML parser would let them swallow the page.
    text = re.sub(r"<(?:title|script|style)\b[^<>]*/>", "", decoded.text)
    root = html_tree(text, etree.HTMLParser)
    if root is None:
        raise DeskhandError("it holds no text", "blank")
    return root, decoded
