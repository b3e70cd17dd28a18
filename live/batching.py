"""Group commit: work that arrives while a call is in flight leaves together in the next one."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")
R = TypeVar("R")

_LONGEST_LIST = 50
_HOPS = 5
"""Turns of the event loop that take a small request from its socket to Redis, or back."""


class Tasks:
    """Background tasks, held until they end."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def spawn(self, job: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(job)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)


class Lanes(Generic[K, T]):
    """Runs one batch at a time for each key. An item never joins a batch that left before it came."""

    def __init__(
        self, run: Callable[[K, list[T]], Awaitable[None]], tasks: Tasks, linger: float = 0.0
    ) -> None:
        self._run = run
        self._tasks = tasks
        self._linger = linger
        self._waiting: dict[K, list[T]] = {}

    def add(self, key: K, item: T) -> None:
        waiting = self._waiting.get(key)
        if waiting is None:
            self._waiting[key] = [item]
            self._tasks.spawn(self._drain(key))
        else:
            waiting.append(item)

    async def _drain(self, key: K) -> None:
        try:
            while self._waiting[key]:
                if self._linger:
                    await asyncio.sleep(self._linger)
                batch, self._waiting[key] = self._waiting[key], []
                await self._run(key, batch)
        finally:
            del self._waiting[key]


class Lists:
    """Gathers the items of one turn of the loop by key. A key starts with the function that takes them."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._gathering: dict[Hashable, list[Any]] = {}

    def add(self, key: tuple[Any, ...], item: object) -> None:
        items = self._gathering.get(key)
        if items is None or len(items) >= _LONGEST_LIST:
            if not self._gathering:
                asyncio.get_running_loop().call_soon(self._gathering.clear)
            items = self._gathering[key] = []
            self._tasks.spawn(key[0](key, items))
        items.append(item)


class Gathered(Generic[K, T, R]):
    """Lanes whose callers all wait for their batch, and get what it returns or raises."""

    def __init__(self, run: Callable[[K, list[T]], Awaitable[R]], tasks: Tasks, linger: float = 0.0) -> None:
        self._run = run
        self._lanes = Lanes(self._answer, tasks, linger)

    def ask(self, key: K, item: T) -> asyncio.Future[R]:
        future: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._lanes.add(key, (item, future))
        return future

    async def _answer(self, key: K, asks: list[tuple[T, asyncio.Future[R]]]) -> None:
        try:
            result = await self._run(key, [item for item, _ in asks])
        except Exception as error:
            fail((future for _, future in asks), error)
        else:
            for _, future in asks:
                resolve(future, result)


class Shared(Gathered[Hashable, Callable[[], Awaitable[T]], T]):
    """Lets callers who ask the same question together share one answer, never an older one."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__(lambda _, ways_to_answer: ways_to_answer[0](), tasks)


def in_parts(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


async def give_way() -> None:
    """Call between pieces of long work. With a single turn, a request would wait for a piece at each hop."""
    for _ in range(_HOPS):
        await asyncio.sleep(0)


async def wait_for_event(event: asyncio.Event, seconds: float) -> None:
    """Returns when it is set, or when the time is up."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


def resolve(future: asyncio.Future[T], result: T) -> None:
    if not future.done():
        future.set_result(result)


def fail(futures: Iterable[asyncio.Future[Any]], error: Exception) -> None:
    for future in futures:
        if not future.done():
            future.set_exception(error)
            future.exception()  # Its caller may have left after a sibling failed first.


async def collect(futures: Iterable[Awaitable[T]]) -> list[T]:
    """Await work that is already under way, at less cost than `asyncio.gather`."""
    return [await future for future in list(futures)]


async def all_of(jobs: Iterable[Awaitable[object]]) -> None:
    """Runs them at once. If some fail, the first error is raised only when none is running any more."""
    for outcome in await asyncio.gather(*jobs, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
