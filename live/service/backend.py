"""One process's connections to Redis and to the record."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from live.clock import Clock
from live.errors import Unavailable
from live.record.database import Record
from live.service.catalog import Catalog
from live.settings import Settings
from live.store.connection import Store
from live.store.documents import Documents
from live.store.reader import Reader
from live.store.receipts import Receipts
from live.store.subscriber import Subscriber
from live.store.writer import Writer


class Backend:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self.settings = settings
        self.clock = clock
        self.record = Record(settings.database_url)
        self.store = Store(settings.redis_url)
        self.tasks = self.store.tasks
        self.subscriber = Subscriber(self.store)
        receipts = Receipts(self.store, self.subscriber)
        self.documents = Documents(self.store, receipts)
        self.reader = Reader(self.store)
        self.writer = Writer(self.store, receipts, clock, settings.linger)
        self.catalog = Catalog(self.documents, clock, self.tasks)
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


@asynccontextmanager
async def connected(settings: Settings, clock: Clock | None = None) -> AsyncIterator[Backend]:
    backend = Backend(settings, clock or Clock())
    backend.tasks.spawn(backend._keep_time())
    try:
        yield backend
    finally:
        await backend.store.close()
        backend.record.close()
