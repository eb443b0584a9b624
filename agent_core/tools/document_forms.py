"""The parts that a guided model writes of a document, which code then makes into Markdown.

Given one text to fill, it leaves out headings and charts, and repeats itself until it is cut off.
"""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, TypeAdapter

from agent_core.schemas import Schema, closed


def _several(item: Schema, most: int, least: int = 1) -> Schema:
    return {"type": "array", "items": item, "minItems": least, "maxItems": most}


_LABEL = {"type": "string", "pattern": r'^[^|"\\\n]{1,60}$'}
_POINT = {"type": "string", "maxLength": 200}
_BAR = closed({"year_or_item": _LABEL, "figure": {"type": "number"}})
CHART = closed({"title": _LABEL, "bars": _several(_BAR, 12, least=0)})
TEXT = {"type": "string", "maxLength": 900}
SLIDES = _several(closed({"heading": _LABEL, "points": _several(_POINT, 4)}), 5)


class _Bar(BaseModel):
    year_or_item: str
    figure: float


class Chart(BaseModel):
    title: str
    bars: list[_Bar]


class _Slide(BaseModel):
    heading: str
    points: list[str]

    def __str__(self) -> str:
        return "\n- ".join([f"## {self.heading}\n", *dict.fromkeys(self.points)])


def _as_markdown(content: object) -> object:
    if not isinstance(content, list):
        return content
    slides = TypeAdapter(list[_Slide]).validate_python(content)
    return "\n\n".join(dict.fromkeys(map(str, slides)))


DeckContent = Annotated[str, BeforeValidator(_as_markdown)]


def with_chart(content: str, chart: Chart | None) -> str:
    if not (chart and chart.bars):
        return content
    rows = dict.fromkeys(f"| {bar.year_or_item} | {bar.figure:,.12g} |" for bar in chart.bars)
    table = "\n".join([f"| | {chart.title} |", "|---|---|", *rows])
    return f"{content}\n\n## {chart.title}\n\nChart: column\n\n{table}\n"
