"""Keeps the tables following the journal: soon when little is written, in large batches when much is."""

import asyncio
import gc
import time
from collections.abc import Callable

from live import metrics
from live.batching import wait_for_event
from live.clock import SECOND
from live.errors import Unavailable
from live.record.rankings import trail
from live.record.sql.database import Record
from live.record.writing import applying, journal, trimming
from live.record.writing.journal import CheckpointMoved
from live.recorder.retry_log import RetryLog
from live.service.backend import Backend
from live.store.keys import EVERY_PARTITION
from live.store.log import Log

# Sizes are bytes of the journal. A change takes about 60.
_BATCH = 10 * 2**20
_BATCH_FOR_READERS = 2**20
"""While readers are waiting for the tables, large writes are held to batches that take less time."""
_BUSY = 25_000
"""More than this in `_SOON` is worth gathering for `_LATEST`, unless a feature hurries the tables."""
_SOON, _LATEST, _LOOK_EVERY = 0.1, 2.0, 5.0
_HURRY_LASTS = 600.0
"""Seconds for which a feature hurries the tables after it has last noted something."""


class Tabulator:
    def __init__(
        self,
        backend: Backend,
        journal_db: Record,
        log: Log,
        complain: RetryLog,
        on_applied: Callable[[applying.Applied], None],
    ) -> None:
        self.share = self._noted_share = range(0)
        self.journaled = 0
        """Bytes, since the recorder started."""
        self.failing = False
        self._backend = backend
        self._journal = journal_db
        self._log = log
        self._complain = complain
        self._on_applied = on_applied
        self._backlog = 0
        self._since = self._hurried_at = 0.0
        self._noted_at = -_HURRY_LASTS
        self._added = asyncio.Event()
        self._due = asyncio.Event()

    def add(self, size: int) -> None:
        """Call when the journal has grown by that much."""
        self._backlog += size
        self.journaled += size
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
            await wait_for_event(self._added, _LOOK_EVERY)
            await wait_for_event(self._due, _SOON)
            if self._backlog > _BUSY and time.monotonic() - self._noted_at > _HURRY_LASTS:
                await wait_for_event(self._due, _LATEST - _SOON)
            try:
                await self.catch_up()
                self.failing = False
                await asyncio.sleep(0.002)
            except CheckpointMoved:
                self.add(0)
            except Exception as error:
                self.failing, self._noted_share = True, range(0)
                self._complain(error)
                self.add(0)
                await asyncio.sleep(0.25)

    async def catch_up(self) -> None:
        """Apply one batch. If that is not all, the next is due at once."""
        record, share, backlog, since = self._backend.record, self.share, self._backlog, self._since
        self._added.clear()
        self._due.clear()
        batches, has_more = list[journal.LogRun](), False
        if share:
            reached = dict(zip(share, (await record.read(journal.cursors))[share.start :]))
            if share != self._noted_share:  # The last batch may have gone unnoted.
                runs = [journal.LogRun(number, at, at, ()) for number, at in reached.items() if at.epoch]
                await self._journal.write(trimming.note_taken, runs)
                self._noted_share = share
            batches, has_more = await self._journal.read(journal.after, reached, 2 * _BATCH)
        size = sum(len(entry) for batch in batches for entry in batch.entries)
        if batches:
            applied = await self._apply(batches)
            metrics.RECORDED.inc(applied.changes)
            metrics.TABLES_LAG.observe(time.monotonic() - since)
            self._on_applied(applied)
            if any(each.hurries_tables and each.notes in applied.noted for each in self._backend.features):
                self._noted_at = time.monotonic()
            for number in applied.damaged:
                metrics.SET_ASIDE.inc()
                await self._log.shut(EVERY_PARTITION[number])
            await self._journal.write(trimming.note_taken, batches)
        self._backlog = max(0, self._backlog - (size if has_more else max(size, backlog)))
        if has_more:
            self.add(0)
            self._due.set()

    async def _apply(self, batches: list[journal.LogRun]) -> applying.Applied:
        record, notes = self._backend.record, [feature.notes for feature in self._backend.features]
        span = trail.part_span(record, int(self._backend.settings.trail_for * SECOND))
        gc.disable()  # A collection would walk all of the batch's rows, and keep writes waiting meanwhile.
        try:
            return await record.write_first(applying.apply, batches, notes, span)
        except (Unavailable, CheckpointMoved):
            raise
        except Exception:
            return await record.write_first(applying.apply, batches, notes, span, record.engine.trouble)
        finally:
            gc.enable()
