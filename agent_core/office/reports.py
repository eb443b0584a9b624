"""Writing Markdown as a Word file, a PDF or a deck."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from agent_core.config.atomic import replacing
from agent_core.office import charts
from agent_core.office.outline import Block, Grid, Plot, outline

WRITERS = {".docx": "docx_report", ".pdf": "pdf_report", ".pptx": "deck"}


def write_report(
    target: Path,
    title: str,
    markdown: str,
    notes: dict[str, tuple[str, bool]],
    plots: list[Path],
    appended: list[Path],
) -> None:
    """The text may show any of `plots`. If it shows none, those in `appended` follow it."""
    report = outline(title, markdown, notes, {p.name: p for p in plots if p.is_file()})
    if not any(isinstance(block, Plot) for block in report.blocks):
        report.blocks.extend(Plot(path, []) for path in appended if path.is_file())
    form = target.suffix.lower()
    with replacing(target) as draft, TemporaryDirectory() as pictures:
        if form != ".pptx":  # a deck's charts are native
            report = report._replace(blocks=list(_with_charts(report.blocks, Path(pictures))))
        import_module(f"agent_core.office.{WRITERS[form]}").write(report, draft)


def _with_charts(blocks: list[Block], folder: Path) -> Iterator[Block]:
    """A chart's table stays below it, since that has the footnotes."""
    for number, block in enumerate(blocks):
        if isinstance(block, Grid) and block.chart:
            yield charts.draw(block, folder / f"{number}.png")
        yield block
