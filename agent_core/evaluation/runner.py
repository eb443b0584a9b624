"""Running any solver over problems: side by side, within limits, and resuming where it stopped."""

import asyncio
import hashlib
import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from agent_core.config.settings import ProviderLimits
from agent_core.errors import DeskhandError, code_of, explain
from agent_core.evaluation.results import Key, Results, Row, locked
from agent_core.evaluation.scoring import Scorer, gaia_match, judge
from agent_core.evaluation.solving import Contestant, Question, Solution, Solve
from agent_core.evaluation.tasks import Problem, load_problems, problems_from
from agent_core.models.budget import Budget

# These say nothing of a task, so it is left to do, with the others that would fare the same.
STOPS_THE_PROVIDER = ("no_quota", "bad_key", "no_key", "rate_limited", "unreachable")
STOPS_THE_MODEL = ("no_model", "download_refused", "download_failed", "over_budget", "daily_cap")


@dataclass(frozen=True)
class Rules:
    scorer: Scorer = gaia_match
    max_cost: float | None = None
    """For all that this run starts."""
    seconds: float | None = None
    """For each task."""
    parallel: int | None = None
    providers: ProviderLimits = field(default_factory=ProviderLimits)
    redo_changed: bool = False
    redo_errors: bool = False


class Trial(NamedTuple):
    problem: Problem
    contestant: Contestant
    setup: dict[str, str]

    @property
    def key(self) -> Key:
        return self.problem.task_id, self.contestant.model, self.contestant.agent


async def run_experiment(
    problems: Iterable[Mapping[str, Any]] | str | os.PathLike[str],
    models: Iterable[str],
    solve_fn: Solve,
    *,
    out: str | os.PathLike[str] | None = None,
    max_cost: float | None = None,
    seconds: float | None = None,
    parallel: int | None = None,
) -> dict[str, list[dict[str, Any]]]:
    """Await `solve_fn(model, question)` for each problem and model, and give each model's rows.

    `problems` is a task file, or rows with GAIA's columns. With `out`, the rows are saved there
    as they finish, and a second call resumes.
    """
    if isinstance(problems, str | os.PathLike):
        tasks = load_problems(Path(problems))
    else:
        tasks = problems_from(((f"row {n}", row) for n, row in enumerate(problems, 1)), Path())
    contestants = [Contestant(model, solve_fn) for model in dict.fromkeys(models)]
    folder = None if out is None else Path(out)
    with locked(folder) if folder else nullcontext():
        rules = Rules(max_cost=max_cost, seconds=seconds, parallel=parallel)
        experiment = Experiment(tasks, contestants, Results(folder), rules)
        await experiment.run()
    return {
        one.model: [row.model_dump() for row in experiment.rows if row.model == one.model]
        for one in contestants
    }


class Experiment:
    def __init__(
        self,
        problems: Sequence[Problem],
        contestants: Sequence[Contestant],
        results: Results,
        rules: Rules,
    ) -> None:
        self._problems = problems
        self._contestants = contestants
        self._results = results
        self._rules = rules
        self._budget = Budget(rules.max_cost)
        self._cap_notice = (
            f"The money cap of ${rules.max_cost or 0:g} was reached. Run again to go on."
        )
        self.trials: list[Trial] = []
        self.stops: dict[str, str] = {}
        """Why each provider or model was given no more tasks."""

    @property
    def rows(self) -> list[Row]:
        return [row for trial in self.trials if (row := self._results.rows.get(trial.key))]

    async def run(self, on_change: Callable[[], object] = lambda: None) -> None:
        self.trials = await asyncio.to_thread(self._plan)
        self._resume_earlier_rows()
        on_change()
        queues: dict[str, deque[Trial]] = {}
        for trial in self.trials:
            if trial.key not in self._results.rows:
                queues.setdefault(trial.contestant.provider, deque()).append(trial)
        try:
            async with asyncio.TaskGroup() as workers:
                for provider, queue in queues.items():
                    for _ in range(min(self._concurrency(provider), len(queue))):
                        workers.create_task(self._work(queue, on_change))
        except ExceptionGroup as errors:  # the results can't be written
            raise errors.exceptions[0] from None

    def _plan(self) -> list[Trial]:
        limit = {"time limit": f"{self._rules.seconds:g} s"} if self._rules.seconds else {}
        setups = [(problem, _fingerprint(problem) | limit) for problem in self._problems]
        return [
            Trial(problem, contestant, {**setup, **contestant.setup})
            for problem, setup in setups
            for contestant in self._contestants
            if contestant.is_local or not problem.local_only
        ]

    def _resume_earlier_rows(self) -> None:
        """They are scored afresh, since a true answer or the scorer may have been corrected."""
        earlier = [(t, row) for t in self.trials if (row := self._results.rows.get(t.key))]
        changed = [(trial, row) for trial, row in earlier if row.setup != trial.setup]
        if changed and not self._rules.redo_changed:
            differing = {
                name for t, row in changed for name, _ in t.setup.items() ^ row.setup.items()
            }
            raise DeskhandError(
                f"The settings have changed since {len(changed):,} of these results were made: "
                f"{', '.join(sorted(differing))}. Choose another folder for the results, or add "
                "--redo to run those tasks again.",
                "changed",
            )
        again = {row.key: row for _, row in changed}
        again |= {row.key: row for _, row in earlier if row.error and self._rules.redo_errors}
        rescored = [self._scored(trial, row.model_dump()) for trial, row in earlier]
        self._results.rewrite(rescored, list(again.values()))

    def _concurrency(self, provider: str) -> int:
        limits = self._rules.providers
        if provider == "local":  # tasks that share the processor would spoil each other's time
            return 1
        most = limits.concurrency.get(provider, limits.default_concurrency)
        return min(most, self._rules.parallel or most)

    async def _work(self, queue: deque[Trial], on_change: Callable[[], object]) -> None:
        while queue:
            trial = queue.popleft()
            found = await self._attempt_within_budget(trial)
            if "prediction" in found:
                self._results.add(self._scored(trial, found))
                on_change()

    async def _attempt_within_budget(self, trial: Trial) -> dict[str, Any]:
        """A contestant's first task runs alone, since nothing says what it will cost."""
        who = trial.contestant
        try:
            async with self._budget.reserve((who.model, who.agent), 0, math.inf) as reservation:
                if reservation.free is not None and reservation.free <= 0:
                    self.stops[who.model] = self._cap_notice
                if self.stops.keys() & {who.provider, who.model}:
                    return {}
                found = await self._attempt(trial, reservation.free)
                reservation.cost = found["cost_usd"] or 0
                return found
        except DeskhandError as error:
            if error.code != "over_budget":
                raise
            self.stops[who.model] = self._cap_notice
            return {}

    async def _attempt(self, trial: Trial, allowance: float | None) -> dict[str, Any]:
        """Fields of the row. They have no `prediction` if the task is left to do."""
        problem, contestant, _ = trial
        question = Question(problem.question)
        question.task_id, question.max_cost = problem.task_id, allowance
        question.files, question.home = problem.files, problem.home
        question.local_only = problem.local_only
        found: dict[str, Any] = {"prediction": None, "is_solvable": None, "cost_usd": None}
        started, limit = time.monotonic(), asyncio.timeout(self._rules.seconds)
        try:
            async with limit:
                solution = Solution.of(await contestant.solve(contestant.model, question))
            found = solution.model_dump(exclude={"final_answer"})
            found["prediction"] = solution.final_answer or ""
        except Exception as error:
            if code_of(error) == "storage":
                raise
            late = f"The time limit of {self._rules.seconds or 0:g} s was reached."
            found["error"] = late if limit.expired() else explain(error)
            if (code := code_of(error)) in (*STOPS_THE_PROVIDER, *STOPS_THE_MODEL):
                stopped = contestant.model if code in STOPS_THE_MODEL else contestant.provider
                capped = code == "over_budget" and allowance is not None
                self.stops[stopped] = self._cap_notice if capped else found["error"]
                del found["prediction"]
        seconds = round(time.monotonic() - started, 2)
        return {**found, "seconds": seconds, **contestant.row_details(problem.task_id)}

    def _scored(self, trial: Trial, found: dict[str, Any]) -> Row:
        problem, contestant, setup = trial
        correct, failure = judge(
            found["prediction"], found["is_solvable"], problem.answer, self._rules.scorer
        )
        known = {"task_id": problem.task_id, "model": contestant.model, "agent": contestant.agent}
        about = {"question": problem.question, "level": problem.level, "answer": problem.answer}
        verdict = {"correct": correct, "failure": failure}
        return Row.model_validate({"setup": setup, **found, **known, **about, **verdict})


def _fingerprint(problem: Problem) -> dict[str, str]:
    contents = hashlib.sha256()
    for root in (*problem.files, *filter(None, [problem.home])):
        for path in sorted(filter(Path.is_file, [root, *root.rglob("*")])):
            with path.open("rb") as file:
                contents.update(os.fsencode(path.relative_to(root.parent).as_posix()))
                contents.update(hashlib.file_digest(file, "sha256").digest())
    return {"question": digest(problem.question), "attachments": contents.hexdigest()[:12]}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
