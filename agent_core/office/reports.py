"""Writing Markdown as a Word file, a PDF or a deck."""

from importlib import import_module
from pathlib import Path

from agent_core.config.atomic import replacing
from agent_core.office.outline import Plot, outline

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
    with replacing(target) as draft:
        import_module(f"agent_core.office.{WRITERS[target.suffix.lower()]}").write(report, draft)
