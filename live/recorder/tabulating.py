"""Keeps the tables following the journal: soon when little is written, in large batches when much is."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from live import metrics
from live.clock import SECOND
from live.errors import Unavailable
from live.record import journal, tables, trail
from live.record.database import Record
from live.record.journal import Overtaken
from live.recorder.retry_log import RetryLog
from live.service.backend import Backend
from live.store.keys import EVERY_PARTITION
from live.store.log import Log

# Sizes are bytes of the journal. A change takes about 60.
_BATCH = 10 * 2**20
_BATCH_FOR_READERS = 2**20
"""While readers are waiting for the tables, large writes are held to batches that take less time."""
_BUSY = 25_000
"""More than this in `_SOON` is worth gathering for `_LATEST`, unless derived boards are waiting for it."""
_SOON, _LATEST, _LOOK_EVERY = 0.1, 2.0, 5.0
_DERIVED_QUIET = 600.0
"""Seconds without a change to any source after which derived boards no longer count as waiting."""


class Tabulator:
    def __init__(
        self,
        backend: Backend,
        journal_db: Record,
        log: Log,
        complain: RetryLog,
        on_applied: Callable[[tables.Applied], None],
    ) -> None:
        self.share = range(0)
        self.failing = False
        self._backend = backend
        self._journal = journal_db
        self._log = log
        self._complain = complain
        self._on_applied = on_applied
        self._backlog = 0
        self._since = self._hurried_at = 0.0
        self._fed_derived_at = -_DERIVED_QUIET
        self._added = asyncio.Event()
        self._due = asyncio.Event()

    def add(self, size: int) -> None:
        """Call when the journal has grown by that much."""
        self._backlog += size
        if not self._added.is_set():
            self._since = time.monotonic()
            self._added.set()
        if self._backlog >= self._batch_size:
            self._due.set()

    def hurry(self) -> None:
        self._hurried_at = time.monotonic()
        self.add(0)
        self._due.set()

    @property
    def _batch_size(self) -> int:
        return _BATCH_FOR_READERS if time.monotonic() - self._hurried_at < 2 * _LATEST else _BATCH

    @property
    def congested(self) -> bool:
        """Whether one batch is being applied and the next is full."""
        return self._backlog > 2 * self._batch_size

    async def wait_for_room(self) -> None:
        """Large writes have long been made to wait by now, so this is for tables that are stuck."""
        while self._backlog > 5 * _BATCH:
            await asyncio.sleep(0.05)

    async def run(self) -> None:
        while True:
            await _wait(self._added, _LOOK_EVERY)
            await _wait(self._due, _SOON)
            if self._backlog > _BUSY and time.monotonic() - self._fed_derived_at > _DERIVED_QUIET:
                await _wait(self._due, _LATEST - _SOON)
            try:
                await self.catch_up()
                self.failing = False
                await asyncio.sleep(0.002)
            except Overtaken:
                self.add(0)
            except Exception as error:
                self.failing = True
                self._complain(error)
                self.add(0)
                await asyncio.sleep(0.25)

    async def catch_up(self) -> None:
        """Apply one batch. If that is not all, the next is due at once."""
        record, share, backlog, since = self._backend.record, self.share, self._backlog, self._since
        self._added.clear()
        self._due.clear()
        reached = dict(zip(share, await record.read(journal.cursors, share))) if share else {}
        batches = await self._journal.read(journal.after, reached, 2 * _BATCH) if share else []
        size = sum(len(entry) for batch in batches for entry in batch.entries)
        if batches:
            applied = await self._apply(batches)
            metrics.RECORDED.inc(applied.changes)
            metrics.TABLES_LAG.observe(time.monotonic() - since)
            self._on_applied(applied)
            if applied.feeds_derived:
                self._fed_derived_at = time.monotonic()
            for number in applied.damaged:
                metrics.SET_ASIDE.inc()
                await self._log.shut(EVERY_PARTITION[number])
            await self._journal.write(journal.trim, {batch.partition: batch.end for batch in batches})
        is_all = size * len(batches) < _BATCH
        self._backlog = max(0, self._backlog - (max(size, backlog) if is_all else size))
        if not is_all:
            self.add(0)
            self._due.set()

    async def _apply(self, batches: list[journal.Batch]) -> tables.Applied:
        record = self._backend.record
        span = trail.part_span(record, int(self._backend.settings.trail_for * SECOND))
        try:
            return await record.write(tables.apply, batches, span)
        except (Unavailable, Overtaken):
            raise
        except Exception:
            return await record.write(tables.apply, batches, span, record.engine.trouble)


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
