"""The boards that this process knows, and running work again when its board has changed under it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from cachetools import LRUCache
from msgspec.structs import replace

from live.batching import Gathered, Shared
from live.errors import Refusal, Unavailable, unknown_board
from live.ranking import fields, patterns
from live.ranking.board import Board
from live.record import boards
from live.service.current.revision import PATIENCE, NotWritable, Revision
from live.service.current.steps import take_steps
from live.store.documents import BoardChange
from live.store.stale import Stale

if TYPE_CHECKING:
    from live.service.backend import Backend

T = TypeVar("T")
Job = Callable[[Revision], Awaitable[T]]

_LIFETIME = 600.0
_UNDOUBTED = {"unavailable", "unranked", "rate_limited"}


def _shards(revision: Revision) -> int:
    return len(revision.shards)


class Catalog:
    def __init__(self, backend: "Backend", most_shards: int) -> None:
        """`most_shards` is of all the boards in the cache."""
        self.settling: Shared[None] = Shared(backend.tasks)
        self._stepping: Shared[Revision] = Shared(backend.tasks)
        self._rosters = Gathered[None, str, dict[str, tuple[str, ...]]](
            lambda _, names: backend.record.read(boards.rosters_over, names), backend.tasks
        )
        self._backend = backend
        self._cache: LRUCache[str, Revision] = LRUCache(most_shards, _shards)

    def cached(self, name: str) -> Revision | None:
        try:
            revision = self._cache[name]
        except KeyError:
            return None
        return revision if revision.expires > time.monotonic() else None

    async def fresh(self, name: str) -> Revision | None:
        """A prefix gives its family's roster, so a name that a user has sent must be checked first."""
        if not patterns.is_prefix(name):
            fields.board_name(name)
        if document := await self._backend.documents.board(name):
            return self._remember(name, document)
        self._cache.pop(name, None)
        return None

    def _remember(self, name: str, document: bytes) -> Revision:
        revision = self.cached(name)
        if revision is None or revision.document != document:
            revision = Revision(self._backend, document)
        self._cache[name], revision.expires = revision, time.monotonic() + _LIFETIME
        return revision

    async def use(self, name: str, job: Job[T], trust_cache: bool = False) -> T:
        """Run `job` under the newest revision, and again whenever that changes before it is done.

        `trust_cache` saves a round trip, for a job that cannot succeed without Redis checking the revision.
        """
        revision = (trust_cache and self.cached(name)) or await self.fresh(name)
        deadline = time.monotonic() + PATIENCE
        while revision:
            try:
                return await job(revision)
            except Stale as stale:
                revision = await self.recover(revision, deadline, isinstance(stale, NotWritable))
            except Refusal as refusal:  # It stands only if the revision that it was based on does.
                if refusal.code in _UNDOUBTED:
                    raise
                current = await self.fresh(name)
                if current and current.document == revision.document:
                    raise
                revision = current
        raise unknown_board(name)

    async def use_if_there(self, name: str, job: Job[T], trust_cache: bool = False) -> T | None:
        try:
            return await self.use(name, job, trust_cache)
        except Refusal as refusal:
            if refusal.code != "unknown_board":
                raise
            return None

    async def use_at_once(self, name: str, job: Job[T]) -> T | None:
        """Run `job` under the cached revision. None if there is none, or if it would have to be doubted."""
        try:
            return await job(revision) if (revision := self.cached(name)) else None
        except (Stale, Refusal):
            return None

    async def attempt(self, revision: Revision, job: Job[object]) -> bool:
        """Run `job` once. False if the board has changed, and the cache then has the newest revision."""
        try:
            await job(revision)
        except Stale as stale:
            await self.recover(revision, time.monotonic() + PATIENCE, isinstance(stale, NotWritable))
            return False
        return True

    async def recover(self, revision: Revision, deadline: float, to_write: bool = False) -> Revision | None:
        """The revision to plan again with.

        If it is the same, then a shard has yet to hear of it, a player is locked, or writes are paused.
        """
        if to_write and not revision.board.resharding:
            with suppress(Stale):
                await self.take_steps(revision)
        current = await self.fresh(revision.board.name)
        if current and current.document == revision.document:
            if revision.board.reworking:
                if time.monotonic() > deadline:
                    raise Unavailable("The board is being worked out again under new rules")
                await asyncio.sleep(0.1)
                return await self.fresh(revision.board.name)
            if to_write and revision.board.needs_new_keys:
                raise Unavailable("The board is being resharded")
            if time.monotonic() > deadline:
                raise Unavailable("The board is being changed")
            await asyncio.sleep(0.01)
            with suppress(Stale):
                await revision.settle()
        elif time.monotonic() > deadline + PATIENCE:
            raise Unavailable("The board keeps changing")
        return current

    async def take_steps(self, revision: Revision, patience: float | None = PATIENCE) -> Revision:
        """All who wait for a board's steps share the work, which goes on after `patience` has run out."""
        try:
            async with asyncio.timeout(patience):
                return await self._stepping.ask(revision, partial(take_steps, revision))
        except TimeoutError:
            raise Unavailable("The board is still being copied for its freeze") from None

    async def create(self, board: Board) -> Revision | None:
        """None if someone else has just made a board of that name."""
        board = replace(board, families=(await self._rosters.ask(None, board.name))[board.name])
        return await self.put(b"", board, board.next_chore(self._backend.archive_after))

    async def put(self, expected: bytes, board: Board, due: int = 0, afresh: bool = False) -> Revision | None:
        """None unless `expected` still stood. The janitor looks at the board when it is `due`."""
        backend = self._backend
        revised = board.revised(backend.clock.now())
        document, place = await backend.documents.put_board(BoardChange(expected, revised, due, afresh))
        if not place:
            return None
        revision = self._remember(board.name, document)
        await backend.tables.wait_for([place])
        if expected or len(revision.shards) > 1:
            await self._settle_newest(revision)
        return revision

    async def _settle_newest(self, revision: Revision | None) -> None:
        while revision:
            with suppress(Stale):
                await revision.settle()
                if len(revision.shards) > 1:
                    await revision.wait_for_tables()
                return
            revision = await self.fresh(revision.board.name)
