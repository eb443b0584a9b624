"""Parsing HTML in whichever encoding it has."""

import re

from agent_core.documents.decoding import Decoded, decode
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
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True, huge_tree=True
    )
    # In XHTML these may close themselves; an HTML parser would let them swallow the page.
    text = re.sub(r"<(?:title|script|style)\b[^<>]*/>", "", decoded.text)
    root = etree.fromstring(text.encode(errors="replace"), parser) if text.strip() else None
    if root is None:
        raise DeskhandError("it holds no text", "blank")
    if any("depth" in error.message.lower() for error in parser.error_log):
        raise DeskhandError("its elements are nested too deeply", "too_large")
    return root, decoded
