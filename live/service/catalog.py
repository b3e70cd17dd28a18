"""The boards that this process knows. The cache is safe because scripts refuse an old revision."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from live.batching import Shared, Tasks
from live.clock import SECOND, Clock
from live.errors import Refusal, Unavailable, unknown_board
from live.ranking import fields
from live.ranking.board import Board, decode_board
from live.ranking.submissions import Intake
from live.store.connection import Stale
from live.store.documents import Documents
from live.store.keys import shards
from live.store.reader import Table
from live.store.writer import Terms

T = TypeVar("T")

PATIENCE = 10.0
"""Seconds for which work is planned again while its board keeps changing."""
_LIFETIME = 30.0
_MOST_KNOWN = 100_000
_PAUSE = 5 * SECOND
_UNDOUBTED = {"unavailable", "unranked", "rate_limited"}


class CachedBoard:
    """One revision of a board, with what is worked out from it."""

    def __init__(self, document: bytes) -> None:
        self.document = document
        self.board = decode_board(document)
        self.shards = shards(self.board)
        self.intake = Intake(self.board)
        self.terms = Terms(self.board)
        self.expires = 0.0
        self._tables: dict[str, tuple[Table, ...]] = {}

    def tables(self, name: str) -> tuple[Table, ...]:
        tables = self._tables.get(name)
        if tables is None:
            if len(self._tables) > 100:
                self._tables.clear()
            tables = self._tables[name] = tuple(Table.of(self.board, shard, name) for shard in self.shards)
        return tables


class Catalog:
    def __init__(self, documents: Documents, clock: Clock, tasks: Tasks) -> None:
        self._documents = documents
        self._clock = clock
        self._known: dict[str, CachedBoard] = {}
        self._lookups: Shared[CachedBoard | None] = Shared(tasks)
        self._settling: Shared[None] = Shared(tasks)

    def cached(self, name: str) -> CachedBoard | None:
        known = self._known.get(name)
        return known if known and known.expires > time.monotonic() else None

    def fresh(self, name: str) -> Awaitable[CachedBoard | None]:
        return self._lookups.ask(fields.board_name(name), partial(self._look_up, name))

    async def _look_up(self, name: str) -> CachedBoard | None:
        document = await self._documents.board(name)
        if document:
            return self._remember(name, document)
        self._known.pop(name, None)
        return None

    def _remember(self, name: str, document: bytes) -> CachedBoard:
        known = self._known.get(name)
        if known is None or known.document != document:
            if len(self._known) >= _MOST_KNOWN:
                self._known.clear()
            known = self._known[name] = CachedBoard(document)
        known.expires = time.monotonic() + _LIFETIME
        return known

    async def use(self, name: str, job: Callable[[CachedBoard], Awaitable[T]]) -> T:
        """Run `job` until it is not Stale. A refusal stands only if the board it was based on does."""
        known = self.cached(name) or await self.fresh(name)
        deadline = time.monotonic() + PATIENCE
        while known:
            try:
                return await job(known)
            except Stale:
                known = await self.recover(known, deadline)
            except Refusal as refusal:
                if refusal.code in _UNDOUBTED or (current := await self.fresh(name)) is known:
                    raise
                known = current
        raise unknown_board(name)

    async def recover(self, known: CachedBoard, deadline: float) -> CachedBoard | None:
        """The board after Stale. If it has not changed, one of its shards has yet to hear of it."""
        if time.monotonic() > deadline:
            raise Unavailable("The board is being changed")
        current = await self.fresh(known.board.name)
        if current is known:
            await asyncio.sleep(0.01)
            with suppress(Stale):
                await self.settle(known)
        return current

    def settle(self, known: CachedBoard) -> Awaitable[None]:
        return self._settling.ask(known, partial(self._documents.settle, known.board))

    async def put(
        self, old: CachedBoard | None, board: Board, step: str = "", periods: Iterable[str] = ()
    ) -> CachedBoard:
        """Make a new revision. Once this returns it is recorded, and nothing is done under an older one."""
        board = replace(board, revision=max(board.revision + 1, self._clock.now()))
        document = await self._documents.put_board(old.document if old else b"", board, step, periods)
        known = self._remember(board.name, document)
        await self.settle(known)
        return known

    async def pause(self, known: CachedBoard) -> CachedBoard:
        """Make writers wait, so that the record tells all there is. The next revision ends the pause."""
        return await self.put(known, replace(known.board, paused_until=self._clock.now() + _PAUSE))

    async def resume(self, known: CachedBoard) -> CachedBoard:
        return await self.put(known, replace(known.board, paused_until=0))
