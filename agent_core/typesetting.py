"""TeX formulas as SVG. It is slow, so the window has a helper process do it."""


def typeset(tex: str, display: bool, pixels: float = 16) -> str | None:
    """Paths in `currentColor`, with the baseline at y = 0. None if it can't be drawn in full."""
    import ziamath

    ziamath.config.svg2 = False  # Qt draws no <symbol>
    try:
        formula = ziamath.Latex(tex, size=pixels, inline=not display, color="currentColor")
        if any(not formula.font.glyphindex(letter) for letter in tex if not letter.isspace()):
            return None
        # An unknown command comes through as its own name, in italics.
        return None if "\\" in "".join(formula.element.itertext()) else str(formula.svg())
    except Exception:  # the parser has no error class of its own
        return None
