"""Puts partitions right that lack something which the record holds.

One that has only gone back in time is repaired. Any other is rebuilt: it gets its documents, and opens
with its shards waiting for `filling.py`. Either way a new epoch fences out all that was under way.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import aclosing, suppress

from live import metrics
from live.errors import Unavailable
from live.ranking.damage import Damage
from live.record.sql.database import Record
from live.record.writing import journal
from live.record.writing.journal import Checkpoint
from live.record.writing.trimming import KEPT_BYTES
from live.recorder import contents, repair
from live.service.backend import Backend, connected
from live.settings import Settings
from live.store import log as logs
from live.store.connection import ScriptFailed
from live.store.documents import LogPlace
from live.store.keys import EVERY_PARTITION, RECORDERS, Partition
from live.store.loading import Loader
from live.store.presence import present

logger = logging.getLogger(__name__)


class Mender:
    def __init__(self, backend: Backend, journal_db: Record, log: logs.Log) -> None:
        self._backend = backend
        self._journal = journal_db
        self._log = log

    async def mend(self, lost: Mapping[Partition, Checkpoint]) -> None:
        """Each comes with the journal's checkpoint."""
        try:
            repaired = await self._repair_some(lost)
        except Exception as error:
            may_pass = isinstance(error, Unavailable | journal.CheckpointMoved)
            if isinstance(error, ScriptFailed) or not may_pass:  # Then the next attempt is a rebuild.
                await asyncio.gather(*map(self._log.shut, lost))
            raise
        if others := {partition: at for partition, at in lost.items() if partition not in repaired}:
            await self._rebuild(others)
            if any(checkpoint.epoch for checkpoint in others.values()):
                metrics.REBUILDS.inc(len(others))
                logger.info("rebuilding Redis from the record", extra={"partitions": len(others)})

    async def _repair_some(self, lost: Mapping[Partition, Checkpoint]) -> set[Partition]:
        began, damage, inspected = time.monotonic(), Damage(), {}
        for partition, found in zip(lost, await asyncio.gather(*map(self._log.inspect, lost))):
            if found and await self._add_damage(damage, partition, found):
                inspected[partition] = found
        if inspected:
            await self._repair({partition: lost[partition] for partition in inspected}, inspected, damage)
            metrics.REPAIRS.inc(len(inspected))
            told = {"partitions": len(inspected), "seconds": round(time.monotonic() - began, 2)}
            logger.info("repaired Redis from the record", extra=told)
        return set(inspected)

    async def _add_damage(self, damage: Damage, partition: Partition, found: logs.Inspection) -> bool:
        """False if the journal cannot tell what the partition lacks."""
        start = Checkpoint(*found.checkpoint)
        missed = await self._journal.read(journal.since, partition.number, start, KEPT_BYTES)
        if missed is not None:
            await asyncio.to_thread(damage.add, found.entries, recorded=False)
            await asyncio.to_thread(damage.add, missed, recorded=True)
        return missed is not None

    async def _repair(
        self,
        lost: Mapping[Partition, Checkpoint],
        inspected: Mapping[Partition, logs.Inspection],
        damage: Damage,
    ) -> None:
        backend, begun = self._backend, await self._begin_epochs(lost, afresh=False)
        await asyncio.gather(*(self._log.begin_repair(p, begun[p].epoch, inspected[p]) for p in lost))
        await self._wait_for_tables()
        mending = backend.record.produce(lambda db: repair.mending(db, backend.keyspace, damage))
        async with aclosing(mending):
            await self._loader(begun).load_all(mending)
        await self._open(begun)

    async def _rebuild(self, lost: Mapping[Partition, Checkpoint]) -> None:
        begun = await self._begin_epochs(lost, afresh=True)
        await asyncio.gather(*(self._log.begin_rebuild(p, at.epoch, at.ticket) for p, at in begun.items()))
        loader = self._loader(begun)
        await loader.clear(self._backend.keyspace)
        await self._wait_for_tables()
        await loader.load_all(contents.of_documents(self._backend, with_closed_shards=True))
        await self._open(begun)

    async def _begin_epochs(
        self, lost: Mapping[Partition, Checkpoint], afresh: bool
    ) -> dict[Partition, Checkpoint]:
        ended = {partition.number: checkpoint for partition, checkpoint in lost.items()}
        begun = await self._journal.write(journal.begin_epochs, ended, afresh)
        return {partition: begun[partition.number] for partition in lost}

    def _loader(self, begun: Mapping[Partition, Checkpoint]) -> Loader:
        return Loader(self._backend.store, {partition: at.epoch for partition, at in begun.items()})

    async def _wait_for_tables(self) -> None:
        """A board's document may have come through any partition, so they must hold all of the journal."""
        checkpoints = await self._journal.read(journal.checkpoints)
        places = [LogPlace(partition, *at.place) for partition, at in zip(EVERY_PARTITION, checkpoints)]
        await self._backend.tables.wait_for(places, patience=300)

    async def _open(self, begun: Mapping[Partition, Checkpoint]) -> None:
        await asyncio.gather(*(self._log.open(p, at.epoch, at.ticket) for p, at in begun.items()))


async def discard(settings: Settings, progress: Callable[[str], None]) -> bool:
    """Clear Redis. If a recorder is running, wait for it to rebuild, and return True."""
    async with connected(settings) as backend:
        await logs.discard(backend.store)
        began = time.monotonic()
        while await present(backend.store, RECORDERS):
            with suppress(Unavailable):
                if not await backend.documents.count_unfilled():
                    return True
            infos = [await backend.store.info(node, "memory") for node in await backend.store.nodes()]
            size = sum(int(info["used_memory"]) for info in infos) // 2**20
            progress(f"Rebuilding for {time.monotonic() - began:.0f} s: Redis holds {size:,} MiB")
            await asyncio.sleep(0.2)
        return False
