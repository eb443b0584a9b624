"""Markdown as the HTML that Qt draws. Raw HTML stays text, and nothing is ever fetched."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QCoreApplication

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token
    from pygments.formatter import Formatter
    from pygments.lexer import Lexer

LINK_SCHEMES = ("http", "https", "mailto")
CITATION_SCHEME = "citation"
UNVERIFIED = "!"
"""Ends the mark of a citation that its source did not bear out."""

_FOOTNOTE = re.compile(r"\[\^([^\]\s]{1,20})\](:?)")


def to_html(markdown: str, code_style: str) -> str:
    html: str = _parser().render(markdown, {"code_style": code_style})
    return html.rstrip()


def warm_up(code_style: str) -> None:
    """Do the imports, which would otherwise hold up the first answer."""
    to_html("```python\npass\n```", code_style)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"html": False, "breaks": True})
    parser.disable("reference")  # it would swallow a citation that has no spaces in it
    parser.validateLink = lambda url: url.partition(":")[0].lower() in LINK_SCHEMES  # type: ignore[method-assign]
    parser.inline.ruler.before("link", "footnote", _footnote)
    rules = {
        "fence": _code,
        "code_block": _code,
        "image": _image,
        "footnote": _footnote_mark,
        "paragraph_open": _paragraph,
        "table_open": lambda *_: '<table class="data" cellspacing="0">',
        "th_open": _cell,
        "td_open": _cell,
    }
    for name, rule in rules.items():
        parser.add_render_rule(name, rule)
    return parser


def _footnote(state: "StateInline", silent: bool) -> bool:
    if not (found := _FOOTNOTE.match(state.src, state.pos)):
        return False
    defines = bool(found[2]) and state.src[state.pos - 1 : state.pos] in ("", "\n")
    if not silent:
        token = state.push("footnote", "", 0)
        token.content, token.meta = found[1], {"defines": defines}
    state.pos = found.end() if defines else found.start(2)
    return True


def _footnote_mark(_: Any, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    mark = escape(tokens[index].content)
    if tokens[index].meta["defines"]:
        return f"<b>{mark}</b>&nbsp;"
    if mark == "?":
        words = QCoreApplication.translate("markdown", "no source").replace(" ", "\u00a0")
        return f'&nbsp;<span class="untraced">&nbsp;{escape(words)}&nbsp;</span>'
    number = mark.removesuffix(UNVERIFIED)
    look = ' class="unverified"' * (number != mark)
    # Without brackets, a mark after a figure reads as a power, and is copied as one more digit.
    return f'<sup><a href="{CITATION_SCHEME}:{number}"{look}>[{mark}]</a></sup>'


def _paragraph(_: Any, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    if tokens[index].hidden:
        return ""
    found = _FOOTNOTE.match(tokens[index + 1].content)
    return '<p class="source">' if found and found[2] else "<p>"


def _cell(_: Any, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    align = str(tokens[index].attrGet("style") or "left").rpartition(":")[2]
    return f'<{tokens[index].tag} align="{align}">'


def _image(_: Any, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    """Loading a picture would hand its server whatever the model put in the address."""
    address = str(tokens[index].attrGet("src"))
    return f'<a href="{escape(address)}">{escape(tokens[index].content or address)}</a>'


def _code(_: Any, tokens: Sequence["Token"], index: int, options: Any, env: Any) -> str:
    from pygments import highlight

    token = tokens[index]
    lexer = _lexer(token.info.strip().partition(" ")[0].lower())
    code = (
        highlight(token.content, lexer, _formatter(env["code_style"]))
        if lexer
        else escape(token.content)
    )
    code = code.removesuffix("\n")
    cell = f'<td class="code"><pre>{code}</pre></td>'
    return f'<table width="100%" cellspacing="0"><tr>{cell}</tr></table>'


@cache
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    # Asked for a name that it lacks, Pygments searches every installed package for plug-ins.
    if any(language in aliases for _, aliases, *_ in get_all_lexers(plugins=False)):
        return get_lexer_by_name(language, stripnl=False)
    return None


@cache
def _formatter(style: str) -> "Formatter[str]":
    from pygments.formatters import HtmlFormatter

    return HtmlFormatter(style=style, noclasses=True, nowrap=True)
