"""The tails of banded rankings, cached in each process and read from the shards about ten times a second."""

import time
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from live.batching import Shared, Tasks, collect
from live.errors import Unavailable
from live.ranking.bands import Spread
from live.ranking.pages import Bands, Edges
from live.store.connection import Stale
from live.store.reader import Reader, Table

_FRESH, _USABLE = 0.08, 0.15
"""Seconds after which a tail is read again, and after which a reader waits for that."""
_MOST_KEPT = 256

Tables = tuple[Table, ...]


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
        self._tasks = tasks
        self._known: OrderedDict[Tables, Tail] = OrderedDict()
        self._reading: Shared[Tail] = Shared(tasks)
        self._refreshing: set[Tables] = set()

    async def recent(self, tables: Tables) -> Tail:
        tail = self._known.get(tables)
        age = time.monotonic() - tail.read_at if tail else _USABLE
        if not tail or age >= _USABLE:
            return await self.fresh(tables)
        if age > _FRESH and tables not in self._refreshing:
            self._refreshing.add(tables)
            self._tasks.spawn(self._refresh(tables))
        return tail

    async def fresh(self, tables: Tables) -> Tail:
        return await self._reading.ask(tables, partial(self._read, tables))

    async def _refresh(self, tables: Tables) -> None:
        with suppress(Stale, Unavailable):  # The next reader to wait for it is told.
            await self.fresh(tables)
        self._refreshing.discard(tables)

    async def _read(self, tables: Tables) -> Tail:
        began, old = time.monotonic(), self._known.get(tables)
        shards = [
            _ShardTail(*answer)
            for _, answer in await collect(self._reader.ask(t, b"", Bands()) for t in tables)
        ]
        counts = [dict(shard.counts) for shard in shards]
        survey = next((name for name in reversed(counts[0]) if all(name in own for own in counts)), b"")
        edges = old.edges if old and old.survey == survey else None
        if survey and edges is None:
            packed = (await self._reader.ask(tables[0], b"", Edges(survey)))[1]
            survey, edges = (b"", None) if packed is False else (survey, Spread.unpack_edges(packed))
        worst = max((shard.worst for shard in shards if shard.total), default=0)
        spread = Spread(edges or (), (own[survey] for own in counts), worst) if survey else None
        total, leaders = sum(shard.total for shard in shards), sum(shard.leaders for shard in shards)
        self._known.pop(tables, None)
        tail = self._known[tables] = Tail(total, leaders, worst, spread, survey, edges or (), began)
        if len(self._known) > _MOST_KEPT:
            self._known.popitem(last=False)
        return tail
