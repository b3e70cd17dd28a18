"""Flushes commands to partitions. They gather while a flush is in flight, and are answered once recorded."""

import asyncio
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from live import metrics
from live.batching import fail, resolve
from live.clock import Clock
from live.errors import Unavailable
from live.ranking.commands import AGAIN
from live.ranking.encoding import encode, pack, read_result, unpack
from live.store.connection import Script, Stale, Store, Unanswered
from live.store.keys import Partition
from live.store.receipts import TICKET, Receipts
from live.store.write_queue import SMALL_WRITE, Part, Slice, Write, WriteQueue

_COMMANDS = (
    "fold",
    "bands",
    "shard",
    "surveying",
    "leagues",
    "submit",
    "hosting",
    "freezing",
    "derived",
    "flush",
)
_WRITE, _MAKE_ROOM = Script("write", *_COMMANDS), Script("make_room", *_COMMANDS)
_CONGESTED_PAUSE = 0.025
"""Seconds between flushes of large writes while the record's tables are behind."""
_INTERRUPTED = "Redis was restarted or rebuilt during this write; send it again"


class _Tally:
    """Counts for the metrics, which cost too much to move for each request."""

    submitted = flushed = 0

    def report(self) -> None:
        metrics.SUBMISSIONS.inc(self.submitted)
        metrics.FLUSHED.inc(self.flushed)
        self.submitted = self.flushed = 0


class Writer:
    def __init__(self, store: Store, receipts: Receipts, clock: Clock, linger: float) -> None:
        self.tally = _Tally()
        self._new_lane = partial(_Lane, store, receipts, clock, linger, self.tally)
        self._lanes: dict[tuple[Partition, bool], _Lane] = {}

    def write(self, parts: Sequence[Part], size: int = 1) -> asyncio.Future[None]:
        """Done once every part has its results and is recorded. `size` is the number of submissions."""
        write = Write(len(parts))
        if not parts:
            resolve(write.future, None)
        for part in parts:
            part.write = write
            key = part.terms.shard.partition, part.commands[0].frees_room
            lane = self._lanes.get(key) or self._lanes.setdefault(key, self._new_lane(*key))
            lane.add(part, size <= SMALL_WRITE)
        return write.future


class _Lane:
    """Has one flush to one partition in flight at a time."""

    def __init__(
        self,
        store: Store,
        receipts: Receipts,
        clock: Clock,
        linger: float,
        tally: _Tally,
        partition: Partition,
        frees_room: bool,
    ) -> None:
        self._store = store
        self._receipts = receipts
        self._clock = clock
        self._linger = linger
        self._tally = tally
        self._partition = partition
        self._script = _MAKE_ROOM if frees_room else _WRITE
        self._keys = (*partition.log_keys, f"{partition.prefix}memo:{os.urandom(6).hex()}", partition.absent)
        self._queue = WriteQueue()
        self._running = False
        self._flushes = self._term = 0
        self._large_wait_until = 0.0
        self._small_write = asyncio.Event()

    def add(self, part: Part, small: bool) -> None:
        self._queue.add(part, small)
        if not self._running:
            self._running = True
            self._store.tasks.spawn(self._run())
        elif small:
            self._small_write.set()

    async def _run(self) -> None:
        slices: list[Slice] = []
        try:
            while self._queue:
                if self._linger and not slices:
                    await asyncio.sleep(self._linger)
                await self._receipts.listen(self._partition)
                if slices := self._queue.take(only_small=await self._must_large_wait()):
                    await self._flush(slices)
        except Exception as error:
            parts = [*self._queue.parts(), *(part for taken in slices for part in taken.parts)]
            fail((part.write.future for part in parts), error)
            self._queue = WriteQueue()
        finally:
            self._running = False

    async def _must_large_wait(self) -> bool:
        rest = self._large_wait_until and self._large_wait_until - time.monotonic()
        if rest > 0 and not self._queue.has_small_writes:
            self._small_write.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._small_write.wait(), rest)
            return self._queue.has_small_writes
        return rest > 0

    async def _flush(self, slices: list[Slice]) -> None:
        body = [pack(self._clock.now())]
        for taken in slices:
            body += taken.terms.packed, encode(taken.commands)
        began = time.monotonic()
        ticket, congested, told = await self._send(slices, b"".join(body), began)
        now = time.monotonic()
        metrics.FLUSH_TIME.observe(now - began)
        self._tally.report()
        if not congested:
            self._large_wait_until = 0
        elif now >= self._large_wait_until:
            self._large_wait_until = now + _CONGESTED_PAUSE
        writes = []
        for taken, results in zip(slices, unpack(told)):
            _hand_out(taken, results)
            for part in taken.parts:
                part.term = self._term
                # The receipt takes the place of a part that has now been sent whole.
                part.write.outstanding += part.sent < len(part.commands)
                writes.append(part.write)
        self._receipts.when_recorded(self._partition, ticket, partial(_count_down, writes))

    async def _send(self, slices: list[Slice], body: bytes, began: float) -> list[Any]:
        """A flush whose reply is lost is sent again, and the memo keeps it from counting twice."""
        self._flushes += 1
        doubt = None
        for _ in range(4):
            # What Redis has lost of a part must not be followed by the rest of it.
            if any(part.term not in (0, self._term) for taken in slices for part in taken.parts):
                raise Unavailable(_INTERRUPTED)
            try:
                self._term, *reply = await self._store.run(
                    self._script, self._keys, self._term, self._flushes, os.urandom(TICKET), body
                )
            except Stale:
                break
            except Unanswered as error:
                if time.monotonic() - began > 5:
                    raise
                doubt = error
                continue
            if reply:
                return list(reply)
            if doubt:  # A rebuild keeps a flush that was recorded, but not the memo that says so.
                break
        raise doubt or Unavailable(_INTERRUPTED)


def _hand_out(taken: Slice, results: Any) -> None:
    """Once a command is to be planned again, so is all of its part that has not been sent."""
    again: Sequence[Part] = ()
    if results is False:
        again = taken.parts
        for part, index in taken.sources:
            part.results[index] = AGAIN
    for place, told in results or ():
        part, index = taken.sources[place]
        result = part.results[index] = AGAIN if told[0] == b"again" else read_result(told)
        if result is AGAIN:
            again = [*again, part]
    for part in again:
        part.results |= dict.fromkeys(range(part.sent, len(part.commands)), AGAIN)
        part.sent = len(part.commands)


def _count_down(writes: list[Write], error: Unavailable | None) -> None:
    for write in writes:
        write.count_down(error)
