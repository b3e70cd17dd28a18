"""One process's connections to Redis and to the record."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

from live.batching import Lanes, Lists, give_way
from live.clock import SECOND, Clock, Ids
from live.errors import Unavailable
from live.record.sql.database import Record, Transaction
from live.service.current.catalog import Catalog
from live.service.current.freshness import Freshness
from live.service.features import Feature, Features
from live.service.reads.tails import Tails
from live.settings import Settings
from live.store.best_cache import BestCache
from live.store.connection import Store
from live.store.documents import Documents, Kind
from live.store.keys import Keyspace, partitions_for
from live.store.reader import Reader
from live.store.receipts import Receipts
from live.store.subscriber import Subscriber
from live.store.writer import Writer

P = ParamSpec("P")
T = TypeVar("T")

_SHORT_WORK = 0.002
"""Seconds. Turns that take less in all follow one another closely, so that their arrays share a flush."""


class Backend:
    def __init__(
        self,
        settings: Settings,
        clock: Clock,
        record: Record,
        store: Store,
        keyspace: Keyspace,
        features: Features,
        cached_shards: int,
    ) -> None:
        self.settings = settings
        self.archive_after = int(settings.archive_after * SECOND)
        self.features = features
        self.clock = clock
        self.ids = Ids()
        self.record = record
        self.store = store
        self.keyspace = keyspace
        self.tasks = store.tasks
        self.lists = Lists(self.tasks)
        self.shared_reads = Lanes[Any, Any](lambda key, asks: key[0](key, asks), self.tasks)
        """As `lists`, but those that come while one is being served wait for the next."""
        self.subscriber = Subscriber(store)
        receipts = Receipts(store, self.subscriber)
        self.documents = Documents(store, receipts, keyspace)
        self.reader = Reader(store)
        self.tails = Tails(self.reader, self.tasks)
        self.writer = Writer(
            store, receipts, clock, settings.linger, [lua for each in features for lua in each.lua]
        )
        self.best_cache = BestCache()
        self.tables = Freshness(record, store, self.documents, self.reader)
        self.catalog = Catalog(self, cached_shards)
        self._turn = asyncio.Lock()
        self._gave_way_at = 0.0

    async def recorded(
        self, job: Callable[Concatenate[Transaction, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        """Read the tables once they hold all that was acknowledged, on any board."""
        await self.tables.wait_for_all()
        return await self.record.read(job, *args, **kw)

    async def put_document(self, kind: Kind, name: str, document: bytes, expires: int = 0) -> None:
        """Return once the tables have it. An empty one deletes."""
        await self.tables.wait_for(filter(None, [await self.documents.put(kind, name, document, expires)]))

    async def take_turn(self) -> None:
        """Call before long work. Between two turns, reads are answered and flushes leave."""
        async with self._turn:
            if time.monotonic() - self._gave_way_at < _SHORT_WORK:
                return await asyncio.sleep(0)
            await give_way()
            self._gave_way_at = time.monotonic()

    async def _keep_time(self) -> None:
        while True:
            with suppress(Unavailable):
                await self.store.set_clock(self.clock)
            await asyncio.sleep(10)


async def count_partitions(store: Store, record: Record) -> int:
    return partitions_for(clustered=await store.nodes() != [None], postgres=record.postgres)


@asynccontextmanager
async def connected(
    settings: Settings,
    clock: Clock | None = None,
    features: Sequence[Feature] = (),
    cached_shards: int = 20_000,
) -> AsyncIterator[Backend]:
    async with AsyncExitStack() as stack:
        record, store = Record(settings.database_url), Store(settings.redis_url)
        stack.callback(record.close)
        stack.push_async_callback(store.close)
        keyspace = Keyspace(settings.partitions or await count_partitions(store, record))
        backend = Backend(
            settings, clock or Clock(), record, store, keyspace, Features(features), cached_shards
        )
        backend.tasks.spawn(backend._keep_time())
        yield backend
