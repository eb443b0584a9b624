"""In a helper process: the work on Office files that tools ask for."""

from collections import Counter
from pathlib import Path
from typing import Any

from agent_core.documents.document import Document
from agent_core.office.wording import redline


def track_change(
    source: str, target: str, old: str, new: str, everywhere: bool, comment: str
) -> list[str]:
    """Write the edited file to `target`. Returns the lines of its card."""
    from agent_core.office import word

    made = word.track_change(Path(source), old, new, everywhere=everywhere, comment=comment)
    Path(target).write_bytes(made.content)
    lines = []
    for number, before, after in made.paragraphs:
        heading = "comment" if before == after else "tracked change"
        lines += [f"@@ {heading} in paragraph {number} @@", f" {redline(before, after)}"]
    return lines + [f"+Comment: {comment}"] * bool(comment)


def change_cell(source: str, target: str, cell: str, value: str) -> dict[str, list[str]]:
    """Write the edited, recalculated workbook to `target`."""
    from agent_core.office.calculation import changes_between, recalculate, some
    from agent_core.office.set_cell import set_cell
    from agent_core.office.workbook import StoredWorkbook

    old, new = Path(source), Path(target)
    set_cell(book := StoredWorkbook(old), cell, value)
    book.save(new)
    warnings = recalculate(new, old).notes()
    changes = changes_between(old, new)
    warnings += [f"New errors: {some(changes.errors)}."] * bool(changes.errors)
    return {
        "card": list(changes.lines()),
        "edited": list(map(str, changes.edited)),
        "moved": list(map(str, changes.moved)),
        "warnings": warnings,
    }


def describe_replacement(original: str, edited: str) -> list[str]:
    """The lines of a card: a workbook's cells, or the paragraphs of a document or a deck."""
    from agent_core.office.calculation import changes_between

    old, new = Path(original), Path(edited)
    if old.suffix.lower() in (".xlsx", ".xlsm"):
        return list(changes_between(old, new).lines())
    from agent_core.office.drafts import clauses, differences

    lines = []
    for one in differences(*(clauses(enumerate(_blocks(path))) for path in (old, new))):
        before, after = (clause.text if clause else "" for clause in (one.old, one.new))
        place = (one.new or one.old).place.replace("=", " ")  # type: ignore[union-attr]
        lines += [f"@@ {one.kind}: {place} @@", f" {redline(before, after)}"]
    return lines or ["The text is the same. Formats, pictures and the like may differ."]


def compare(old: str, new: str) -> dict[str, Any]:
    """Of two stored documents: each difference, with its block and its words in each."""
    from agent_core.office.drafts import clauses, differences

    drafts = (clauses(Document(Path(store), "", "").whole_blocks()) for store in (old, new))
    differing = differences(*drafts)
    found = [
        {"kind": one.kind, "text": text, "sides": sides}
        for one in differing
        for text, sides in one.described()
    ]
    counts = Counter(one.kind for one in differing)
    said = ", ".join(f"{count:,} {kind}" for kind, count in counts.items()) or "none differs"
    return {"summary": f"Paragraphs: {said}.", "differences": found}


def reconcile(stores: list[str], names: list[str]) -> dict[str, Any]:
    """As `compare`, for the rows of two tables."""
    from agent_core.office import reconciling

    documents = (Document(Path(s), name, "") for s, name in zip(stores, names, strict=True))
    result, found = reconciling.reconcile(*documents), []
    for rows in result.open_items:
        kind = "the amounts differ" if all(rows) else f"only in {names[rows[0] is None]}"
        sides = [
            row and (row.block, row.place, " | ".join(cell.text for cell in row.cells))
            for row in rows
        ]
        # A PDF's place is a whole page, so it alone would not say which row is meant.
        rows_meant = " and ".join(f"[{side[1]}] {side[2]}" for side in sides if side)
        found.append({"kind": kind, "text": f"{kind}: {rows_meant}", "sides": sides})
    return {"summary": result.summary, "differences": found}


def write_report(
    target: str,
    title: str,
    markdown: str,
    notes: dict[str, tuple[str, bool]],
    plots: list[str],
    appended: list[str],
) -> None:
    from agent_core.office import reports

    pictures = [*map(Path, plots)], [*map(Path, appended)]
    reports.write_report(Path(target), title, markdown, notes, *pictures)


def draw_page(path: str, number: int, target: str, scratch: str) -> tuple[str, int]:
    from agent_core.office import rendering

    picture, pages = rendering.draw_page(Path(path), number, Path(target), Path(scratch))
    return str(picture), pages


def _blocks(path: Path) -> list[Any]:
    from agent_core.documents.helper import opened
    from agent_core.documents.readers.choice import read, unlocked
    from agent_core.documents.source import Options

    with opened(path, "", path.parent, Options()) as (source, work):
        return list(read(unlocked(source, work)))
