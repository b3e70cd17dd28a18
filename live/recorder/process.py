"""A recorder process: it takes its share of the partitions, and keeps its recorder and its janitor going."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from live.clock import SECOND, Clock
from live.errors import Misconfigured, Unavailable
from live.record import boards, marks
from live.recorder.following import Recorder
from live.recorder.janitor import Janitor
from live.recorder.retry_log import RetryLog
from live.service.backend import Backend, connected
from live.settings import Settings
from live.store.connection import Node
from live.store.fitness import evictions
from live.store.keys import OWNER, PARTITIONS, RECORDERS, partitions
from live.store.log import Log
from live.store.presence import announce, present, withdraw

_LAPSE = 3
"""Seconds of silence after which the others take over from a recorder."""


async def keep(settings: Settings, name: str, clock: Clock | None = None) -> None:
    """Runs until it is cancelled."""
    async with connected(settings, clock) as backend:
        identity, _ = await backend.record.read(marks.identity)
        await backend.record.write(boards.look_at_all, backend.clock.now())
        keeper = _Keeper(backend, identity, name)
        try:
            await keeper.run()
        finally:
            with suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(1):
                    await withdraw(backend.store, RECORDERS, name)
                    await backend.record.write(marks.leave, name)


class _Keeper:
    def __init__(self, backend: Backend, identity: str, name: str) -> None:
        self._backend = backend
        self._identity = identity
        self._name = name
        self._log = Log(backend.store, identity)
        self._complain = RetryLog()
        self._recorder = Recorder(backend, self._log, self._complain)
        self._janitor = Janitor(backend, self._log, self._complain)
        self._evicted: dict[Node, int] = {}
        self._may_evict = False

    async def run(self) -> None:
        async with asyncio.TaskGroup() as jobs:
            jobs.create_task(self._every(0.5, self._take_share))
            jobs.create_task(self._every(0.25, self._watch))
            jobs.create_task(self._every(0.2, lambda: self._janitor.start_chores(self._recorder.share)))
            jobs.create_task(self._every(0.5, self._expire))
            if self._backend.record.postgres:
                jobs.create_task(self._every(1, self._beat))
            else:
                jobs.create_task(self._every(2, lambda: asyncio.to_thread(self._backend.record.checkpoint)))

    async def _every(self, seconds: float, job: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                await job()
            except Exception as error:
                self._complain(error)
            await asyncio.sleep(seconds)

    async def _take_share(self) -> None:
        store = self._backend.store
        await announce(store, RECORDERS, self._name, 1, _LAPSE)
        with suppress(Unavailable):  # A full Redis refuses this, and only recording makes room.
            await store.command(OWNER, "SET", OWNER, self._identity, "NX")
        names = sorted({self._name, *await present(store, RECORDERS)})
        place = names.index(self._name)
        if not self._may_evict:
            self._recorder.take(
                range(place * PARTITIONS // len(names), (place + 1) * PARTITIONS // len(names))
            )

    async def _watch(self) -> None:
        """A partition that may have lost keys to eviction is shut, and rebuilt once Redis is safe again."""
        self._recorder.poll()
        store = self._backend.store
        try:
            evicted = await evictions(store, [*{await store.node(p.head) for p in partitions}])
        except Misconfigured:
            self._may_evict = True
            self._recorder.take(range(0))
            await asyncio.gather(*map(self._log.shut, partitions))
            raise
        if not self._may_evict and any(
            count > self._evicted.get(node, count) for node, count in evicted.items()
        ):
            await asyncio.gather(*map(self._log.shut, partitions))
        self._evicted, self._may_evict = evicted, False

    async def _expire(self) -> None:
        if 0 in self._recorder.share:
            await self._janitor.expire()

    async def _beat(self) -> None:
        await self._backend.record.write(marks.beat, self._name, time.time_ns() // 1000 + _LAPSE * SECOND)
