"""The boards that this process knows. The cache is safe because scripts refuse an old revision."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import TypeVar

from msgspec.structs import replace

from live.batching import Shared, Tasks
from live.clock import SECOND, Clock
from live.errors import Refusal, Unavailable, unknown_board
from live.ranking import fields
from live.ranking.board import Board, decode_board
from live.ranking.submissions import Intake
from live.service.freshness import Freshness
from live.store.connection import Stale
from live.store.documents import Documents
from live.store.keys import Keyspace
from live.store.reader import Table
from live.store.terms import Terms

T = TypeVar("T")

PATIENCE = 10.0
"""Seconds for which work is planned again while its board keeps changing."""
PAUSE = 5 * SECOND
_LIFETIME = 600.0
_MOST_SHARDS = 20_000
"""Of all the boards in the cache."""
_UNDOUBTED = {"unavailable", "unranked", "rate_limited"}


class CachedBoard:
    """One revision of a board, with what is worked out from it."""

    def __init__(self, document: bytes, keyspace: Keyspace, board: Board | None = None) -> None:
        self.document = document
        self.board = board or decode_board(document)
        self.shards = keyspace.shards(self.board.name, self.board.generation)
        self.expires = 0.0
        self._tables: dict[str, tuple[Table, ...]] = {}

    @cached_property
    def intake(self) -> Intake:
        return Intake(self.board)

    @cached_property
    def terms(self) -> tuple[Terms, ...]:
        """For each shard."""
        return tuple(Terms(self.board, shard) for shard in self.shards)

    def tables(self, name: str = "all") -> tuple[Table, ...]:
        """For each shard."""
        tables = self._tables.get(name)
        if tables is None:
            if len(self._tables) >= 16:
                del self._tables[next(iter(self._tables))]
            tables = self._tables[name] = tuple(Table.of(self.board, shard, name) for shard in self.shards)
        return tables


class Catalog:
    def __init__(
        self, documents: Documents, tables: Freshness, keyspace: Keyspace, clock: Clock, tasks: Tasks
    ) -> None:
        self._documents = documents
        self._tables = tables
        self._keyspace = keyspace
        self._clock = clock
        self._cache: OrderedDict[str, CachedBoard] = OrderedDict()
        self._cached_shards = 0
        self._settling: Shared[None] = Shared(tasks)

    def cached(self, name: str) -> CachedBoard | None:
        known = self._cache.get(name)
        if known and known.expires > time.monotonic():
            self._cache.move_to_end(name)
            return known
        return None

    async def fresh(self, name: str) -> CachedBoard | None:
        document = await self._documents.board(fields.board_name(name))
        if document:
            return self._remember(name, document)
        self._forget(name)
        return None

    def _remember(self, name: str, document: bytes) -> CachedBoard:
        known = self._cache.get(name)
        if known is None or known.document != document:
            self._forget(name)
            known = self._cache[name] = CachedBoard(document, self._keyspace)
            self._cached_shards += len(known.shards)
            while self._cached_shards > _MOST_SHARDS:
                self._forget(next(iter(self._cache)))
        known.expires = time.monotonic() + _LIFETIME
        return known

    def _forget(self, name: str) -> None:
        if known := self._cache.pop(name, None):
            self._cached_shards -= len(known.shards)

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
                if refusal.code in _UNDOUBTED:
                    raise
                current = await self.fresh(name)
                if current and current.document == known.document:
                    raise
                known = current
        raise unknown_board(name)

    async def recover(self, known: CachedBoard, deadline: float) -> CachedBoard | None:
        """The board to plan again with, after Stale.

        If it has not changed, then a shard has yet to hear of its revision, or a player is locked.
        """
        current = await self.fresh(known.board.name)
        if current and current.document == known.document:
            if time.monotonic() > deadline:
                raise Unavailable("The board is being changed")
            await asyncio.sleep(0.01)
            with suppress(Stale):
                await self.settle(known)
        elif time.monotonic() > deadline + PATIENCE:
            raise Unavailable("The board keeps changing")
        return current

    def settle(self, known: CachedBoard) -> Awaitable[None]:
        """Once this is done, nothing begun under an older revision is under way or unrecorded."""
        return self._settling.ask(known, partial(self._settle, known))

    async def _settle(self, known: CachedBoard) -> None:
        deadline = time.monotonic() + PATIENCE
        while await self._documents.settle(known.board, known.shards):
            if time.monotonic() > deadline:
                raise Unavailable("An action on this board has not been finished yet")
            await asyncio.sleep(0.02)

    def revised(self, board: Board) -> Board:
        return replace(board, revision=max(board.revision + 1, self._clock.now()))

    async def put(
        self, old: CachedBoard | None, board: Board, due: int = 0, afresh: bool = False
    ) -> CachedBoard:
        """Make a new revision. Once this returns it is settled, and the tables hold all that came before.

        The janitor looks at the board when it is `due`.
        """
        expected = old.document if old else b""
        document, place = await self._documents.put_board(expected, self.revised(board), due, afresh)
        known = self._remember(board.name, document)
        await self._tables.wait_for([place])
        if old or len(known.shards) > 1:
            await self._settle_newest(known)
        return known

    async def _settle_newest(self, known: CachedBoard | None) -> None:
        while known:
            with suppress(Stale):
                await self.settle(known)
                return await self._tables.wait_for_board(known.tables()) if len(known.shards) > 1 else None
            known = await self.fresh(known.board.name)

    async def pause(self, known: CachedBoard) -> CachedBoard:
        """Make writers wait, so that the record tells all there is. The next revision ends the pause."""
        paused = await self.put(known, replace(known.board, paused_until=self._clock.now() + PAUSE))
        await self._tables.wait_for_board(paused.tables())
        return paused

    async def resume(self, known: CachedBoard) -> CachedBoard:
        return await self.put(known, replace(known.board, paused_until=0))
