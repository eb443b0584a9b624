"""The default deck: python-pptx's own layouts, made wide and given a plain theme."""

import io
import re
from functools import cache
from typing import Any

from lxml import etree
from pptx.api import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_LEGEND_POSITION, XL_TICK_LABEL_POSITION
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Pt

from agent_core.office import outline

WIDTH, HEIGHT, MARGIN = 960, 540, 48
TOP, BOTTOM = 116, 486
"""Of a slide's content. All are in points."""

_COLOURS = {"dk1": outline.INK, "dk2": outline.MUTED, "lt2": outline.TINT, "hlink": outline.ACCENT}
_COLOURS |= {f"accent{n}": colour for n, colour in enumerate(outline.SERIES_COLOURS, 1)}
_BODY_SIZES = (22, 18, 16, 16, 16, 16, 16, 16, 16)


@cache
def template() -> bytes:
    deck: Any = Presentation()
    master, stretch = deck.slide_master, Pt(WIDTH) / deck.slide_width
    deck.slide_width, deck.slide_height = Pt(WIDTH), Pt(HEIGHT)
    deck.element.sldSz.attrib.pop("type", None)
    deck.core_properties.author = deck.core_properties.last_modified_by = ""
    deck.core_properties.comments = deck.core_properties.title = ""
    for owner in (master, *deck.slide_layouts):
        for element in owner.element.xpath(".//p:spPr/a:xfrm/*"):
            name = "x" if "x" in element.attrib else "cx"
            element.set(name, str(int(int(element.get(name)) * stretch)))
    _set_theme(master.part.part_related_by(RELATIONSHIP_TYPE.THEME))
    title, body = list(master.placeholders)[:2]
    place(title, 28, 76)
    place(body, TOP, BOTTOM - TOP)
    for level in master.element.xpath(".//p:titleStyle/a:lvl1pPr"):
        level.set("algn", "l")
        level.find("{*}defRPr").attrib.update({"sz": "3000", "b": "1"})
    levels = master.element.xpath(".//p:bodyStyle/*/a:defRPr")
    for level, size in zip(levels, _BODY_SIZES, strict=False):
        level.set("sz", f"{size}00")
        level.getparent().find("{*}spcBef")[0].set("val", "45000")
    _set_cover(deck.slide_layouts[0])
    deck.save(content := io.BytesIO())
    return content.getvalue()


def place(shape: Any, top: float, height: float, width: float = WIDTH - 2 * MARGIN) -> None:
    shape.left, shape.top, shape.width, shape.height = Pt(MARGIN), Pt(top), Pt(width), Pt(height)


def style_chart(chart: Any) -> None:
    """Quiet axes, and a legend only where there is something to tell apart."""
    round_ = any(word in chart.chart_type.name for word in ("PIE", "DOUGHNUT"))
    chart.font.size = Pt(14)
    chart.has_legend = round_ or len(chart.series) > 1
    if chart.has_legend:
        chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False
    if not round_:
        chart.category_axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
        chart.value_axis.format.line.fill.background()
        chart.value_axis.major_gridlines.format.line.color.rgb = RGBColor.from_string("E3E3DE")
    if hasattr(chart.plots[0], "gap_width"):
        chart.plots[0].gap_width, chart.plots[0].vary_by_categories = 60, False
        for series in chart.series:
            series.invert_if_negative = False


def _set_theme(part: Any) -> None:
    xml = part.blob.decode()
    for name, colour in _COLOURS.items():
        solid = f'<a:{name}><a:srgbClr val="{colour}"/></a:{name}>'
        xml = re.sub(f"<a:{name}>.*?</a:{name}>", solid, xml, flags=re.DOTALL)
    # The theme of 2007 gives every shape a gradient and a shadow.
    flat = '<a:solidFill><a:schemeClr val="phClr"/></a:solidFill>'
    xml = re.sub("<a:gradFill.*?</a:gradFill>", flat, xml, flags=re.DOTALL)
    none = "<a:effectStyle><a:effectLst/></a:effectStyle>"
    part._blob = re.sub("<a:effectStyle>.*?</a:effectStyle>", none, xml, flags=re.DOTALL).encode()


def _set_cover(layout: Any) -> None:
    title, subtitle = list(layout.placeholders)[:2]
    place(title, 150, 140)
    place(subtitle, 296, 120)
    title.text_frame._bodyPr.set("anchor", "b")
    look = (
        '<lvl1pPr xmlns="http://schemas.openxmlformats.org/drawingml/2006/main"><defRPr sz="4400">'
        '<solidFill><schemeClr val="accent1"/></solidFill></defRPr></lvl1pPr>'
    )
    title.element.xpath(".//a:lstStyle")[0].append(etree.fromstring(look))
    for level in subtitle.element.xpath(".//a:lvl1pPr"):
        level.set("algn", "l")
        colour = level.find(".//{*}schemeClr")
        colour.clear()
        colour.set("val", "tx2")
