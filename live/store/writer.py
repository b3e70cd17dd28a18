"""Flushes commands to partitions. They gather while a flush is in flight, and are answered once recorded."""

import asyncio
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from live import metrics
from live.batching import fail, resolve, wait_for_event
from live.clock import Clock
from live.errors import Unavailable
from live.ranking.commands import AGAIN, UNCLOSED, Result
from live.ranking.encoding import encode_commands, pack, unpack
from live.store.connection import Store, Unanswered
from live.store.keys import Partition
from live.store.receipts import TICKET, Receipts
from live.store.scripts import FOLDER, Script
from live.store.stale import Stale
from live.store.write_queue import SMALL_WRITE, Flush, Piece, ShardWrite, Write, WriteQueue

_COMMANDS = [FOLDER / f"{name}.lua" for name in ("hosting", "freezing", "surveying")]
_CONGESTED_PAUSE = 0.025
"""Seconds between flushes of large writes while the record's tables are behind."""
_BLANK_AFTER = 1.0
"""Seconds of quiet after which an empty flush blanks the memo, since that holds players' ids."""
_INTERRUPTED = "Redis was restarted or rebuilt during this write; send it again"


class _Tally:
    """Counts for the metrics, which cost too much to move for each request."""

    submitted = flushed = 0

    def report(self) -> None:
        metrics.SUBMISSIONS.inc(self.submitted)
        metrics.FLUSHED.inc(self.flushed)
        self.submitted = self.flushed = 0


class Writer:
    def __init__(
        self, store: Store, receipts: Receipts, clock: Clock, linger: float, commands: Sequence[Path]
    ) -> None:
        """`commands` are the Lua files of features."""
        scripts = {
            False: Script("write", *_COMMANDS, *commands),
            True: Script("make_room", *_COMMANDS, *commands),
        }
        self.tally = _Tally()
        self._loop = asyncio.get_running_loop()
        self._new_lane = partial(_Lane, store, receipts, clock, linger, self.tally, scripts)
        self._lanes: dict[tuple[Partition, bool], _Lane] = {}

    def write(self, shard_writes: Sequence[ShardWrite], size: int = 1) -> asyncio.Future[None]:
        """Done once each has its results and is recorded. `size` is the number of submissions."""
        write = Write(self._loop.create_future(), len(shard_writes))
        if not shard_writes:
            resolve(write.future, None)
        for own in shard_writes:
            key = own.shard_rules.shard.partition, own.commands[0].frees_room
            lane = self._lanes.get(key) or self._lanes.setdefault(key, self._new_lane(*key))
            lane.add(write, own, size <= SMALL_WRITE)
        return write.future

    def has_backlog(self, partition: Partition) -> bool:
        """Whether large writes, or more small ones than a flush has taken, are waiting for some shard."""
        lane = self._lanes.get((partition, False))
        return bool(lane and lane.queue.has_backlog)


class _Lane:
    """Has one flush to one partition in flight at a time."""

    def __init__(
        self,
        store: Store,
        receipts: Receipts,
        clock: Clock,
        linger: float,
        tally: _Tally,
        scripts: Mapping[bool, Script],
        partition: Partition,
        frees_room: bool,
    ) -> None:
        self._store = store
        self._receipts = receipts
        self._clock = clock
        self._linger = linger
        self._tally = tally
        self._partition = partition
        self._scripts, self._frees_room = scripts, frees_room
        self._keys = (*partition.log_keys, f"{partition.prefix}memo:{os.urandom(6).hex()}", partition.absent)
        self.queue = WriteQueue()
        self._running = self._blanking = False
        self._idle_since = 0.0
        self._flushes = self._term = 0
        self._large_wait_until = 0.0
        self._small_write = asyncio.Event()

    def add(self, write: Write, shard_write: ShardWrite, small: bool) -> None:
        self.queue.add(write, shard_write, small)
        if not self._running:
            self._running = True
            self._store.tasks.spawn(self._run())
        elif small:
            self._small_write.set()

    async def _run(self) -> None:
        flush = Flush()
        try:
            while self.queue:
                if self._linger and not flush.pieces:
                    await asyncio.sleep(self._linger)
                await self._receipts.listen(self._partition)
                flush = self.queue.take(only_small=await self._must_large_wait())
                if flush.pieces:
                    await self._flush(flush)
        except Exception as error:
            writes = [*self.queue.writes(), *(piece.write for piece in flush.pieces)]
            fail((write.future for write in writes), error)
            self.queue = WriteQueue()
        finally:
            self._running = False
            self._idle_since = time.monotonic()
            if not self._blanking:
                self._blanking = True
                self._store.tasks.spawn(self._blank_memo())

    async def _blank_memo(self) -> None:
        while self._running or time.monotonic() < self._idle_since + _BLANK_AFTER:
            await asyncio.sleep(_BLANK_AFTER / 2)
        self._running, self._blanking = True, False
        with suppress(Unavailable):  # The memo also runs out by itself.
            await self._send([], pack(0), time.monotonic())
        self._running = bool(self.queue)
        if self._running:
            await self._run()

    async def _must_large_wait(self) -> bool:
        rest = self._large_wait_until and self._large_wait_until - time.monotonic()
        if rest > 0 and not self.queue.has_small_writes:
            self._small_write.clear()
            await wait_for_event(self._small_write, rest)
            return self.queue.has_small_writes
        return rest > 0

    async def _flush(self, flush: Flush) -> None:
        body = [pack(self._clock.now())]
        for rules, commands in flush.commands.items():
            body += rules.packed, encode_commands(commands)
        began = time.monotonic()
        ticket, congested, told = await self._send(flush.pieces, b"".join(body), began)
        now = time.monotonic()
        metrics.FLUSH_TIME.observe(now - began)
        self._tally.report()
        if not congested:
            self._large_wait_until = 0
        elif now >= self._large_wait_until:
            self._large_wait_until = now + _CONGESTED_PAUSE
        if unfinished := _hand_out(flush.pieces, unpack(told)):
            self.queue.put_back(unfinished)
            self._large_wait_until = max(self._large_wait_until, now + (now - began))  # Redis gets a rest.
        for piece in flush.pieces:
            own = piece.shard_write
            own.term = self._term
            # The receipt takes the place of a write that has now been sent whole.
            piece.write.outstanding += own.sent < len(own.commands)
        self._receipts.when_recorded(self._partition, ticket, partial(_count_down, flush.pieces))

    async def _send(self, pieces: list[Piece], body: bytes, began: float) -> list[Any]:
        """A flush whose reply is lost is sent again, and the memo keeps it from counting twice."""
        self._flushes += 1
        doubt = None
        for _ in range(4):
            # What Redis has lost of a write must not be followed by the rest of it.
            if any(piece.shard_write.term not in (0, self._term) for piece in pieces):
                raise Unavailable(_INTERRUPTED)
            try:
                self._term, *reply = await self._store.run(
                    self._scripts[self._frees_room or not pieces],
                    self._keys,
                    self._term,
                    self._flushes,
                    os.urandom(TICKET),
                    body,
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


def _hand_out(pieces: list[Piece], told: Sequence[Any]) -> list[Piece]:
    """`told` is as `results.lua` lays it out. Returns the pieces that the flush had no time to finish.

    Nothing may overtake what is to be planned again.
    """
    coming, end, unfinished, turned_back = iter(pieces), 0, list[Piece](), None
    for number, status, rung, name, ahead, latest, before, ahead_of_before, cohort in zip(*[iter(told)] * 9):
        while number > end:
            piece = next(coming)
            own, offset, end = piece.shard_write, piece.first - end - 1, end + piece.size
        status = status.decode()
        if status == "version":
            own.version = own.version or rung
        elif status != "later":
            result = Result(status, rung, name, ahead, latest, before, ahead_of_before, cohort or None)
            own.results[number + offset] = AGAIN if status == "again" else result
            if status in ("again", UNCLOSED):
                (turned_back := own).turn_back_the_rest()
        elif not (unfinished and unfinished[-1] is piece):
            own.rewind(number + offset)
            unfinished.append(piece)
            if own is turned_back:
                own.turn_back_the_rest()
    return unfinished


def _count_down(pieces: list[Piece], error: Unavailable | None) -> None:
    for piece in pieces:
        piece.write.count_down(error)
