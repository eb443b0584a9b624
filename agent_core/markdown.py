"""The Markdown that answers are written in. Raw HTML stays text, and nothing is ever fetched."""

import re
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

LINK_SCHEMES = ("http", "https", "mailto")
LONGEST_FORMULA = 2000
FOOTNOTE = re.compile(r"\[\^([^\]\s]{1,20})\](:?)")

_FORMULA = re.compile(
    r"\\\((?P<round>.+?)\\\)|\$\$(?P<double>[^$]+)\$\$"
    r"|(?<![A-Za-z0-9$])\$(?P<single>[^\s$][^$\n]*?)?(?<![\s\\$])\$(?![A-Za-z0-9$])"
)
_DISPLAY = {"$$": "$$", "\\[": "\\]"}
_MOST_DISPLAY_LINES = 40
_TEX = re.compile(r"\\[A-Za-z]|[\^_]")
_PROSE = re.compile(r"\[\^|\*\*|`")
_ALGEBRA = re.compile(r"(?:[A-Za-z]{1,3}(?![A-Za-z])|[\d\s=+\-*/<>(),.'|!\[\]:])*[\w)\]'|!]")


def new_parser() -> "MarkdownIt":
    """Whoever uses it adds render rules for the tokens `footnote`, `maths` and `maths_block`."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"html": False, "breaks": True})
    parser.disable("reference")  # it would swallow a citation that has no spaces in it
    parser.validateLink = lambda url: url.partition(":")[0].lower() in LINK_SCHEMES  # type: ignore[method-assign]
    parser.inline.ruler.before("link", "footnote", _footnote)
    parser.inline.ruler.before("escape", "maths", _maths)
    parser.block.ruler.before("fence", "maths_block", _maths_block, {"alt": ["paragraph", "list"]})
    for name, rule in {"image": _image, "th_open": _cell, "td_open": _cell}.items():
        parser.add_render_rule(name, rule)
    return parser


def inert(markdown: str) -> str:
    """A viewer fetches pictures and runs HTML unasked, which could carry a file's text out."""
    from markdown_it import MarkdownIt

    blocks = MarkdownIt("commonmark").enable("table").parse(markdown)
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    if not kinds & {"image", "html_block", "html_inline"}:
        return markdown
    return re.sub(r"<(?!https?://)", "&lt;", re.sub(r"!+\[", "[", markdown))


def literal(text: str) -> str:
    """Markdown that reads as `text`."""
    return re.sub(r"([\\`*\[\]<>]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;))", r"\\\1", text)


def _footnote(state: "StateInline", silent: bool) -> bool:
    if not (found := FOOTNOTE.match(state.src, state.pos)):
        return False
    defines = bool(found[2]) and state.src[state.pos - 1 : state.pos] in ("", "\n")
    if not silent:
        token = state.push("footnote", "", 0)
        token.content, token.meta = found[1], {"defines": defines}
    state.pos = found.end() if defines else found.start(2)
    return True


def _maths(state: "StateInline", silent: bool) -> bool:
    found = _FORMULA.match(state.src, state.pos, min(state.posMax, state.pos + LONGEST_FORMULA))
    if not found or not (found["round"] or _is_formula(found["single"] or found["double"] or "")):
        return False
    if not silent:
        token = state.push("maths", "", 0)
        token.content, token.markup = found[found.lastgroup or 0].strip(), found[0]
    state.pos = found.end()
    return True


def _is_formula(between_dollars: str) -> bool:
    """In doubt it is money, since a price drawn as a formula is worse than the reverse."""
    text = between_dollars.strip()
    if _PROSE.search(text):
        return False
    if _TEX.search(text):
        return True
    if text[:1].isdigit() and not re.search(r"[=<>]|^\d+[a-z]$", text):
        return False
    return bool(_ALGEBRA.fullmatch(text))


def _maths_block(state: "StateBlock", first: int, end: int, silent: bool) -> bool:
    def line(number: int) -> str:
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].strip()

    if state.is_code_block(first) or not (closing := _DISPLAY.get(line(first)[:2])):
        return False
    source = ""
    for last in range(first, min(end, first + _MOST_DISPLAY_LINES)):
        source = f"{source}\n{line(last)}".strip()
        if closing in source[2:] or not line(last):
            break
    tex, closed, after = source[2:].partition(closing)
    if not closed or after or not tex.strip() or len(tex) > LONGEST_FORMULA:
        return False
    if not silent:
        token = state.push("maths_block", "", 0)
        token.content, token.markup, state.line = tex.strip(), source, last + 1
    return True


def _cell(_: Any, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    align = str(tokens[index].attrGet("style") or "left").rpartition(":")[2]
    return f'<{tokens[index].tag} align="{align}">'


def _image(_: Any, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    """Loading a picture would hand its server whatever the model put in the address."""
    address = str(tokens[index].attrGet("src"))
    return f'<a href="{escape(address)}">{escape(tokens[index].content or address)}</a>'
