"""Chores that fall due with time: sealing, filing and archiving periods, purging boards, expiring rows."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from live.clock import SECOND
from live.errors import Unavailable
from live.ranking.board import Board
from live.record import boards, tokens
from live.record.boards import Due
from live.record.files import Files
from live.recorder.reshard import drop, reshard, unlink
from live.recorder.retry_log import RetryLog
from live.service import lifecycle
from live.service.backend import Backend
from live.service.catalog import CachedBoard
from live.store.connection import Stale
from live.store.log import Log

_AT_ONCE = 32

_TRIMS = 30
"""How often the trail is read through during the time that it keeps a change."""


class Janitor:
    def __init__(self, backend: Backend, log: Log, complain: RetryLog) -> None:
        settings = backend.settings
        self._backend = backend
        self._record = backend.record
        self._log = log
        self._complain = complain
        self._archive_after = int(settings.archive_after * SECOND)
        self._files = Files(settings.archive_url, backend.record) if settings.archive_url else None
        self._trail_for = int(settings.trail_for * SECOND)
        self._expire_every = min(600 * SECOND, self._trail_for // _TRIMS)
        self._expire_at = self._trim_at = backend.clock.now() + self._expire_every // 10
        self._busy: set[int] = set()
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def start_chores(self, homes: range) -> None:
        for job in await self._record.read(boards.due, self._backend.clock.now(), homes):
            if job.board.id not in self._busy:
                self._busy.add(job.board.id)
                self._backend.tasks.spawn(self._attend(job))

    async def _attend(self, job: Due) -> None:
        try:
            async with self._turns:
                await (self._purge(job.board) if job.deleted else self._tend(job))
        except Stale:
            pass
        except Exception as error:
            self._complain(error)
            with suppress(Unavailable):  # Or chores that keep failing would crowd out the rest.
                await self._record.write(boards.put_off, job, self._backend.clock.now() + SECOND // 2)
        finally:
            self._busy.discard(job.board.id)

    async def _tend(self, job: Due) -> None:
        backend = self._backend
        known = await backend.catalog.fresh(job.board.name)
        if not known or known.board.id != job.board.id:
            return
        if known.board.resharding:
            known = await reshard(backend, self._log, known)
        known = await lifecycle.seal(backend, await lifecycle.catch_up(backend, known))
        await backend.catalog.settle(known)
        stored = await self._record.read(boards.periods, known.board.id)
        await self._file(known.board, stored)
        if not known.board.frozen_since:
            known = await self._archive(known, stored)
        due, now = known.board.next_chore(self._archive_after), backend.clock.now()
        # A chore that is overdue waits for held scores.
        await self._record.write(boards.put_off, job, due if due > now else now + SECOND // 2)

    async def _file(self, board: Board, stored: Sequence[boards.Stored]) -> None:
        for period in stored:
            if (
                self._files
                and period.filed < period.version
                and board.is_final(board.calendar.named(period.name))
            ):
                await self._files.write(board, period.name)
                await self._record.write(boards.note, board.id, period.name, "filed", period.version)

    async def _archive(self, known: CachedBoard, stored: Sequence[boards.Stored]) -> CachedBoard:
        """The rows are indexed first, then reads turn to them, and only then do the keys go."""
        board = known.board
        aged = board.advanced(board.archived, self._backend.clock.now() - board.grace - self._archive_after)
        after = replace(
            board, archived={window: min(end, board.sealed[window]) for window, end in aged.items()}
        )
        leaving = [
            p.name for p in stored if not p.archived and after.is_archived(board.calendar.named(p.name))
        ]
        for period in leaving:
            await self._sweep("entries", (board.id, period), "UPDATE entries SET archived = 1 WHERE")
        if after != board:
            known = await self._backend.catalog.put(known, after)
        await unlink(self._backend, known.shards, leaving)
        for period in leaving:
            await self._record.write(boards.note, board.id, period, "archived", 1)
        return known

    async def _purge(self, board: Board) -> None:
        await drop(self._backend, board, filter(None, (board.generation, board.loading, *board.retired)))
        for period in await self._record.read(boards.periods, board.id):
            if self._files and board.is_final(board.calendar.named(period.name)):
                await self._files.delete(board, period.name)
        for table in boards.KEYS:
            for copy in board.id, -board.id:
                await self._sweep(table, (copy,), f"DELETE FROM {table} WHERE")
        await self._record.write(boards.forget, board)

    async def expire(self) -> None:
        """Drop old rows of the trail, and the submission ids and tokens that have run out."""
        backend, now = self._backend, self._backend.clock.now()
        if now < self._expire_at:
            return
        self._expire_at, oldest = now + self._expire_every, now - self._trail_for
        if now >= self._trim_at and await self._record.read(boards.any_before, oldest):
            await self._sweep("trail", (), f"DELETE FROM trail WHERE recorded_at < {oldest} AND", rest=0.05)
            self._trim_at = now + self._trail_for // _TRIMS
        await self._sweep("seen", (), f"DELETE FROM seen WHERE expires < {now} AND", rest=0.05)
        for kind, token in await self._record.read(tokens.expired, now):
            await backend.documents.put_token(kind, token, b"", 0)

    async def _sweep(self, table: str, within: Sequence[object], statement: str, rest: float = 0.005) -> None:
        after = None
        while after := await self._record.write(boards.sweep, table, within, statement, after):
            await asyncio.sleep(rest)
