"""Runs a recorder's background work in short steps, so that no board's work holds up another's.

A duty is one kind of work, and finds the chores that are due. A chore is a coroutine that ends a step
with `turn.again()`. One whose last step was long waits for the few turns that all such chores share.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Mapping
from contextlib import asynccontextmanager
from typing import NamedTuple

from live.batching import wait_for_event

_LONG_STEP = 0.05
_LONG_AT_ONCE = 2
_AFTER_AN_ERROR = 0.5
"""Seconds before a chore that has failed can be begun again."""


class Turn:
    """A chore's right to work."""

    def __init__(self, quick: asyncio.Semaphore, long: asyncio.Semaphore) -> None:
        self._quick, self._long = quick, long
        self._held: asyncio.Semaphore | None = None
        self._began = self._took = 0.0

    @property
    def used(self) -> float:
        """Seconds since this step began."""
        return time.monotonic() - self._began

    async def again(self, after: float = 0) -> None:
        """Ends a step. The next begins once `after` seconds have passed and the others have had a turn."""
        async with self.aside():
            await asyncio.sleep(after)

    @asynccontextmanager
    async def aside(self) -> AsyncIterator[None]:
        """For work between two steps that mostly waits, or that has a limit of its own."""
        self.end()
        yield
        await self.begin()

    async def begin(self) -> None:
        line = self._long if self._took > _LONG_STEP else self._quick
        await line.acquire()
        self._held, self._began = line, time.monotonic()

    def end(self) -> None:
        if self._held:
            self._held.release()
            self._held, self._took = None, self.used


class Aside(NamedTuple):
    """A chore that needs no turn, as with `Turn.aside`. Those that hold a turn may wait for it."""

    work: Callable[[], Awaitable[object]]


Chore = Callable[[Turn], Awaitable[object]] | Aside


class Duty(ABC):
    at_once = 32
    """How many of its chores may be in a quick step."""
    look_every = 2.0
    """Seconds between looks for what has fallen due with time, or was left by another process."""

    def __init__(self) -> None:
        self.wanted = asyncio.Event()
        """Set it when there may be chores that should not wait for the next look."""
        self.share = range(0)
        """The homes that this recorder has."""
        self.under_way: set[Hashable] = set()

    @abstractmethod
    async def look(self) -> Mapping[Hashable, Chore]:
        """The chores that are due. One is left out while another with its key is under way."""


class Runner:
    def __init__(self, complain: Callable[[Exception], None]) -> None:
        self._complain = complain
        self._long = asyncio.Semaphore(_LONG_AT_ONCE)

    async def run(self, duty: Duty) -> None:
        """Until it is cancelled, which cancels the duty's chores too."""
        quick = asyncio.Semaphore(duty.at_once)
        async with asyncio.TaskGroup() as chores:
            while True:
                duty.wanted.clear()
                try:
                    due = await duty.look() if duty.share else {}
                except Exception as error:
                    self._complain(error)
                    due = {}
                for key, chore in due.items():
                    if key not in duty.under_way:
                        duty.under_way.add(key)
                        chores.create_task(self._do(duty, key, chore, Turn(quick, self._long)))
                await wait_for_event(duty.wanted, duty.look_every)

    async def _do(self, duty: Duty, key: Hashable, chore: Chore, turn: Turn) -> None:
        try:
            if isinstance(chore, Aside):
                await chore.work()
            else:
                await turn.begin()
                await chore(turn)
        except Exception as error:
            self._complain(error)
            turn.end()
            await asyncio.sleep(_AFTER_AN_ERROR)
        finally:
            turn.end()
            duty.under_way.discard(key)
            duty.wanted.set()
