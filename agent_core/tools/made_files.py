"""Giving the user the files that a run makes."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from agent_core.events import Event, FileProduced
from agent_core.safety.scratch import safe_name, unused_path
from agent_core.sandbox.delivery import Delivered
from agent_core.tools.checking import check_made_file
from agent_core.tools.context import AgentContext

EARLIER = "earlier"
PICTURES = (".png", ".jpg", ".jpeg")


async def hand_over(context: AgentContext, files: list[Delivered]) -> list[str]:
    """Each gets a card. Returns what the model is told."""
    paths: list[Path] = []
    notes = []
    for file in files:
        paths.append(path := under_its_name(context, file.path, file.name, paths))
        name = context.offer_file(path, file.warnings, file.original)
        notes += [f"{name}: {warning}" for warning in file.warnings]
        if any(warning.startswith("Lost from") for warning in file.warnings):
            notes.append("Unless that was asked for, redo it with open_workbook, which keeps them.")
        notes += filter(None, [await check_made_file(context, path)])
        if file.original:
            notes.append(
                "The original is unchanged. If the user wants it changed, call replace_file with "
                f'its `path`, and `source` "{name}".'
            )
    names = ", ".join(map(context.paths.name_of, paths))
    return [f"Given to the user: {names}", *dict.fromkeys(notes)] if paths else []


def under_its_name(
    context: AgentContext, path: Path, name: str, beside: Sequence[Path] = ()
) -> Path:
    """A second save takes the name, and the first is kept aside. A picture stays in its turn.

    `path` was numbered if `name` was taken. The files `beside` it were made by the same call.
    """
    wanted = path.parent / safe_name(name)
    ours = any(made.path == str(wanted) for made in context.log.of_type(FileProduced))
    if ours and wanted not in (path, *beside) and wanted.suffix.lower() not in PICTURES:
        with suppress(OSError):  # it is open in a program that locks it
            (aside := wanted.with_name(EARLIER)).mkdir(exist_ok=True)
            wanted.rename(unused_path(aside, wanted.name))
            return path.rename(wanted)
    return path


def plots_of(events: Iterable[Event]) -> list[str]:
    made = dict.fromkeys(event.path for event in events if isinstance(event, FileProduced))
    return [path for path in made if path.lower().endswith(PICTURES)]
