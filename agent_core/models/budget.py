"""Money caps that hold for calls side by side: money is set aside before each is made."""

import asyncio
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from contextlib import asynccontextmanager

from agent_core.errors import DeskhandError


class Budget:
    """A budget `within` another spends from both, as a child run does from its parent's."""

    def __init__(self, cap: float | None = None, within: "Budget | None" = None) -> None:
        self.cap = cap
        self._within = within
        self._spent = 0.0
        self._held: list[float] = []
        self._released = asyncio.Event()
        self._dearest: dict[Hashable, float] = {}
        self._childrens_dearest: dict[Hashable, float] = {}

    def child(self, cap: float | None) -> "Budget":
        """Children do like work, so they share what is known of each kind of call."""
        child = Budget(cap, self)
        child._dearest = self._childrens_dearest
        return child

    @property
    def spent(self) -> float:
        return self._spent

    @property
    def dearest_call(self) -> float:
        return max(self._dearest.values(), default=0)

    @property
    def is_capped(self) -> bool:
        return any(budget.cap is not None for budget in self._chain())

    @asynccontextmanager
    async def reserve(
        self, kind: Hashable, least: float, most: float
    ) -> AsyncIterator["Reservation"]:
        """Wait until the calls under way leave room. Raise if there is none even without them.

        The first call of a `kind` holds `most`. Later ones hold what the dearest so far has cost.
        """
        while True:
            likely = max(least, self._dearest.get(kind, 0))
            amount = likely if kind in self._dearest else most
            crowded = [one for one in self._chain() if one._must_wait(likely, amount)]
            if not crowded:
                break
            await crowded[0]._released.wait()
        free = None if self.cap is None else self.cap - self.spent - sum(self._held)
        reservation = Reservation(free)
        for budget in self._chain():
            budget._held.append(amount)
        try:
            yield reservation
        finally:
            if reservation.cost is not None:
                self._dearest[kind] = max(self._dearest.get(kind, 0), reservation.cost)
            for budget in self._chain():
                budget._release(amount, reservation.cost or 0)

    def _chain(self) -> Iterator["Budget"]:
        yield self
        if self._within:
            yield from self._within._chain()

    def _must_wait(self, likely: float, amount: float) -> bool:
        if self.cap is None:
            return False
        if (spent := self.spent) + likely > self.cap:
            raise self._refusal()
        return bool(self._held) and spent + sum(self._held) + amount > self.cap

    def _release(self, amount: float, cost: float) -> None:
        self._held.remove(amount)
        self._spent += cost
        self._released.set()
        self._released = asyncio.Event()

    def _refusal(self) -> DeskhandError:
        return DeskhandError(
            f"The next model call would pass the money cap of ${self.cap:g} (${self.spent:.4f} is "
            "spent). Raise the cap and continue this chat.",
            "over_budget",
        )


class DailyBudget(Budget):
    """Of all the runs of a process. Other processes count with what they have stored."""

    def __init__(self, spent_today: Callable[[], float]) -> None:
        super().__init__()
        self._spent_today = spent_today

    @property
    def spent(self) -> float:
        return self._spent_today()

    def _refusal(self) -> DeskhandError:
        return DeskhandError(
            f"The next model call would pass the daily cap of ${self.cap:g} (${self.spent:.4f} is "
            "spent today). Raise the cap, use a local model, or continue tomorrow.",
            "daily_cap",
        )


class Reservation:
    def __init__(self, free: float | None) -> None:
        self.free = free
        """What the cap left when it was made."""
        self.cost: float | None = None
        """For its holder to set, once the call has been paid for."""
