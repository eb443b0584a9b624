"""The Markdown that answers are written in. Raw HTML stays text, and nothing is ever fetched."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_core import StateCore
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

LINK_SCHEMES = ("http", "https", "mailto")
LONGEST_FORMULA = 2000
FOOTNOTE = re.compile(r"\[\^([^\]\s]{1,20})\](:?)")
CODE = r"^[ \t]*(?P<fence>`{3,}|~{3,})[^`\n]*\n(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]+`"
BEGINS, DOUBTED, SUPPORTED = ">", "!", "+"
"""To be drawn, the third claim is put between `[^>3!]` and `[^3!]`, if it is doubted."""

_FORMULA = re.compile(
    r"\\\((?P<round>.+?)\\\)|\$\$(?P<double>[^$]+)\$\$"
    r"|(?<![A-Za-z0-9$])\$(?P<single>[^\s$][^$\n]*?)?(?<![\s\\$])\$(?![A-Za-z0-9$])"
)
_WHOLE = re.compile(
    rf"{CODE}|(?P<block>^[ \t]*(?:\$\$[^$]+\$\$|\\\[(?s:.{{1,{LONGEST_FORMULA}}}?)\\\])[ \t]*$)"
    r"|\[[^\[\]\n]*\]\([^)\s]*\)",
    re.MULTILINE,
)
_TIMES = re.compile(r"(?<=[A-Za-z0-9)])\*(?=[A-Za-z0-9(])|(?<=[0-9])\*\*(?=[0-9])")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_CJK = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_DISPLAY = {"$$": "$$", "\\[": "\\]"}
_MOST_DISPLAY_LINES = 40
_TEX = re.compile(r"\\[A-Za-z]|[\^_]")
_PROSE = re.compile(r"\[\^|\*\*|`")
_ALGEBRA = re.compile(r"(?:[A-Za-z]{1,3}(?![A-Za-z])|[\d\s=+\-*/<>(),.'|!\[\]:])*[\w)\]'|!]")


def new_parser() -> "MarkdownIt":
    """Whoever uses it adds render rules for `footnote`, `claim_open`, `maths` and `maths_block`."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"html": False, "breaks": True})
    parser.disable("reference")  # it would swallow a citation that has no spaces in it
    parser.validateLink = lambda url: url.partition(":")[0].lower() in LINK_SCHEMES  # type: ignore[method-assign]
    parser.inline.ruler.before("link", "footnote", _footnote)
    parser.inline.ruler.before("escape", "maths", _maths)
    parser.block.ruler.before("fence", "maths_block", _maths_block, {"alt": ["paragraph", "list"]})
    parser.inline.ruler.before("emphasis", "literal", _times_or_break)
    parser.inline.ruler.before("emphasis", "cjk", _strong_beside_cjk)
    parser.core.ruler.before("inline", "boxes", _tick_boxes)
    parser.core.ruler.push("claims", _wrap_claims)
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


def look_of(label: str) -> tuple[str, str]:
    """A mark's number, and the name of its style."""
    looks = {DOUBTED: "doubted", SUPPORTED: "supported"}
    return (label[:-1], looks[label[-1]]) if label[-1:] in looks else (label, "unchecked")


def unbreakable(markdown: str) -> Iterator[tuple[int, int, bool]]:
    """Code, links and formulas, which a mark would spoil. Each with whether it is a block."""
    for found in _WHOLE.finditer(markdown):
        yield *found.span(), bool(found["block"] or found["fence"])
    at = 0
    while formula := _FORMULA.search(markdown, at):
        is_one = formula["round"] or _is_formula(formula["single"] or formula["double"] or "")
        at = formula.end() if is_one else formula.start() + 1
        if is_one:
            yield *formula.span(), False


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


def _times_or_break(state: "StateInline", silent: bool) -> bool:
    """2*3*4 is a product, and <br> is the only way to break a line in a cell."""
    found = _TIMES.match(state.src, state.pos) or _BREAK.match(state.src, state.pos)
    if found and not silent:
        if found.re is _BREAK:
            state.push("hardbreak", "br", 0)
        else:
            state.pending += found[0]
    state.pos = found.end() if found else state.pos
    return bool(found)


def _strong_beside_cjk(state: "StateInline", silent: bool) -> bool:
    """CommonMark wants a space beside **“…”**, and these scripts have none."""
    from markdown_it.rules_inline.state_inline import Delimiter

    at = state.pos
    before, after = state.src[at - 1 : at] or " ", state.src[at + 2 : at + 3] or " "
    if (
        silent
        or not state.src.startswith("**", at)
        or after == "*"
        or not _CJK.search(before + after)
    ):
        return False
    for _ in range(2):
        state.push("text", "", 0).content = "*"
        sides = not after.isspace(), not before.isspace()
        state.delimiters.append(Delimiter(ord("*"), 2, len(state.tokens) - 1, -1, *sides))
    state.pos += 2
    return True


def _tick_boxes(state: "StateCore") -> None:
    for item, inline in zip(state.tokens, state.tokens[2:], strict=False):
        if item.type == "list_item_open" and (box := _BOXES.get(inline.content[:4])):
            inline.content = box + inline.content[4:]


def _wrap_claims(state: "StateCore") -> None:
    """Each piece of a claim's text gets a link of its own, so that emphasis may cross its edges.

    In a table the link takes the place of the mark, which would push the digits out of line.
    """
    for before, inline in pairwise(state.tokens):
        if any(token.content.startswith(BEGINS) for token in inline.children or ()):
            in_cell = before.type in ("td_open", "th_open")
            inline.children = list(_wrapped(inline.children or [], in_cell))


def _wrapped(tokens: list["Token"], in_cell: bool) -> Iterator["Token"]:
    from markdown_it.token import Token

    inside: list[str] = []
    links = 0
    for token in tokens:
        links += token.nesting if token.tag == "a" else 0
        if token.type == "footnote" and token.content.startswith(BEGINS):
            inside.append(token.content.removeprefix(BEGINS))
        elif token.type == "footnote" and token.content in inside:
            inside.remove(token.content)
            yield from () if in_cell else [token]
        elif inside and not links and token.content and token.type in ("text", "code_inline"):
            yield from (
                Token("claim_open", "a", 1, info=inside[-1]),
                token,
                Token("claim_close", "a", -1),
            )
        else:
            yield token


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
