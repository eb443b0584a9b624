"""Drawing one instance of the whole suite."""

import json
import random
from itertools import zip_longest
from pathlib import Path

from agent_core.config.atomic import replacing
from agent_core.evaluation.desk import level1, level2, level3
from agent_core.evaluation.desk.draw import Draw
from agent_core.evaluation.desk.files import NoVoiceError
from agent_core.workers.child import report


def draw_suite(target: Path, seed: int) -> list[str]:
    """Write the task file, and the files beside it. Returns the tasks that could not be made.

    The levels take turns, so that the first few tasks are a fair sample.
    """
    levels = (level1.TASKS, level2.TASKS, level3.TASKS)
    turns = [(n, make) for row in zip_longest(*levels) for n, make in enumerate(row, 1) if make]
    folder, rows, left_out = target.parent, [], []
    for done, (level, make) in enumerate(turns):
        report(label="Making the tasks", fraction=done / len(turns))
        name = make.__name__.replace("_", "-")
        # Seeded by name, so that a task added later changes no other.
        draw = Draw(random.Random(f"{seed} {name}"), folder / f"{done + 1:02}")
        try:
            task = make(draw)
        except NoVoiceError:
            left_out.append(name)
            continue
        rows.append(
            {
                "task_id": name,
                "Question": task.question,
                "Level": level,
                "Final answer": str(task.answer),
                "file_name": [path.relative_to(folder).as_posix() for path in task.files],
                "home": task.home.relative_to(folder).as_posix() if task.home else "",
            }
        )
    with replacing(target) as draft:
        draft.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return left_out
