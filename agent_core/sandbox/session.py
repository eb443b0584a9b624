"""One confined Python, and the calls made to it."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from agent_core.errors import DeskhandError, explain
from agent_core.sandbox.backend import Backend
from agent_core.sandbox.cell import MEGABYTE, Cell, remove_folder
from agent_core.sandbox.delivery import Delivered, Delivery
from agent_core.sandbox.inputs import InputCopies, Inputs
from agent_core.sandbox.output import both_ends
from agent_core.sandbox.watchdog import Watchdog
from agent_core.workers.threads import in_thread
from agent_core.workers.worker import OnProgress, Worker, request_listener

LONGEST_MESSAGE = 4 * MEGABYTE
MOST_NOTES, LONGEST_NOTE = 8, 600


@dataclass
class Outcome:
    printed: str = ""
    """What the code printed, its last value, and any traceback."""
    error: str | None = None
    """The name of the exception that the code raised."""
    stopped: str | None = None
    """Why Python itself was ended, and its variables with it: "ran for more than 60 s"."""
    delivered: list[Delivered] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    opened: dict[Path, str] = field(default_factory=dict)
    """The inputs that the code opened, by their own paths, with the cause if a reader failed."""

    @property
    def files(self) -> list[Path]:
        return [one.path for one in self.delivered]


class Session:
    """It is never restarted: once it has ended, its owner makes another."""

    def __init__(self, module: str, backend: Backend, cell: Cell) -> None:
        self.backend = backend
        self.cell = cell
        self.last_call: int | None = None
        """For the caller: the event that its variables are up to date with."""
        self.ended: str | None = None
        self._copies = InputCopies(cell.inputs)
        self._ending = threading.Lock()
        self._cleanup = threading.Thread(target=self._clean_up)
        launch = partial(backend.launch, cell)
        self._worker = Worker(module, launch=launch, longest_message=LONGEST_MESSAGE)
        try:
            self._watchdog = Watchdog(self._worker.start().pid, cell, self.end)
        except BaseException:
            remove_folder(cell.folder)
            raise

    @property
    def alive(self) -> bool:
        return self.ended is None and self._worker.running

    @property
    def busy(self) -> bool:
        return self._watchdog.idle_since is None

    @property
    def input_names(self) -> list[str]:
        return self._copies.names

    async def run(
        self, code: str, inputs: Inputs, seconds: float, place_for: Callable[[str], Path]
    ) -> Outcome:
        """`place_for` gives a new path for each file that the code hands over, by its name."""
        delivery, outcome = Delivery(place_for), Outcome()
        try:
            with self._watchdog.busy():
                outcome.notes = await in_thread(self._copies.update, inputs)
                arguments = {"code": code, "names": self.input_names, "seconds": seconds}
                arguments["corrections"] = inputs.corrections
                reply = await self.call("run", seconds, delivery.take, **arguments)
            outcome.guesses = [_text(one)[:LONGEST_NOTE] for one in reply["guesses"][:MOST_NOTES]]
            outcome.printed = _text(reply["printed"])
            outcome.error = _text(reply["error"] or "")[:80] or None
            outcome.notes += [_text(note)[:LONGEST_NOTE] for note in reply["notes"][:MOST_NOTES]]
            outcome.opened = {
                source: _text(failure or "")[:LONGEST_NOTE]
                for name, failure in reply["opened"].items()
                if (source := self._copies.source_of(name))
            }
        except (
            AttributeError,
            DeskhandError,
            LookupError,
            OSError,
            TypeError,
            ValueError,
        ) as error:
            self.end(_reason_for(error))
            outcome.printed, outcome.stopped = _text(delivery.printed), self.ended
        finally:
            delivery.close()
        outcome.delivered = delivery.files
        return outcome

    async def exchange(
        self,
        function: str,
        inputs: Inputs,
        seconds: float,
        place_for: Callable[[str], Path],
        /,
        **given: Any,
    ) -> tuple[Any, list[Path]]:
        """Call one of our own functions on `inputs`. Returns its reply and the files it sent."""
        with self._watchdog.busy(), closing(Delivery(place_for)) as delivery:
            if left_out := await in_thread(self._copies.update, inputs):
                raise DeskhandError(left_out[0])
            reply = await self.call(function, seconds, delivery.take, seconds=seconds, **given)
        return reply, [one.path for one in delivery.files]

    async def call(
        self, function: str, limit: float, on_progress: OnProgress | None = None, /, **given: Any
    ) -> Any:
        """A timeout or a Stop ends the session."""

        async def work() -> Any:
            if self.ended:  # the worker would start afresh, with nobody watching it
                raise DeskhandError(self.ended)
            request_listener.set(None)  # the code must not be able to write to the log
            return await self._worker.call(function, on_progress, **given)

        # A task apart, so that the tree is listed and killed while it still hangs together.
        call = asyncio.create_task(work())
        try:
            with self._watchdog.busy():
                await asyncio.wait([call], timeout=limit)
            if call.done():
                return call.result()
            self.end(reason := f"ran for more than {limit:g} s")
            raise DeskhandError(f"it {reason}")
        finally:
            if not call.done():
                self.end("was stopped")
                call.cancel()

    def end(self, reason: str = "was closed") -> None:
        """Kill the whole tree now, and remove its files in the background. For any thread."""
        with self._ending:
            if self.ended is None:
                self.ended = reason
                self._watchdog.kill_all(leader_alive=self._worker.running)
                self._worker.close()
                self._cleanup.start()

    def wait_until_gone(self) -> None:
        self.end()
        self._cleanup.join()

    def _clean_up(self) -> None:
        self.backend.end(self.cell)
        remove_folder(self.cell.folder)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("not text")
    return both_ends(value).encode(errors="replace").decode()


def _reason_for(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"could not exchange its files ({explain(error)})"
    if isinstance(error, DeskhandError) and isinstance(error.details.get("exit_code"), int):
        return f"crashed or quit (exit code {error.details['exit_code']})"
    return "sent a reply that could not be used"
