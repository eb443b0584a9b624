"""Markdown as the HTML that Qt draws."""

from collections.abc import Callable, Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from agent_core.markdown import FOOTNOTE, SUPPORTED, look_of, new_parser
from desktop.chat.snippets import Snippet

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token
    from pygments.formatter import Formatter
    from pygments.lexer import Lexer

CITATION_SCHEME = "citation"
MATHS_SCHEME = "maths"


def formula_address(tex: str, display: bool) -> str:
    return f"{MATHS_SCHEME}:{'d' if display else 'i'}{quote(tex, safe='').replace('%', '!')}"


def formula_at(address: str) -> tuple[str, bool]:
    body = address.removeprefix(f"{MATHS_SCHEME}:")
    return unquote(body[1:].replace("!", "%")), body[0] == "d"


def to_html(markdown: str, code_style: str, snippets: list[Snippet] | None = None) -> str:
    """Each code block and table is also added to `snippets`."""
    found = [] if snippets is None else snippets
    html: str = _parser().render(markdown, {"code_style": code_style, "snippets": found})
    return html.rstrip()


def for_other_programs(markdown: str) -> str:
    """HTML for the clipboard, with none of this theme's colours."""
    return f'<meta charset="utf-8">{_plain_parser().render(markdown)}'


@cache
def _plain_parser() -> "MarkdownIt":
    parser = new_parser()
    rules: dict[str, Callable[[Token], str]] = {
        "maths": lambda token: escape(token.markup),
        "maths_block": lambda token: f"<p>{escape(token.markup)}</p>",
        "footnote": lambda token: f"<sup>[{escape(token.content)}]</sup>",
        "table_open": lambda _: '<table border="1" cellspacing="0" cellpadding="4">',
    }
    for name, rule in rules.items():
        parser.add_render_rule(name, lambda _, tokens, at, *rest, rule=rule: rule(tokens[at]))
    return parser


@cache
def _parser() -> "MarkdownIt":
    parser = new_parser()
    rules = {
        "fence": _code,
        "code_block": _code,
        "maths": _formula,
        "maths_block": _formula,
        "footnote": _footnote_mark,
        "claim_open": _claim,
        "paragraph_open": _paragraph,
        "table_open": _table,
    }
    for name, rule in rules.items():
        parser.add_render_rule(name, rule)
    return parser


def _footnote_mark(_: Any, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    mark = escape(tokens[index].content)
    if tokens[index].meta["defines"]:
        return f"<b>{mark}</b>&nbsp;"
    number, look = look_of(mark)
    # Without brackets, a mark after a figure reads as a power, and is copied as one more digit.
    shown = f"[{mark.removesuffix(SUPPORTED)}]"
    return f'<sup><a href="{CITATION_SCHEME}:{number}" class="{look}">{shown}</a></sup>'


def _claim(_: Any, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    number, look = look_of(escape(tokens[index].info))
    return f'<a href="{CITATION_SCHEME}:{number}" class="{look}-text">'


def _paragraph(_: Any, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    if tokens[index].hidden:
        return ""
    found = FOOTNOTE.match(tokens[index + 1].content)
    return '<p class="source">' if found and found[2] else "<p>"


def _formula(_: Any, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    display = tokens[index].type == "maths_block"
    picture = f'<img class="maths" src="{formula_address(tokens[index].content, display)}">'
    return f'<p class="maths" align="center">{picture}</p>' if display else picture


def _table(_: Any, tokens: Sequence["Token"], index: int, options: Any, env: Any) -> str:
    rows: list[list[str]] = []
    for token in tokens[index:]:
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":  # a citation's mark would spoil a number
            parts = (part for part in token.children or () if part.type != "footnote")
            words = (" " if part.type == "hardbreak" else part.content for part in parts)
            rows[-1].append("".join(words).strip())
    env["snippets"].append(Snippet(rows=rows))
    return '<table class="data" cellspacing="0">'


def _code(_: Any, tokens: Sequence["Token"], index: int, options: Any, env: Any) -> str:
    from pygments import highlight

    token = tokens[index]
    lexer = _lexer(language := token.info.strip().partition(" ")[0].lower())
    code = (
        highlight(token.content, lexer, _formatter(env["code_style"]))
        if lexer
        else escape(token.content)
    )
    env["snippets"].append(Snippet(token.content, language=language[:20]))
    # With <br> it is one block. Qt would drop one that is empty, or ends in a line break.
    lines = code.removesuffix("\n").split("\n")
    return f'<pre dir="ltr">{"<br>".join(line or " " for line in lines)}</pre>'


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
