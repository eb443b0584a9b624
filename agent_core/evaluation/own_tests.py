"""The user's own suite: questions saved from their chats, each with a copy of its files."""

import json
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from agent_core.config.atomic import replacing
from agent_core.config.profile import Profile
from agent_core.errors import DeskhandError
from agent_core.evaluation.tasks import ANSWER, FILES, ID, LOCAL_ONLY, QUESTION, Fields, read_rows
from agent_core.safety.path_rules import PathRules, real_path
from agent_core.safety.walk import Walk
from agent_core.storage.chats import new_id
from agent_core.workers.threads import checkpoint

COPY_SECONDS = 60.0


class OwnTests:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.path = profile.suites / "mine" / "tasks.jsonl"

    def questions(self) -> dict[str, str]:
        """By task id."""
        return {str(row.get(ID)): str(row.get(QUESTION)) for row in self._rows()}

    def add(
        self, question: str, answer: str, files: Sequence[Path], local_only: bool = False
    ) -> None:
        if not (question.strip() and answer.strip()):
            raise DeskhandError("A test needs a question and its right answer. Fill in both.")
        folder = self.path.with_name(new_id())
        try:
            copies = [self._copy(file, folder / str(n)) for n, file in enumerate(files, 1)]
            names = [copy.relative_to(folder.parent).as_posix() for copy in copies]
            row = {ID: folder.name, QUESTION: question, ANSWER: answer, FILES: names}
            self._write([*self._rows(), {**row, LOCAL_ONLY: local_only}])
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise

    def remove(self, task_id: str) -> None:
        self._write(row for row in self._rows() if str(row.get(ID)) != task_id)
        for folder in filter(Path.is_dir, self.path.parent.iterdir()):
            if folder.name == task_id:
                shutil.rmtree(folder)

    def _rows(self) -> list[Fields]:
        return [row for _, row in read_rows(self.path)] if self.path.exists() else []

    def _write(self, rows: Iterable[Fields]) -> None:
        with replacing(self.path) as draft:
            draft.write_bytes("".join(json.dumps(row) + "\n" for row in rows).encode())

    def _copy(self, file: Path, folder: Path) -> Path:
        """What is closed to a chat stays out of the copy."""
        root, target = real_path(file), folder / file.name
        if not root.exists():
            raise DeskhandError(f"{file} is no longer there, so the test was not saved.")
        rules = PathRules.build([], self._profile, [self._profile.pasted]).also_reading(root)
        walk = Walk([root], rules, COPY_SECONDS)
        (target if root.is_dir() else folder).mkdir(parents=True)
        for path in filter(Path.is_file, walk):
            checkpoint()
            (copy := target / path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        if walk.timed_out or not target.exists():
            raise DeskhandError(f"{file.name} is closed or too large to keep with a test.")
        return target
