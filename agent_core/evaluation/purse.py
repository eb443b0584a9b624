"""One money cap over tasks that run side by side."""

import asyncio

from agent_core.evaluation.solving import Contestant


class Purse:
    """Money is set aside for each task under way: as much as its contestant's dearest so far."""

    def __init__(self, cap: float | None) -> None:
        self._left = cap
        self._dearest: dict[tuple[str, str], float] = {}
        self._under_way: list[tuple[str, str]] = []
        self._closed_one = asyncio.Event()
        self.notice = f"The money cap of ${cap or 0:g} was reached. Run again to go on."

    async def open(self, contestant: Contestant) -> float | None:
        """What the task may spend, once those under way leave enough or have ended."""
        who = (contestant.model, contestant.agent)
        while self._left is not None and self._under_way and not self._has_room_for(who):
            self._closed_one.clear()
            await self._closed_one.wait()
        free = None if self._left is None else self._left - self._set_aside()
        self._under_way.append(who)
        return free

    def close(self, contestant: Contestant, cost: float | None, *, ran: bool) -> None:
        self._under_way.remove(who := (contestant.model, contestant.agent))
        if ran and self._left is not None:
            self._left -= cost or 0
            self._dearest[who] = max(self._dearest.get(who, 0), cost or 0)
        self._closed_one.set()

    def _has_room_for(self, who: tuple[str, str]) -> bool:
        """A contestant's first task runs alone, since nothing says what it will cost."""
        known = all(one in self._dearest for one in (who, *self._under_way))
        return known and self._set_aside() + self._dearest[who] < (self._left or 0)

    def _set_aside(self) -> float:
        return sum(self._dearest.get(who, 0) for who in self._under_way)
