"""The tails of banded rankings, cached in each process and read from the shards about ten times a second."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache

from live.batching import Shared, Tasks, collect
from live.ranking.bands import Spread
from live.ranking.pages import Bands, Edges
from live.store.reader import Ladder, Reader

_FRESH, _USABLE = 0.08, 0.15
"""Seconds after which a tail is read again, and after which a reader waits for that."""
_MOST_KEPT = 256

Ladders = tuple[Ladder, ...]


class _ShardTail(NamedTuple):
    """A shard's answer to `Bands`."""

    total: int
    leaders: int
    worst: int
    counts: Sequence[tuple[bytes, bytes]]
    """Each survey that it has counted in full, with the counts."""


class Tail(NamedTuple):
    total: int
    leaders: int
    worst: int
    """No score is worse, though none may be as bad any more."""
    spread: Spread | None
    """None unless all shards have counted the same bands."""
    survey: bytes
    edges: Sequence[float]
    read_at: float


class Tails:
    def __init__(self, reader: Reader, tasks: Tasks) -> None:
        self._reader = reader
        self._cache: LRUCache[Ladders, Tail] = LRUCache(_MOST_KEPT)
        self._reading: Shared[Tail] = Shared(tasks)
        self._refreshing: set[Ladders] = set()

    async def recent(self, ladders: Ladders) -> Tail:
        tail = self._cache.get(ladders)
        age = time.monotonic() - tail.read_at if tail else _USABLE
        if not tail or age >= _USABLE:
            return await self.fresh(ladders)
        if age > _FRESH and ladders not in self._refreshing:
            self._refreshing.add(ladders)
            # If this fails, the next reader to wait for the tail is told.
            self.fresh(ladders).add_done_callback(lambda _: self._refreshing.discard(ladders))
        return tail

    def fresh(self, ladders: Ladders) -> asyncio.Future[Tail]:
        return self._reading.ask(ladders, partial(self._read, ladders))

    async def _read(self, ladders: Ladders) -> Tail:
        began, old = time.monotonic(), self._cache.get(ladders)
        shards = [
            _ShardTail(*answer)
            for _, answer in await collect(self._reader.ask(t, b"", Bands()) for t in ladders)
        ]
        counts = [dict(shard.counts) for shard in shards]
        survey = next((name for name in reversed(counts[0]) if all(name in own for own in counts)), b"")
        edges = old.edges if old and old.survey == survey else None
        if survey and edges is None:
            packed = (await self._reader.ask(ladders[0], b"", Edges(survey)))[1]
            survey, edges = (b"", None) if packed is False else (survey, Spread.unpack_edges(packed))
        worst = max((shard.worst for shard in shards if shard.total), default=0)
        spread = Spread(edges or (), (own[survey] for own in counts), worst) if survey else None
        total, leaders = sum(shard.total for shard in shards), sum(shard.leaders for shard in shards)
        tail = self._cache[ladders] = Tail(total, leaders, worst, spread, survey, edges or (), began)
        return tail
