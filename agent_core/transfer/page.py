"""A chat as one web page, which loads nothing and runs nothing. Qt prints the same page as PDF."""

import base64
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

from agent_core.assets import asset_text
from agent_core.checks.marks import for_drawing, listed
from agent_core.checks.wording import note
from agent_core.markdown import SUPPORTED, look_of, new_parser
from agent_core.transfer.plots import embedded
from agent_core.transfer.transcript import Answered, Asked, Transcript
from agent_core.typesetting import typeset

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore
    from markdown_it.token import Token

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
# Qt turns a drawing into pixels at the size that it declares.
_OVERSIZE = 4


def as_html(transcript: Transcript) -> str:
    title = escape(transcript.title)
    body = (
        part
        for number, message in enumerate(transcript.messages)
        for part in (_question(message) if isinstance(message, Asked) else _answer(message, number))
    )
    head = (
        '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>\n<style>\n{asset_text('themes/export.css')}</style>\n</head>",
        f'<body>\n<h1>{title}</h1>\n<p class="note">{transcript.created:%Y-%m-%d}</p>',
    )
    return "\n".join([*head, *body, "</body>\n</html>\n"])


def _question(message: Asked) -> Iterator[str]:
    yield '<p class="speaker">You</p>'
    if message.files:
        yield f'<p class="note">Attached: {escape(", ".join(message.files))}</p>'
    if message.text:
        yield f'<p class="question" dir="{_direction(message.text)}">{escape(message.text)}</p>'


def _answer(message: Answered, number: int) -> Iterator[str]:
    yield '<p class="speaker">Deskhand</p>'
    claims = listed(message.checked)
    yield _parser().render(for_drawing(message.checked), {"message": number, "claims": len(claims)})
    for at, claim in sorted(enumerate(claims, 1), key=lambda one: not one[1].is_doubted):
        look, sign = (
            ("warning", "! ")
            if claim.is_doubted
            else ("note", "✓ " * (claim.verdict == "supported"))
        )
        said = escape(note(claim), quote=False)
        yield f'<p class="{look}" id="cite-{number}-{at}"><b>{sign}{at}</b> {said}</p>'
    yield from (
        f'<p class="warning">{escape(line)}</p>'
        for line in (message.caveat, *message.warnings)
        if line
    )
    yield from (f'<p class="note">{escape(line)}</p>' for line in message.remarks)
    for plot in embedded(message.plots):
        size = f'width="{plot.width}" height="{plot.height}"'
        yield f'<div><img alt="{escape(plot.name)}" {size} src="{plot.address}"></div>'
    if message.files:
        yield f'<p class="note">Made: {escape(", ".join(message.files))}</p>'


@cache
def _parser() -> "MarkdownIt":
    parser = new_parser()
    rules = {"footnote": _mark, "claim_open": _claim, "maths": _formula, "maths_block": _formula}
    rules |= {"fence": _code, "code_block": _code}
    for name, rule in rules.items():
        parser.add_render_rule(name, rule)
    parser.core.ruler.push("direction", _set_directions)
    return parser


def _direction(text: str) -> str:
    """By the first letter that has one. Qt does not know `dir="auto"`."""
    kinds = (unicodedata.bidirectional(letter) for letter in text)
    return (
        "ltr" if next((kind for kind in kinds if kind in ("L", "R", "AL")), "L") == "L" else "rtl"
    )


def _set_directions(state: "StateCore") -> None:
    direction = "ltr"
    for token in reversed(state.tokens):
        if token.type == "inline":
            direction = _direction(token.content)
        elif token.nesting == 1 and direction == "rtl":
            token.attrSet("dir", direction)


def _code(_: Any, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    return f'<pre dir="ltr"><code>{escape(tokens[index].content.rstrip())}</code></pre>\n'


def _mark(_: Any, tokens: Sequence["Token"], index: int, options: Any, env: Any) -> str:
    label = tokens[index].content
    if tokens[index].meta["defines"]:
        return f"<b>{escape(label)}</b> "
    number, look = look_of(label)
    if number.isdecimal() and 0 < int(number) <= env["claims"]:
        link = f'<a href="#cite-{env["message"]}-{number}" class="{look}">'
        return f"<sup>{link}[{label.removesuffix(SUPPORTED)}]</a></sup>"
    return f"<sup>[{escape(label)}]</sup>"


def _claim(_: Any, tokens: Sequence["Token"], index: int, options: Any, env: Any) -> str:
    number, look = look_of(tokens[index].info)
    return f'<a href="#cite-{env["message"]}-{escape(number)}" class="{look}-text">'


def _formula(_: Any, tokens: Sequence["Token"], index: int, *rest: Any) -> str:
    token = tokens[index]
    display = token.type == "maths_block"
    shown = f"<code>{escape(token.markup)}</code>"
    drawing = typeset(token.content, display, pixels=16 * _OVERSIZE)
    if drawing and (size := re.search(r'width="([\d.]+)" height="([\d.]+)"', drawing)):
        width, height = (round(float(side) / _OVERSIZE) for side in size.groups())
        data = base64.b64encode(drawing.replace("currentColor", "#1d1d1b").encode()).decode()
        shown = (
            f'<img alt="{escape(token.markup)}" width="{width}" height="{height}" '
            f'src="data:image/svg+xml;base64,{data}">'
        )
    return f'<p align="center">{shown}</p>\n' if display else shown
