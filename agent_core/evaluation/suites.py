"""Where tasks come from: a file, `desk`, `gaia`, or the user's own saved tests."""

import asyncio
import json
import os
import shutil
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agent_core.config.atomic import replacing
from agent_core.config.keys import KeyStore
from agent_core.config.profile import Profile
from agent_core.errors import DeskhandError
from agent_core.evaluation import tasks
from agent_core.evaluation.tasks import Problem
from agent_core.safety.path_rules import PathRules, real_path
from agent_core.safety.walk import Walk
from agent_core.storage.chats import new_id
from agent_core.workers.threads import checkpoint
from agent_core.workers.worker import OnProgress, Worker

DESK, GAIA, MINE = "desk", "gaia", "mine"
TASKS = "tasks.jsonl"
COPY_SECONDS = 60.0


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
    async def in_helper(function: str, **arguments: Any) -> Any:
        with closing(Worker("agent_core.evaluation.helper")) as worker:
            return await worker.call(function, on_progress, **arguments)

    notices, wanted = [], None
    if selection.suite == DESK:
        source = profile.suites / f"desk-{selection.seed}" / TASKS
        if not source.exists() and (
            mute := await in_helper("draw_desk", target=str(source), seed=selection.seed)
        ):
            notices.append(f"Left out, since espeak-ng is not here to speak: {', '.join(mute)}.")
    elif selection.suite == GAIA:
        path, wanted = await in_helper(
            "fetch_gaia",
            folder=str(profile.suites / GAIA),
            split=selection.split,
            levels=selection.levels,
            limit=selection.limit,
            token=await asyncio.to_thread(_hub_token, keys),
        )
        source = Path(path)
    elif selection.suite == MINE:
        if not (source := own_tests(profile)).exists():
            raise DeskhandError('You have no tests yet. Use "Save as test" on an answer.', "usage")
    else:
        source = Path(os.path.abspath(os.path.expanduser(selection.suite)))
    problems = await asyncio.to_thread(tasks.load_problems, source, wanted)
    chosen = [one for one in problems if not selection.levels or one.level in selection.levels]
    if not chosen:
        raise DeskhandError(f"No task has the level {' or '.join(selection.levels)}.", "usage")
    return Suite(source, chosen[: selection.limit], notices)


def own_tests(profile: Profile) -> Path:
    return profile.suites / MINE / TASKS


def save_test(profile: Profile, question: str, answer: str, files: Sequence[Path]) -> None:
    """The files are copied, so that the test stays as it is when they change."""
    if not (question.strip() and answer.strip()):
        raise DeskhandError("A test needs a question and its right answer. Fill in both.")
    source, task_id = own_tests(profile), new_id()
    folder = source.parent / task_id
    try:
        copies = [_copy(file, folder / str(n), profile) for n, file in enumerate(files, 1)]
        names = [copy.relative_to(source.parent).as_posix() for copy in copies]
        row = {
            tasks.ID: task_id,
            tasks.QUESTION: question,
            tasks.ANSWER: answer,
            tasks.FILES: names,
        }
        earlier = source.read_bytes().rstrip() + b"\n" if source.exists() else b""
        with replacing(source) as draft:
            draft.write_bytes(earlier + json.dumps(row).encode() + b"\n")
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _copy(file: Path, folder: Path, profile: Profile) -> Path:
    """What is closed to a chat stays out of the copy."""
    root, target = real_path(file), folder / file.name
    if not root.exists():
        raise DeskhandError(f"{file} is no longer there, so the test was not saved.")
    rules = PathRules.build([], profile, [profile.pasted]).also_reading(root)
    walk = Walk([root], rules, COPY_SECONDS)
    (target if root.is_dir() else folder).mkdir(parents=True)
    for path in filter(Path.is_file, walk):
        checkpoint()
        (copy := target / path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    if walk.timed_out or not target.exists():
        raise DeskhandError(f"{file.name} is closed or too large to keep with a test.")
    return target


def _hub_token(keys: KeyStore) -> str | None:
    """Ours, or else the one that `hf auth login` left."""
    home = Path(os.environ.get("HF_HOME") or Path.home() / ".cache" / "huggingface")
    if not (token := keys.get("huggingface")):
        with suppress(OSError):
            keys.conceal(token := (home / "token").read_text(encoding="utf-8").strip())
    return token
