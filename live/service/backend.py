"""One process's connections to Redis and to the record."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from live.batching import Shared
from live.clock import Clock, Ids
from live.errors import Unavailable
from live.record.database import Record
from live.service.catalog import CachedBoard, Catalog
from live.service.freshness import Freshness
from live.service.reads.tails import Tails
from live.settings import Settings
from live.store.best_cache import BestCache
from live.store.connection import Store
from live.store.documents import Documents
from live.store.keys import Keyspace, partitions_for
from live.store.reader import Reader
from live.store.receipts import Receipts
from live.store.subscriber import Subscriber
from live.store.writer import Writer


class Backend:
    def __init__(
        self, settings: Settings, clock: Clock, record: Record, store: Store, keyspace: Keyspace
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.ids = Ids()
        self.record = record
        self.store = store
        self.keyspace = keyspace
        self.tasks = store.tasks
        self.subscriber = Subscriber(store)
        receipts = Receipts(store, self.subscriber)
        self.documents = Documents(store, receipts, keyspace)
        self.reader = Reader(store)
        self.tails = Tails(self.reader, self.tasks)
        self.writer = Writer(store, receipts, clock, settings.linger)
        self.best_cache = BestCache()
        self.tables = Freshness(record, store, self.documents, self.reader)
        self.catalog = Catalog(self.documents, self.tables, keyspace, clock, self.tasks)
        self.board_steps: Shared[CachedBoard] = Shared(self.tasks)
        """Lets all who wait for a board's next step share the work."""
        self._turn = asyncio.Lock()

    async def take_turn(self) -> None:
        """Call before long work. Between two turns, reads are answered and flushes leave."""
        async with self._turn:
            await asyncio.sleep(0)

    async def _keep_time(self) -> None:
        while True:
            with suppress(Unavailable):
                await self.store.set_clock(self.clock)
            await asyncio.sleep(10)


async def count_partitions(store: Store, record: Record) -> int:
    return partitions_for(clustered=await store.nodes() != [None], postgres=record.postgres)


@asynccontextmanager
async def connected(settings: Settings, clock: Clock | None = None) -> AsyncIterator[Backend]:
    async with AsyncExitStack() as stack:
        record, store = Record(settings.database_url), Store(settings.redis_url)
        stack.callback(record.close)
        stack.push_async_callback(store.close)
        keyspace = Keyspace(settings.partitions or await count_partitions(store, record))
        backend = Backend(settings, clock or Clock(), record, store, keyspace)
        backend.tasks.spawn(backend._keep_time())
        yield backend
