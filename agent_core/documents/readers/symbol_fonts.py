"""Fonts that draw symbols in place of letters: an "m" set in Symbol is the µ of "5 µg"."""

from functools import lru_cache

UNKNOWN = "\ufffd"
_PRIVATE = 0xF000
"""Word and its PDFs put such a font's codes at this offset."""

_SYMBOL = {
    **dict(enumerate(" !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾", 0x20)),
    **dict(enumerate("αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼", 0x61)),
    **dict(enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓", 0xA0)),
    **dict(enumerate("◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪", 0xE0)),
    **dict(enumerate("〉∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭", 0xF1)),
}
# Of the picture fonts, only what carries a meaning in documents: ticks, boxes, arrows, bullets.
_WINGDINGS = {
    **dict(zip(b" (*CDJKL", " ☎✉👍👎☺😐☹", strict=True)),
    **dict(zip(b"lmnopqruvx\x9f\xa1\xa7\xa8\xab", "●○■☐☐☐☐◆❖☒•○▪☐★", strict=True)),
    **dict(zip(b"\xd8\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xef\xf0", "➢←→↑↓←→↑↓⇦⇨", strict=True)),
    **dict(zip(b"\xfb\xfc\xfd\xfe", "✗✓☒☒", strict=True)),
}
_FONTS = {
    "symbol": _SYMBOL,
    "wingdings": _WINGDINGS,
    "wingdings2": dict(zip(b" OPQRST\xa3\x97", " ✗✓☒☒☒☒☐•", strict=True)),
    "wingdings3": dict(zip(b" pqrs", " ▲▼△▽", strict=True)),
    "webdings": dict(zip(b" acr56", " ✓☐✗▲▼", strict=True)),
}


def is_symbol_font(font: str) -> bool:
    return _family(font) in _FONTS


def as_drawn(text: str, font: str) -> str:
    """What the font shows for this text. In an ordinary font it stays as it is."""
    if (symbols := _FONTS.get(_family(font))) is None:
        return text
    return "".join(
        symbols.get(code & 0xFF, UNKNOWN)
        if 0x20 <= code <= 0xFF or code & ~0xFF == _PRIVATE
        else it
        for it, code in zip(text, map(ord, text), strict=True)
    )


@lru_cache(64)
def _family(font: str) -> str:
    """A PDF names it as in "ABCDEF+Wingdings-Regular"."""
    name = font.rpartition("+")[2].partition("-")[0].replace(" ", "").lower()
    return name.removesuffix("mt")
