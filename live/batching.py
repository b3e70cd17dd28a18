"""Group commit: work that arrives while a call is in flight leaves together in the next one."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


class Tasks:
    """Background tasks, held until they end."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def __len__(self) -> int:
        return len(self._running)

    def spawn(self, job: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(job)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    async def finish(self, most: int = 0) -> None:
        """Wait until at most `most` are left."""
        while len(self._running) > most:
            await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)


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

    def hold(self, key: K) -> bool:
        """If the lane is idle, make items wait as though a batch were running, until `release`."""
        if key in self._waiting:
            return False
        self._waiting[key] = []
        return True

    def release(self, key: K) -> None:
        if self._waiting[key]:
            self._tasks.spawn(self._drain(key))
        else:
            del self._waiting[key]

    async def _drain(self, key: K) -> None:
        try:
            while self._waiting[key]:
                if self._linger:
                    await asyncio.sleep(self._linger)
                batch, self._waiting[key] = self._waiting[key], []
                await self._run(key, batch)
        finally:
            del self._waiting[key]


class Shared(Generic[T]):
    """Lets callers who ask the same question together share one answer, never an older one."""

    def __init__(self, tasks: Tasks) -> None:
        self._lanes = Lanes(self._run, tasks)

    def ask(self, question: Hashable, answer: Callable[[], Awaitable[T]]) -> asyncio.Future[T]:
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._lanes.add(question, (answer, future))
        return future

    async def ask_here(self, question: Hashable, answer: Callable[[], Awaitable[T]]) -> T:
        """The same, but a caller who is alone does the work themselves, which saves a task."""
        if not self._lanes.hold(question):
            return await self.ask(question, answer)
        try:
            return await answer()
        finally:
            self._lanes.release(question)

    async def _run(
        self, question: Hashable, asks: list[tuple[Callable[[], Awaitable[T]], asyncio.Future[T]]]
    ) -> None:
        try:
            result = await asks[0][0]()
        except Exception as error:
            fail((future for _, future in asks), error)
        else:
            for _, future in asks:
                resolve(future, result)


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
