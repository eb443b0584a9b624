"""Giving the user the files that Python made."""

from contextlib import suppress
from pathlib import Path

from agent_core.events import FileProduced
from agent_core.safety.scratch import safe_name, unused_path
from agent_core.sandbox.delivery import Delivered
from agent_core.tools.context import AgentContext

EARLIER = "earlier"
PICTURES = (".png", ".jpg", ".jpeg")


async def hand_over(context: AgentContext, files: list[Delivered]) -> list[str]:
    """Each gets a card. Returns what the model is told."""
    before = {Path(event.path) for event in context.log.of_type(FileProduced)}
    names, notes = [], []
    for file in files:
        path = _under_its_name(file, before)
        before.discard(path)
        name = context.offer_file(path, file.warnings, file.original)
        names.append(name)
        notes += [f"{name}: {warning}" for warning in file.warnings]
        if any(warning.startswith("Lost from") for warning in file.warnings):
            notes.append("Unless that was asked for, redo it with open_workbook, which keeps them.")
        if file.original:
            notes.append(
                "The original is unchanged. If the user wants it changed, call replace_file with "
                f'its `path`, and `source` "{name}".'
            )
    return [f"Given to the user: {', '.join(names)}", *dict.fromkeys(notes)] if names else []


def _under_its_name(file: Delivered, produced: set[Path]) -> Path:
    """A second save takes the name, and the first is kept aside. A picture stays in its turn."""
    wanted = file.path.parent / safe_name(file.name)
    if wanted != file.path and wanted in produced and wanted.suffix.lower() not in PICTURES:
        with suppress(OSError):  # it is open in a program that locks it
            (aside := wanted.with_name(EARLIER)).mkdir(exist_ok=True)
            wanted.rename(unused_path(aside, wanted.name))
            return file.path.rename(wanted)
    return file.path
