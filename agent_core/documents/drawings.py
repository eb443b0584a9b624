"""Charts and shapes, which Word, Excel and PowerPoint files all store in the same way."""

from collections import defaultdict
from collections.abc import Iterator

from agent_core.documents.package import Element, attribute, tag
from agent_core.documents.readers.prose import raised
from agent_core.documents.readers.symbol_fonts import as_drawn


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
    for body in drawing.iter("{*}txBody"):
        if text := body_text(body):
            yield text


def diagram_text(data: Element) -> str:
    """SmartArt as an outline, each box indented under the one that it belongs to."""
    points = {point.get("modelId"): body_text(point) for point in data.iter("{*}pt")}
    links = [link for link in data.iter("{*}cxn") if link.get("type", "parOf") == "parOf"]
    under = defaultdict(list)
    for link in sorted(links, key=lambda link: int(link.get("srcOrd", 0))):
        under[link.get("srcId")].append(link.get("destId"))
    children = {link.get("destId") for link in links}
    # Children come last as well, in case they only lead round to each other.
    waiting = [(key, 0) for key in sorted(points, key=children.__contains__)][::-1]
    lines = []
    while waiting:
        key, depth = waiting.pop()
        if key in points:
            if text := " ".join(points.pop(key).split()):
                lines.append(f"{'  ' * depth}- {text}")
            waiting += [(child, depth + bool(text)) for child in reversed(under[key])]
    return "[diagram:\n" + "\n".join(lines) + "]"


def body_text(body: Element) -> str:
    lines = []
    for paragraph in body.iter("{*}p"):
        parts = []
        for part in paragraph.iter("{*}t", "{*}br"):
            look = part.getparent().find("{*}rPr")
            struck = look is not None and look.get("strike", "noStrike") != "noStrike"
            text = "\n" if tag(part) == "br" else part.text or ""
            if look is not None:
                text = as_drawn(text, attribute(look.find("{*}latin"), "typeface"))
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
