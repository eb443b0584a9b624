"""Where tasks come from: a file, `desk`, `gaia`, or the user's own saved tests."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agent_core.config.keys import KeyStore
from agent_core.config.profile import Profile
from agent_core.errors import DeskhandError
from agent_core.evaluation import tasks
from agent_core.evaluation.own_tests import OwnTests
from agent_core.evaluation.tasks import Problem
from agent_core.workers.worker import OnProgress, call_once

DESK, GAIA, MINE = "desk", "gaia", "mine"
TASKS = "tasks.jsonl"
HELPER = "agent_core.evaluation.helper"


@dataclass(frozen=True)
class Selection:
    suite: str
    """`desk`, `gaia`, `mine`, or the path of a task file."""
    levels: tuple[str, ...] = ()
    limit: int | None = None
    seed: int = 0
    split: str = "validation"


@dataclass(frozen=True)
class Suite:
    source: Path
    problems: list[Problem]
    notices: list[str] = field(default_factory=list)


async def open_suite(
    selection: Selection, profile: Profile, keys: KeyStore, on_progress: OnProgress
) -> Suite:
    notices, wanted = [], None
    if selection.suite == DESK:
        source = profile.suites / f"desk-{selection.seed}" / TASKS
        if not source.exists():
            drawn = {"target": str(source), "seed": selection.seed}
            if left_out := ", ".join(await call_once(HELPER, "draw_desk", on_progress, **drawn)):
                notices.append(f"Left out, since espeak-ng is not here to speak: {left_out}.")
    elif selection.suite == GAIA:
        path, wanted = await call_once(
            HELPER,
            "fetch_gaia",
            on_progress,
            folder=str(profile.suites / GAIA),
            split=selection.split,
            levels=selection.levels,
            limit=selection.limit,
            token=await asyncio.to_thread(_hub_token, keys),
        )
        source = Path(path)
    elif selection.suite == MINE:
        source = (own := OwnTests(profile)).path
        if not own.questions():
            raise DeskhandError('You have no tests yet. Use "Save as test" on an answer.', "usage")
    else:
        source = Path(os.path.abspath(os.path.expanduser(selection.suite)))
    problems = await asyncio.to_thread(tasks.load_problems, source, wanted)
    chosen = [one for one in problems if not selection.levels or one.level in selection.levels]
    if not chosen:
        raise DeskhandError(f"No task has the level {' or '.join(selection.levels)}.", "usage")
    chosen = chosen[: selection.limit]
    if selection.suite != GAIA and (warning := tasks.ambiguous_answers(chosen)):
        notices.append(warning)
    return Suite(source, chosen, notices)


def _hub_token(keys: KeyStore) -> str | None:
    """Ours, or else the one that `hf auth login` left."""
    home = Path(os.environ.get("HF_HOME") or Path.home() / ".cache" / "huggingface")
    if not (token := keys.get("huggingface")):
        with suppress(OSError):
            keys.conceal(token := (home / "token").read_text(encoding="utf-8").strip())
    return token
