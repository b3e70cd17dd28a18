"""Follows the logs of some partitions and commits them to the journal, many in one transaction."""

import asyncio
import random
from collections.abc import Awaitable
from functools import partial
from itertools import count
from typing import TypeVar

from live.batching import Gathered, Shared
from live.errors import Misconfigured, Unavailable
from live.record.sql.database import Record
from live.record.writing import journal
from live.record.writing.journal import Checkpoint, CheckpointMoved, LogRun
from live.recorder.filling import Filler
from live.recorder.rebuild import Mender
from live.recorder.retry_log import RetryLog
from live.recorder.tabulating import Tabulator
from live.service.backend import Backend
from live.store.keys import Partition
from live.store.log import HURRY, Log, Visit

T = TypeVar("T")

_TROUBLES = {
    "foreign": "Redis belongs to another record: give every host one DATABASE_URL, or run `live rebuild`",
    "ahead": "Redis is ahead of the record: to go back to what the record holds, run `live rebuild`",
}


class Follower:
    def __init__(
        self, backend: Backend, journal_db: Record, log: Log, tabulator: Tabulator, complain: RetryLog
    ) -> None:
        self.failing = False
        """Whether the journal refused the last commit."""
        self._backend = backend
        self._journal = journal_db
        self._log = log
        self._tabulator = tabulator
        self._complain = complain
        self._following: dict[Partition, asyncio.Task[None]] = {}
        self._wakes = {partition: asyncio.Event() for partition in backend.keyspace.partitions}
        self._listening: set[Partition] = set()
        self._checkpoints: Shared[list[Checkpoint]] = Shared(backend.tasks)
        self._commits = Gathered(self._commit, backend.tasks)
        self._mendings = Gathered(self._mend_together, backend.tasks, linger=0.05)
        self._mender = Mender(backend, journal_db, log)
        self.filler = Filler(backend, log, complain, self.visit_all)
        self._polls = count()

    def take(self, share: range) -> None:
        """Follow the partitions with these numbers, and no others."""
        self.failing &= bool(share)
        for partition in self._wakes:
            if partition.number in share and partition not in self._following:
                self._following[partition] = self._backend.tasks.spawn(self._follow(partition))
            elif partition.number not in share and partition in self._following:
                self._following.pop(partition).cancel()
                self._backend.subscriber.unsubscribe(partition.wake)
                self._listening.discard(partition)

    async def poll(self) -> None:
        """Visit one partition on each node, since a wiped Redis sends no wake-up."""
        by_node: dict[object, list[Partition]] = {}
        for partition in list(self._following):
            by_node.setdefault(await self._backend.store.node(partition.head), []).append(partition)
        turn = next(self._polls)
        for partitions in by_node.values():
            self._wakes[partitions[turn % len(partitions)]].set()

    def visit_all(self) -> None:
        for wake in self._wakes.values():
            wake.set()

    async def _follow(self, partition: Partition) -> None:
        while True:
            try:
                await self._record(partition)
            except CheckpointMoved:
                await asyncio.sleep(random.uniform(0, 0.1))
            except Exception as error:
                self._complain(error)
                await asyncio.sleep(0.25)

    async def _record(self, partition: Partition) -> None:
        """Returns when the checkpoint has to be read again."""
        wake, tabulator = self._wakes[partition], self._tabulator
        checkpoint = await self._checkpoint(partition)
        tabulator.add(0)  # Whoever followed this partition before may have left entries in the journal.
        while True:
            wake.clear()
            if partition not in self._listening:
                await self._backend.subscriber.subscribe(
                    partition.wake, partial(self._hear, wake), partial(self._deaf, partition)
                )
                self._listening.add(partition)
            visit = await self._log.drain(partition, checkpoint, tabulator.congested)
            if visit.status != "ok":
                return await self._mend(partition, visit)
            if visit.has_unfilled:
                self.filler.notice(partition)
            if visit.entries:
                await tabulator.wait_for_room()
                entries = checkpoint.entries + len(visit.entries)
                reached = Checkpoint(checkpoint.epoch, entries, visit.tickets[-1])
                await self._commits.ask(None, LogRun(partition.number, checkpoint, reached, visit.entries))
                checkpoint = reached
            else:
                self.failing = False
                await wake.wait()

    def _hear(self, wake: asyncio.Event, message: bytes) -> None:
        if message == HURRY:
            self._tabulator.hurry()
        else:
            wake.set()

    def _deaf(self, partition: Partition) -> None:
        self._listening.discard(partition)
        self._wakes[partition].set()

    async def _checkpoint(self, partition: Partition) -> Checkpoint:
        read = partial(self._journal.read, journal.checkpoints)
        return (await self._noting_failure(self._checkpoints.ask("checkpoints", read)))[partition.number]

    async def _mend(self, partition: Partition, visit: Visit) -> None:
        """Judge the partition by a checkpoint that was read after its node was seen."""
        if visit.status not in _TROUBLES:  # What befell one has most likely befallen others.
            self.visit_all()
        checkpoint = await self._checkpoint(partition)
        visit = await self._log.drain(
            partition, checkpoint, False, journal.later_than(checkpoint.epoch), visit.node
        )
        if visit.status == "lost":
            await self._mendings.ask(None, (partition, checkpoint))
        elif visit.status in _TROUBLES and checkpoint == await self._checkpoint(partition):
            raise Misconfigured(_TROUBLES[visit.status])

    async def _commit(self, _: None, runs: list[LogRun]) -> None:
        await self._noting_failure(self._journal.write(journal.append, runs))
        self.failing = False
        self._tabulator.add(sum(len(entry) for run in runs for entry in run.entries))

    async def _noting_failure(self, work: Awaitable[T]) -> T:
        try:
            return await work
        except Unavailable:
            self.failing = True
            raise

    async def _mend_together(self, _: None, asked: list[tuple[Partition, Checkpoint]]) -> None:
        """Another recorder may have taken them over, or finished mending them, while they waited here."""
        suspects = {partition: at for partition, at in asked if partition in self._following}
        visits = await asyncio.gather(*(self._log.drain(p, at, False) for p, at in suspects.items()))
        if lost := {p: at for (p, at), visit in zip(suspects.items(), visits) if visit.status == "lost"}:
            await self._mender.mend(lost)
