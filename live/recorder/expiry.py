"""Drops what has run out: old rows of the trail, submission ids, named tokens and revocations."""

import asyncio
from functools import partial

from live.clock import SECOND
from live.errors import Refusal, Unavailable
from live.ranking.commands import Trim
from live.ranking.times import DAY
from live.record import boards, chores, documents, seen, trail
from live.service.backend import Backend
from live.service.catalog import CachedBoard
from live.service.sending import to_shards

_CLOCK_ERROR = 30 * DAY
"""Revocations outlast their tokens by this much, or a clock that ran ahead for a while would undo them."""


class Expiry:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._trail_for = int(backend.settings.trail_for * SECOND)
        self._every = min(60 * SECOND, self._trail_for // trail.TRIMS)
        self._expired_at = self._trimmed_at = 0

    async def run_if_due(self) -> None:
        backend, record, now = self._backend, self._backend.record, self._backend.clock.now()
        if not self._expired_at:  # A server that has just started has more urgent work.
            self._expired_at = now - self._every * 9 // 10
        if abs(now - self._expired_at) < self._every:
            return
        self._expired_at = now
        while expired := await record.write(seen.expire, now):
            for name in await record.read(boards.names, expired):
                await self._trim_ids(name)
            await asyncio.sleep(0.05)
        for kind, name in await record.read(documents.expired, now - _CLOCK_ERROR):
            await backend.documents.put(kind, name, b"", 0)
        if abs(now - self._trimmed_at) >= self._trail_for // trail.TRIMS:
            await chores.trim_trail(record, now - self._trail_for)
            self._trimmed_at = now

    async def _trim_ids(self, board_name: str) -> None:
        try:
            await self._backend.catalog.use(board_name, partial(_trim_shards, self._backend))
        except Refusal as error:
            if isinstance(error, Unavailable):  # Any other says that the board has been deleted.
                raise


async def _trim_shards(backend: Backend, known: CachedBoard) -> None:
    shards = [*range(len(known.shards))]
    while shards:
        results = await to_shards(backend, known, {shard: [Trim()] for shard in shards})
        shards = [shard for shard in shards if results[shard][0].status == "more"]
