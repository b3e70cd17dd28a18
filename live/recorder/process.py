"""A recorder process: keeps the journal, tables and chores of its share of the partitions going."""

import asyncio
import gc
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from live.clock import SECOND, Clock
from live.errors import Misconfigured, Unavailable
from live.features import FEATURES
from live.record.sql.database import Record
from live.record.upkeep import recorders
from live.record.writing import journal, trimming
from live.record.writing.applying import Applied
from live.recorder.expiry import Expiry
from live.recorder.following import Follower
from live.recorder.janitor import Janitor
from live.recorder.retry_log import RetryLog
from live.recorder.saving import Saver
from live.recorder.tabulating import Tabulator
from live.runner import Runner
from live.service.backend import Backend, connected
from live.settings import Settings
from live.store.fitness import check_policy
from live.store.keys import RECORDERS
from live.store.log import Log
from live.store.presence import announce, withdraw

_CACHED_SHARDS = 3000
"""Enough for the sources of a large derived board. Other boards are seldom needed twice in a row."""
_LAPSE = 3
"""Seconds of silence after which the others take over from a recorder."""


async def keep(settings: Settings, name: str, clock: Clock | None = None) -> None:
    """Runs until it is cancelled."""
    # Acknowledging a write takes the interpreter's lock several times.
    # While the tables' thread holds that lock, each of those waits this long.
    sys.setswitchinterval(0.0005)
    gc.set_threshold(10_000, 5, 5)  # By default every step of a chore would set off collections.
    async with connected(settings, clock, FEATURES, _CACHED_SHARDS) as backend:
        with closing(journal.open_journal(settings.database_url)) as journal_db:
            identity, _ = await backend.record.read(recorders.identity)
            recorder = _Recorder(backend, journal_db, identity, name)
            try:
                await recorder.run()
            finally:
                with suppress(Unavailable, TimeoutError, journal.CheckpointMoved):
                    async with asyncio.timeout(0.7):
                        await recorder.leave()


class _Recorder:
    def __init__(self, backend: Backend, journal_db: Record, identity: str, name: str) -> None:
        self._backend = backend
        self._journal = journal_db
        self._name = name
        self._log = Log(backend.store, backend.keyspace, identity)
        self._complain = RetryLog()
        self._janitor = Janitor(backend, self._log)
        self._of_features = {feature.notes: feature.duty(backend) for feature in backend.features}
        self._duties = self._janitor, Expiry(backend), *self._of_features.values()
        self._tabulator = Tabulator(backend, journal_db, self._log, self._complain, self._pass_on)
        self._follower = Follower(backend, journal_db, self._log, self._tabulator, self._complain)
        self._share = range(0)
        """Of the places that boards hash to."""
        self._may_evict = False

    async def run(self) -> None:
        async with asyncio.TaskGroup() as jobs:
            jobs.create_task(self._tabulator.run())
            jobs.create_task(self._every(1.25, self._take_share))
            jobs.create_task(self._every(1, self._follower.poll))
            jobs.create_task(self._every(2, self._watch_policy))
            jobs.create_task(self._every(10, self._log.claim))
            runner = Runner(self._complain)
            for duty in self._duties:
                jobs.create_task(runner.run(duty))
            jobs.create_task(self._every(5, lambda: trimming.trim(self._journal, self._share)))
            if file := self._backend.settings.snapshot:
                saver = Saver(self._backend, Path(file), self._tabulator, self._follower.filler)
                jobs.create_task(self._every(0.5, saver.save_if_due))
            if self._backend.record.postgres:
                jobs.create_task(self._every(1, self._beat))
            else:
                jobs.create_task(self._every(2, partial(asyncio.to_thread, self._backend.record.checkpoint)))
                jobs.create_task(self._every(0.1, partial(asyncio.to_thread, self._journal.checkpoint)))

    def _pass_on(self, applied: Applied) -> None:
        if applied.has_chores:
            self._janitor.wanted.set()
        for notes in applied.noted:
            self._of_features[notes].wanted.set()

    async def leave(self) -> None:
        self._follower.take(range(0))
        await asyncio.gather(withdraw(self._backend.store, RECORDERS, self._name), self._tabulator.catch_up())
        await self._backend.record.write(recorders.leave, self._name)

    async def _every(self, seconds: float, job: Callable[[], Awaitable[object]]) -> None:
        while True:
            try:
                await job()
            except Exception as error:
                self._complain(error)
            await asyncio.sleep(seconds)

    async def _take_share(self) -> None:
        keyspace, healthy = self._backend.keyspace, not (self._follower.failing or self._tabulator.failing)
        present = await announce(self._backend.store, RECORDERS, self._name, int(healthy), _LAPSE)
        names = sorted({self._name, *present})
        place, count = names.index(self._name), len(keyspace.partitions)
        first, last = (-(-edge * count // len(names)) * keyspace.stride for edge in (place, place + 1))
        self._share = self._tabulator.share = range(first, last)
        for duty in self._duties:
            if duty.share != self._share:
                duty.share = self._share
                duty.wanted.set()
        self._follower.take(range(0) if self._may_evict else self._share)

    async def _watch_policy(self) -> None:
        """While Redis may evict, nothing is served. Once it is safe again, all is rebuilt."""
        store, partitions = self._backend.store, self._backend.keyspace.partitions
        try:
            await check_policy(store, [*{await store.node(p.head) for p in partitions}])
        except Misconfigured:
            self._may_evict = True
            self._follower.take(range(0))
            await asyncio.gather(*map(self._log.shut, partitions))
            raise
        self._may_evict = False

    async def _beat(self) -> None:
        await self._journal.write(recorders.beat, self._name, time.time_ns() // 1000 + _LAPSE * SECOND)
