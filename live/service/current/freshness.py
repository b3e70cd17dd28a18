"""The record's tables follow its journal. Whoever reads them first waits here for what they depend on."""

import asyncio
import time
from collections.abc import Iterable, Sequence

from live.batching import Shared, collect
from live.errors import Unavailable
from live.ranking.pages import Logged
from live.record.sql.database import Record
from live.record.writing import journal
from live.store.connection import Store
from live.store.documents import Documents, LogPlace
from live.store.keys import PLACES
from live.store.log import hurry
from live.store.reader import Ladder, Reader

_HURRY_EVERY = 0.25


class Freshness:
    def __init__(self, record: Record, store: Store, documents: Documents, reader: Reader) -> None:
        self._record = record
        self._store = store
        self._documents = documents
        self._reader = reader
        self._cursors = [journal.Checkpoint(0, 0, b"")] * PLACES
        self._shared: Shared[None] = Shared(store.tasks)

    async def wait_for_board(self, shards: Sequence[Ladder]) -> None:
        """For all that was acknowledged on these shards. Like any read, it can raise Stale."""
        answers = await collect(self._reader.ask(ladder, b"", Logged()) for ladder in shards)
        await self.wait_for(LogPlace(ladder.partition, *place) for ladder, (_, place) in zip(shards, answers))

    async def wait_for_all(self) -> None:
        await self.wait_for(await self._documents.check_open())

    async def wait_for_all_logged(self) -> None:
        """Also for what Redis has applied and nobody has been told of yet."""
        await self.wait_for(await self._documents.log_ends())

    async def wait_for(self, places: Iterable[LogPlace], patience: float = 10) -> None:
        if not (behind := self._behind(places)):
            return
        began, hurried, pause = time.monotonic(), 0.0, 0.002
        while True:
            await self._shared.ask("cursors", self._read_cursors)
            if not (behind := self._behind(behind)):
                return
            now = time.monotonic()
            if now - began > patience:
                raise Unavailable("The record's tables are not keeping up")
            if now - hurried > _HURRY_EVERY:
                hurried = now
                await asyncio.gather(*(hurry(self._store, p) for p in {place.partition for place in behind}))
            await asyncio.sleep(pause)
            pause = min(1.5 * pause, 0.05)

    def _behind(self, places: Iterable[LogPlace]) -> list[LogPlace]:
        return [p for p in places if self._cursors[p.partition.number][:2] < (p.epoch, p.entries)]

    async def _read_cursors(self) -> None:
        self._cursors = await self._record.read(journal.cursors)
