"""The recorder's work on derived boards: which have work, and which recorder may do it.

A recorder claims a board by making a new revision of it and noting the claim in the record. Redis then
refuses whatever a slower recorder still sends, and the record whatever it still writes.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from live.derived.reviewing import review
from live.derived.stepping import step
from live.record import derived_sources, derived_work
from live.record.derived_work import Ousted, Waiting
from live.service.backend import Backend
from live.service.boards import lifecycle
from live.service.catalog import CachedBoard
from live.store.connection import Stale
from live.store.keys import PLACES

_AT_ONCE = 2
_AFTER_A_CHANGE, _AFTER_AN_ERROR, _FOR_OTHERS_WORK = 0.02, 0.5, 0.1
"""Seconds until the next look."""


class Updater:
    def __init__(self, backend: Backend, complain: Callable[[Exception], None]) -> None:
        self.wanted = asyncio.Event()
        """Set when there is work that should not wait for the next look."""
        self._backend = backend
        self._complain = complain
        self._claims: dict[int, int] = {}
        self._busy: set[int] = set()
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._next_look: asyncio.TimerHandle | None = None

    async def look(self, share: range) -> None:
        """Called every two seconds, and when `wanted` is set. `share` is the homes this recorder has."""
        record = self._backend.record
        for waiting in await record.read(derived_work.waiting, share) if share else ():
            if waiting.id not in self._busy:
                self._busy.add(waiting.id)
                self._backend.tasks.spawn(self._attend(waiting))
        if self._next_look:
            self._next_look.cancel()
        # Another recorder may hold a source, and its news does not wake this one.
        if 0 < len(share) < PLACES and await record.read(derived_work.has_boards, share):
            self._next_look = asyncio.get_running_loop().call_later(_FOR_OTHERS_WORK, self.wanted.set)

    async def _attend(self, waiting: Waiting) -> None:
        try:
            async with self._turns:
                await self._take_a_step(waiting)
        except Stale:
            await asyncio.sleep(_AFTER_A_CHANGE)
        except Exception as error:
            self._claims.pop(waiting.id, None)  # What was sent may yet arrive, and a new claim shuts it out.
            if not isinstance(error, Ousted):
                self._complain(error)
            await asyncio.sleep(_AFTER_AN_ERROR)
        finally:
            self._busy.discard(waiting.id)
            self.wanted.set()

    async def _take_a_step(self, waiting: Waiting) -> None:
        backend = self._backend
        known = await backend.catalog.fresh(waiting.name)
        if not (known and known.board.id == waiting.id and known.board.rules.from_):
            self._claims.pop(waiting.id, None)
            return await backend.record.write(derived_sources.drop_some, waiting.id)
        if known.board.resharding:
            raise Stale
        await lifecycle.check_writable(backend, known)
        try:
            await step(backend, await review(backend, await self._claimed(known)))
        except Stale:
            with suppress(Stale):  # A shard may have yet to hear of the revision.
                await backend.catalog.settle(known)
            raise

    async def _claimed(self, known: CachedBoard) -> CachedBoard:
        board = known.board
        if self._claims.get(board.id) != board.claim:
            claim = board.revision + 1
            known = await self._backend.catalog.put(known, replace(board, claim=claim))
            await self._backend.record.write(derived_work.hold, board.id, claim)
            self._claims[board.id] = claim
        return known
