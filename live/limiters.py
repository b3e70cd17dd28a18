"""The kinds of limit: on how fast something is used, on how much of it is held, and on unbroken work.

`auth/budgets.py` has the figures.
"""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import Hashable
from typing import NamedTuple

from live.batching import resolve
from live.errors import Refusal

_MOST_KEYS = 100_000
_ADMITTED_IN_A_TURN = 8


class Rate:
    """A token bucket for each key, held as the time at which it will be full again."""

    def __init__(self, what: str, per_second: float, at_once: float) -> None:
        self._message = (
            f"Too many {what}: the limit is {per_second:,.10g} a second, and {at_once:,.0f} at once"
        )
        self._per_second = per_second
        self.at_once = at_once
        self._burst = at_once / per_second + 1e-6
        self._full_at: dict[str, float] = {}
        """The least recently used come first."""
        self._tidy_at = 0

    def take(self, key: str, count: float = 1) -> None:
        now = time.monotonic()
        if len(self._full_at) >= self._tidy_at:
            self._tidy(now)
        before = self._full_at.pop(key, now)
        full_at = (before if before > now else now) + count / self._per_second
        if full_at - now > self._burst:
            self._full_at[key] = before
            raise Refusal("rate_limited", self._message)
        self._full_at[key] = full_at

    def _tidy(self, now: float) -> None:
        """Forgets the buckets that are full again, and the least recently used if there are too many."""
        kept = [bucket for bucket in self._full_at.items() if bucket[1] > now][-_MOST_KEYS // 2 :]
        self._full_at, self._tidy_at = dict(kept), min(2 * len(kept) + 500, _MOST_KEYS)


class Pacer:
    """Lets tasks that have a backlog work on it for about a millisecond in each turn of the event loop.

    Yielding is not enough when there are many of them, since all would run again in the next turn.
    """

    def __init__(self) -> None:
        self._open_until = 0.0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def wait(self) -> None:
        if time.perf_counter() > self._open_until:
            loop = asyncio.get_running_loop()
            if not self._waiting:
                loop.call_soon(self._admit)
            self._waiting.append(turn := loop.create_future())
            await turn

    def _admit(self) -> None:
        loop = asyncio.get_running_loop()
        loop.call_soon(self._open)
        for _ in range(min(len(self._waiting), _ADMITTED_IN_A_TURN)):
            resolve(self._waiting.popleft(), None)
        if self._waiting:
            loop.call_soon(self._admit)

    def _open(self) -> None:
        self._open_until = time.perf_counter() + 0.001


class Hold:
    """A part of a Capacity. Releasing it twice does no harm."""

    __slots__ = ("_amount", "_capacity", "_key")

    def __init__(self, capacity: "Capacity | None", key: Hashable, amount: int) -> None:
        self._capacity = capacity
        self._key = key
        self._amount = amount

    def release(self) -> None:
        capacity, self._capacity = self._capacity, None
        if capacity:
            capacity.give_back(self._key, self._amount)

    def __enter__(self) -> "Hold":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


NOTHING = Hold(None, "", 0)


class _Waiter(NamedTuple):
    amount: int
    granted: asyncio.Future[Hold]


class Capacity:
    """Bounds what each key holds, and what all hold together. Keys that wait are served in rotation.

    An amount above `each` counts as `each`, so the largest job is possible, but only alone.
    """

    def __init__(self, message: str, each: int, total: int, code: str = "unavailable") -> None:
        self._message = message
        self._code = code
        self._each = each
        self._free = total
        self._held: dict[Hashable, int] = {}
        self._lines: OrderedDict[Hashable, deque[_Waiter]] = OrderedDict()

    def take(self, key: Hashable, amount: int) -> Hold:
        """Refuses if there is no room now."""
        if hold := self._take_if_free(key, min(amount, self._each)):
            return hold
        raise Refusal(self._code, self._message)

    async def wait(
        self, key: Hashable, amount: int, patience: float | None, longest_line: int = 100_000
    ) -> Hold:
        """Refuses after `patience` seconds, or at once if `longest_line` others wait under this key."""
        amount = min(amount, self._each)
        if hold := self._take_if_free(key, amount):
            return hold
        line = self._lines.setdefault(key, deque())
        if len(line) >= longest_line:
            raise Refusal(self._code, self._message)
        waiter = _Waiter(amount, asyncio.get_running_loop().create_future())
        line.append(waiter)
        try:
            async with asyncio.timeout(patience):
                return await asyncio.shield(waiter.granted)
        except (TimeoutError, asyncio.CancelledError) as error:
            if waiter.granted.done():
                waiter.granted.result().release()
            else:
                line.remove(waiter)
                if not line:
                    del self._lines[key]
                self._serve_lines()
            if isinstance(error, TimeoutError):
                raise Refusal(self._code, self._message) from None
            raise

    def give_back(self, key: Hashable, amount: int) -> None:
        self._free += amount
        self._held[key] -= amount
        if not self._held[key]:
            del self._held[key]
        if self._lines:
            self._serve_lines()

    def _take_if_free(self, key: Hashable, amount: int) -> Hold | None:
        if amount <= self._free and key not in self._lines and self._allows(key, amount):
            return self._grant(key, amount)
        return None

    def _allows(self, key: Hashable, amount: int) -> bool:
        return self._held.get(key, 0) + amount <= self._each

    def _grant(self, key: Hashable, amount: int) -> Hold:
        self._free -= amount
        self._held[key] = self._held.get(key, 0) + amount
        return Hold(self, key, amount)

    def _serve_lines(self) -> None:
        while True:
            key = next((key for key, line in self._lines.items() if self._allows(key, line[0].amount)), None)
            if key is None or self._lines[key][0].amount > self._free:
                return
            line = self._lines.pop(key)
            waiter = line.popleft()
            waiter.granted.set_result(self._grant(key, waiter.amount))
            if line:
                self._lines[key] = line
