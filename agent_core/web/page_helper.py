"""In a helper process that can be killed: turning a fetched page into a document."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from lxml import html

from agent_core.documents.blocks import Block, Facts, counted
from agent_core.documents.decoding import Decoded, decode
from agent_core.documents.html_tree import html_tree
from agent_core.errors import DeskhandError
from agent_core.safety.addresses import host_of
from agent_core.web.download import ARCHIVE_HINT, Download
from agent_core.web.links import without_links
from agent_core.web.page_text import page_text
from agent_core.web.stored import store_document

# With less text than this, a page may be only a redirect, a login or a script's placeholder.
THIN_PAGE = 400

_DECLARED = re.compile(rb"""<(?:meta|\?xml)[^>]*(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.I)
_REFRESH = "//meta[translate(@http-equiv, 'REFSH', 'refsh')='refresh']"
_WESTERN = ("iso-8859-1", "latin1", "us-ascii", "windows-1252")
# Browsers read each of these labels as the larger set that pages really use.
_MEANT = {
    **dict.fromkeys(_WESTERN, "cp1252"),
    **dict.fromkeys(("shift_jis", "shift-jis", "sjis", "x-sjis", "windows-31j"), "cp932"),
    **dict.fromkeys(("gb2312", "gbk"), "gb18030"),
    **dict.fromkeys(("euc-kr", "ks_c_5601-1987"), "cp949"),
    "big5": "cp950",
    "iso-8859-9": "cp1254",
    "tis-620": "cp874",
    "windows-874": "cp874",
}
_ASKS_FOR_SCRIPTS = re.compile(
    r"(enable|requires?|turn on|needs?) javascript|javascript (is|must)|^\W*loading\W*$"
    r"|just a moment|checking your browser",
    re.IGNORECASE,
)
_ASKS_FOR_LOGIN = re.compile(
    r"(sign|log) ?in to (continue|read|view|see)|subscribe to (continue|read)", re.I
)
_LOGIN_ADDRESS = re.compile(r"[/.](log-?in|sign-?in|sso|authwall|oauth2?)\b", re.IGNORECASE)


def warm_up() -> None:
    """Called only so that this helper starts, and imports its libraries."""


def read_page(path: str, download: Download, asked: str, folder: str) -> dict[str, Any]:
    """The stored `document`, its `title` and `aside`; or where the page `forwards` to."""
    decoded = _decode(Path(path).read_bytes(), download["charset"])
    host, tree = host_of(download["base"]), _parse(decoded.text)
    title = " ".join((tree.findtext(".//title") or "").split())[:200]
    refresh = tree.xpath(f"{_REFRESH}[not(ancestor::noscript)]/@content")
    has_scripts = bool(tree.xpath("//script"))
    has_password = bool(tree.xpath("//input[@type='password']"))
    main, aside = page_text(tree, download["base"])
    text = without_links(" ".join(main))
    thin = len(text) < THIN_PAGE
    if thin and refresh and (onward := re.search(r"url\s*=\s*['\"]?([^'\"]+)", refresh[0], re.I)):
        return {"forwards": urljoin(download["base"], onward[1].strip())}

    notices = [*download.get("notices", ()), *filter(None, [decoded.notice])]
    led_to_login = download["base"] != asked and _LOGIN_ADDRESS.search(download["base"])
    if (thin and has_password) or (led_to_login and (thin or has_password)):
        raise DeskhandError(
            f"That page on {host} needs a login, which Deskhand can't give. Try another source, or "
            "ask the user to save and attach it."
        )
    if has_scripts and thin and (not text or _ASKS_FOR_SCRIPTS.search(text)):
        raise DeskhandError(
            f"That page on {host} needs JavaScript, which Deskhand does not run. Look for the same "
            f"facts elsewhere, or for a PDF or a data file. {ARCHIVE_HINT}"
        )
    if not text:
        raise DeskhandError(f"That page on {host} holds no text. Try another source.")
    if _ASKS_FOR_LOGIN.search(" ".join([text, *aside])):
        notices.append("The page asks for a login or a subscription, so this may be only a part.")
    elif has_scripts and thin:
        notices.append("The page has little text. It may need JavaScript to show the rest.")

    size = counted(len(main), "paragraph")
    facts = Facts(kind="page", summary=f"“{title}”, {size}" if title else size, notices=notices)
    blocks = [Block(f"para={number}", line) for number, line in enumerate([*main, *aside], 1)]
    return {
        "document": store_document(Path(folder), blocks, facts),
        "title": title,
        "aside": blocks[len(main)].place if aside else None,
    }


def recode(path: str, charset: str) -> None:
    """A saved text file loses the header that named its encoding, so it is made UTF-8."""
    decoded = _decode(Path(path).read_bytes(), charset)
    if not decoded.notice:
        Path(path).write_bytes(decoded.text.encode())


def _decode(content: bytes, charset: str | None) -> Decoded:
    found = _DECLARED.search(content[:8192])
    claims = [charset, found[1].decode().lower() if found else None]
    # Servers announce Latin-1 or UTF-8 by default, whatever the page is in. UTF-8 is tried anyway.
    usable = [claim for claim in claims if claim and not claim.startswith("utf")]
    label = min(usable, key=lambda claim: claim in _WESTERN, default=None)
    return decode(content, declared=label and _MEANT.get(label, label))


def _parse(text: str) -> Any:
    tree = html_tree(text, html.HTMLParser)
    return html.document_fromstring("<html><body></body></html>") if tree is None else tree
