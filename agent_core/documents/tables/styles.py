"""The number format, fill and font behind each of a workbook's style numbers."""

import colorsys

from agent_core.documents.package import Element, Package, tag
from agent_core.documents.tables.formats import changes_display
from agent_core.documents.tables.sheet import font_mark

_BUILT_IN = {
    "1": "0",
    "2": "0.00",
    "3": "#,##0",
    "4": "#,##0.00",
    "5": "$#,##0;($#,##0)",
    "6": "$#,##0;($#,##0)",
    "7": "$#,##0.00;($#,##0.00)",
    "8": "$#,##0.00;($#,##0.00)",
    "9": "0%",
    "10": "0.00%",
    "11": "0.00E+00",
    "12": "# ?/?",
    "13": "# ??/??",
    "15": "d-mmm-yy",
    "16": "d-mmm",
    "17": "mmm-yy",
    "37": "#,##0;(#,##0)",
    "38": "#,##0;(#,##0)",
    "39": "#,##0.00;(#,##0.00)",
    "40": "#,##0.00;(#,##0.00)",
    "48": "##0.0E+0",
}
_THEME_ORDER = (
    "lt1",
    "dk1",
    "lt2",
    "dk2",
    *(f"accent{n}" for n in range(1, 7)),
    "hlink",
    "folHlink",
)
_HUES = (
    (15, "red"),
    (42, "orange"),
    (70, "yellow"),
    (165, "green"),
    (190, "cyan"),
    (255, "blue"),
    (305, "purple"),
    (345, "pink"),
    (361, "red"),
)


class Styles:
    def __init__(self, package: Package, workbook: str) -> None:
        self.formats: dict[str, str] = {}
        self.fills: dict[str, str] = {}
        self.fonts: dict[str, str] = {}
        self.bold: set[str] = set()
        self.indents: dict[str, int] = {}
        self._theme: dict[str, str] = {}
        self._palette: list[str] = []
        for theme in map(package.xml, package.related(workbook, "theme")):
            for slot in theme.iterfind("{*}themeElements/{*}clrScheme/*/*"):
                self._theme[tag(slot.getparent())] = slot.get("lastClr") or slot.get("val", "")
        for styles in map(package.xml, package.related(workbook, "styles")):
            self._read(styles)

    def _read(self, styles: Element) -> None:
        own = styles.iterfind("{*}numFmts/{*}numFmt")
        codes = _BUILT_IN | {one.get("numFmtId"): one.get("formatCode", "") for one in own}
        self._palette = [one.get("rgb") for one in styles.iter("{*}rgbColor")]
        fills = dict(enumerate(map(self._fill, styles.iterfind("{*}fills/{*}fill"))))
        fonts = dict(enumerate(styles.iterfind("{*}fonts/{*}font")))
        marks = {number: self._font(font) for number, font in fonts.items()}
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            if changes_display(code := codes.get(style.get("numFmtId"), "")):
                self.formats[str(number)] = code
            if fill := fills.get(int(style.get("fillId", 0))):
                self.fills[str(number)] = fill
            # The first font is the workbook's usual one.
            if (font := int(style.get("fontId", 0))) in fonts:
                if marks[font] and marks[font] != marks[0]:
                    self.fonts[str(number)] = marks[font]
                if _is_on(fonts[font], "b"):
                    self.bold.add(str(number))
            for alignment in style.iterfind("{*}alignment[@indent]"):
                if alignment.get("horizontal") != "right" and int(alignment.get("indent")):
                    self.indents[str(number)] = int(alignment.get("indent"))

    def _font(self, font: Element) -> str:
        return font_mark(_is_on(font, "strike"), self._colour(font.find("{*}color")))

    def _fill(self, fill: Element) -> str:
        pattern = fill.find("{*}patternFill")
        if pattern is not None and pattern.get("patternType", "none") == "none":
            return ""
        return self._colour(next(fill.iter("{*}fgColor", "{*}color"), None))

    def _colour(self, colour: Element | None) -> str:
        if colour is None or len(rgb := self._rgb(colour)) != 6:
            return ""
        hue, light, saturation = _hls(rgb)
        if tint := float(colour.get("tint", 0)):
            light = light * (1 + tint) if tint < 0 else light * (1 - tint) + tint
            parts = colorsys.hls_to_rgb(hue, light, saturation)
            rgb = bytes(round(part * 255) for part in parts).hex()
        return f"#{rgb.upper()}"

    def _rgb(self, colour: Element) -> str:
        if (slot := colour.get("theme")) is not None:
            return self._theme.get(_THEME_ORDER[int(slot) % len(_THEME_ORDER)], "")
        if (index := colour.get("indexed")) is not None:
            from xlrd.formatting import excel_default_palette_b8 as standard

            palette = self._palette or [bytes(rgb).hex() for rgb in (*standard[:8], *standard)]
            return "".join(palette[int(index) :][:1])[-6:]
        return str(colour.get("rgb", ""))[-6:]


def _is_on(font: Element, name: str) -> bool:
    return any(one.get("val", "1") in ("1", "true") for one in font.iterfind(f"{{*}}{name}"))


def colour_name(code: str) -> str:
    """People ask about "the yellow cells"."""
    hue, light, saturation = _hls(code.removeprefix("#"))
    if light > 0.98 or light < 0.08:
        return "white" if light > 0.5 else "black"
    name = "grey" if saturation < 0.12 else next(n for limit, n in _HUES if hue * 360 < limit)
    return f"light {name}" if light > 0.75 else f"dark {name}" if light < 0.25 else name


def _hls(rgb: str) -> tuple[float, float, float]:
    return colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(rgb)))
