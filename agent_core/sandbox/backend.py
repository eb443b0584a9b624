"""What every way of confining Python has in common, and the way that confines nothing."""

from agent_core.sandbox.cell import Cell
from agent_core.sandbox.environment import environment
from agent_core.workers.process import Popen, spawn


class Backend:
    name: str
    isolates = True
    """What it sets out to do. It is believed only after the self-test."""

    def launch(self, cell: Cell, command: list[str]) -> Popen:
        """Start the helper `command`, confined to `cell`."""
        raise NotImplementedError

    def end(self, cell: Cell) -> None:
        """End whatever would outlive the launched process and its tree."""


class PlainProcess(Backend):
    """Limits and a clean environment, but the code can reach all that the user can."""

    name = "process"
    isolates = False

    def launch(self, cell: Cell, command: list[str]) -> Popen:
        return spawn([*command, cell.policy()], environment(), cwd=cell.writable)
