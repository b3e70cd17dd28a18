"""Follows the logs of some partitions and commits them to the record, many in one transaction."""

import asyncio
import random
import time
from collections.abc import Awaitable
from functools import partial
from itertools import count
from typing import Any

from live import metrics
from live.batching import Lanes, Shared, fail, resolve
from live.clock import SECOND
from live.errors import Misconfigured
from live.record import marks
from live.record.commit import Batch, commit
from live.record.marks import Mark, Overtaken
from live.recorder.rebuild import rebuild
from live.recorder.retry_log import RetryLog
from live.service.backend import Backend
from live.store.keys import Partition, partitions
from live.store.log import Log, Visit

_TROUBLES = {
    "foreign": "Redis belongs to another record: give every host one DATABASE_URL, or run `live rebuild`",
    "ahead": "Redis is ahead of the record: to go back to what the record holds, run `live rebuild`",
}
_RECENT = 5.0
"""Seconds for which a partition counts as busy."""


class Recorder:
    def __init__(self, backend: Backend, log: Log, complain: RetryLog) -> None:
        self.share = range(0)
        self._backend = backend
        self._log = log
        self._complain = complain
        self._followers: dict[Partition, asyncio.Task[None]] = {}
        self._wakes = {partition: asyncio.Event() for partition in partitions}
        self._listening: set[Partition] = set()
        self._active: dict[Partition, float] = {}
        self._marks: Shared[list[Mark]] = Shared(backend.tasks)
        self._commits = Lanes(self._commit, backend.tasks)
        self._rebuilds = Lanes(self._rebuild, backend.tasks, linger=0.05)
        self._polls = count()

    def take(self, share: range) -> None:
        """Follow these partitions and no others."""
        self.share = share
        for partition in partitions:
            if partition.number in share and partition not in self._followers:
                self._followers[partition] = self._backend.tasks.spawn(self._follow(partition))
            elif partition.number not in share and partition in self._followers:
                self._followers.pop(partition).cancel()
                self._backend.subscriber.unsubscribe(partition.wake)
                self._listening.discard(partition)

    def poll(self) -> None:
        """Visit the busy partitions and an eighth of all: wake-ups get lost, and a wiped Redis sends none."""
        now = time.monotonic()
        self._active = {partition: at for partition, at in self._active.items() if now - at < _RECENT}
        for partition in *self._active, *partitions[next(self._polls) % 8 :: 8]:
            self._wakes[partition].set()

    async def _follow(self, partition: Partition) -> None:
        while True:
            try:
                await self._record(partition)
            except Overtaken:
                await asyncio.sleep(random.uniform(0, 0.1))
            except Exception as error:
                self._complain(error)
                await asyncio.sleep(0.25)

    async def _record(self, partition: Partition) -> None:
        """Returns when the mark has to be read again."""
        wake, mark = self._wakes[partition], await self._mark(partition)
        while True:
            wake.clear()
            if partition not in self._listening:
                await self._backend.subscriber.subscribe(
                    partition.wake, lambda _: wake.set(), partial(self._deaf, partition)
                )
                self._listening.add(partition)
            visit = await self._log.drain(partition, mark, 0)
            if visit.status != "ok":
                return await self._mend(partition, visit)
            if visit.entries:
                self._active[partition] = time.monotonic()
                reached = Mark(mark.epoch, mark.entries + len(visit.entries), visit.tokens[-1])
                await _join(self._commits, (partition.number, mark, reached, visit.entries))
                mark = reached
            else:
                await wake.wait()

    def _deaf(self, partition: Partition) -> None:
        self._listening.discard(partition)
        self._wakes[partition].set()

    async def _mark(self, partition: Partition) -> Mark:
        return (await self._marks.ask("marks", partial(self._backend.record.read, marks.read)))[
            partition.number
        ]

    async def _mend(self, partition: Partition, visit: Visit) -> None:
        """Judge the partition by a mark that was read after its node was seen."""
        if visit.status not in _TROUBLES:  # What befell one has most likely befallen others.
            for wake in self._wakes.values():
                wake.set()
        mark = await self._mark(partition)
        visit = await self._log.drain(partition, mark, marks.later_than(mark.epoch), visit.node)
        if visit.status == "lost":
            await _join(self._rebuilds, (partition, mark))
        elif visit.status in _TROUBLES and mark == await self._mark(partition):
            raise Misconfigured(_TROUBLES[visit.status])

    async def _commit(self, _: None, jobs: list[tuple[Batch, asyncio.Future[None]]]) -> None:
        backend, batches = self._backend, [batch for batch, _ in jobs]
        archive_after = int(backend.settings.archive_after * SECOND)
        metrics.RECORDED.inc(
            await _settle(jobs, backend.record.write(commit, batches, backend.clock, archive_after)) or 0
        )

    async def _rebuild(
        self, _: None, jobs: list[tuple[tuple[Partition, Mark], asyncio.Future[None]]]
    ) -> None:
        if lost := dict(job for job, waiter in jobs if not waiter.done()):
            await _settle(jobs, rebuild(self._backend, self._log, lost))


def _join(lanes: Lanes[None, Any], job: object) -> asyncio.Future[None]:
    done: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    lanes.add(None, (job, done))
    return done


async def _settle(jobs: list[tuple[Any, asyncio.Future[None]]], work: Awaitable[Any]) -> Any:
    try:
        result = await work
    except Exception as error:
        return fail((waiter for _, waiter in jobs), error)
    for _, waiter in jobs:
        resolve(waiter, None)
    return result
