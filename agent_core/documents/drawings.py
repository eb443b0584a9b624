"""Charts and shapes, which Word, Excel and PowerPoint files all store in the same way."""

from collections.abc import Iterator

from agent_core.documents.package import Element, tag
from agent_core.documents.readers.prose import raised


def chart_text(chart: Element) -> str:
    """The title, then each series with the values that the chart was last drawn from."""
    kinds = [tag(one) for one in chart.iterfind(".//{*}plotArea/*") if tag(one).endswith("Chart")]
    titles = [
        " ".join(t.text or "" for t in title.iter("{*}t", "{*}v"))
        for title in chart.iter("{*}title")
    ]
    kind = ", ".join(dict.fromkeys(kind.removesuffix("Chart") for kind in kinds))
    lines = [f"Chart ({kind}): {' / '.join(filter(None, titles)) or 'untitled'}"]
    for number, series in enumerate(chart.iter("{*}ser"), 1):
        name = " ".join(v.text or "" for v in series.iterfind("{*}tx//{*}v")) or f"Series {number}"
        labels = _points(series, "cat") or _points(series, "xVal")
        values = _points(series, "val") or _points(series, "yVal")
        pairs = [f"{labels.get(n, n + 1)} = {value}" for n, value in values.items()]
        cells = ", ".join(source.text or "" for source in series.iter("{*}f"))
        lines.append(f"{name}: {'; '.join(pairs) or f'drawn from {cells}'}")
    return "\n".join(lines)


def shape_texts(drawing: Element) -> Iterator[str]:
    for body in drawing.iter("{*}txBody", "{*}pt"):
        if text := body_text(body):
            yield text


def body_text(body: Element) -> str:
    lines = []
    for paragraph in body.iter("{*}p"):
        parts = []
        for part in paragraph.iter("{*}t", "{*}br"):
            look = part.getparent().find("{*}rPr")
            struck = look is not None and look.get("strike", "noStrike") != "noStrike"
            text = "\n" if tag(part) == "br" else part.text or ""
            if look is not None and look.get("baseline", "0")[:1] not in "-0":
                text = raised(text)
            parts.append(f"[struck out: {text}]" if struck and text.strip() else text)
        lines.append("".join(parts).strip())
    return "\n".join(filter(None, lines))


def _points(series: Element, part: str) -> dict[int, str]:
    points: dict[int, str] = {}
    for point in series.iterfind(f"{{*}}{part}//{{*}}pt"):
        points.setdefault(int(point.get("idx", 0)), point.findtext("{*}v") or "")
    return points
