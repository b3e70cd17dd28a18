"""Filling partitions again from the record."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Container, Mapping
from contextlib import suppress

from live import metrics
from live.errors import Unavailable
from live.record import boards, journal
from live.record.database import Record
from live.recorder import contents
from live.service.backend import Backend, connected
from live.settings import Settings
from live.store import log as logs
from live.store.documents import LogPlace
from live.store.keys import EVERY_PARTITION, RECORDERS, Partition
from live.store.loading import Contents, Loader
from live.store.presence import present

logger = logging.getLogger(__name__)

_TELL_EVERY = 5.0


async def rebuild(
    backend: Backend, journal_db: Record, log: logs.Log, lost: Mapping[Partition, journal.Checkpoint]
) -> None:
    """They stay closed until they are whole. A new epoch fences out all that was under way."""
    began = time.monotonic()
    begun = await journal_db.write(
        journal.begin_epochs, {p.number: checkpoint for p, checkpoint in lost.items()}
    )
    terms = {partition: begun[partition.number].epoch for partition in lost}
    await asyncio.gather(*(log.begin_epoch(p, terms[p], begun[p.number].ticket) for p in lost))
    loader = Loader(backend.store, terms)
    await loader.clear(backend.keyspace)

    # A board's document may have come through any partition, so the tables must hold all of the journal.
    checkpoints = await journal_db.read(journal.checkpoints)
    await backend.tables.wait_for(
        [LogPlace(p, *at[:2]) for p, at in zip(EVERY_PARTITION, checkpoints)], patience=300
    )
    await loader.load_all(contents.of_documents(backend))
    await loader.load_all(_shards_on(backend, lost, loader))

    await asyncio.gather(*(log.open(partition, terms[partition]) for partition in lost))
    if any(checkpoint.epoch for checkpoint in lost.values()):
        metrics.REBUILDS.inc(len(lost))
        seconds = round(time.monotonic() - began, 2)
        logger.info("rebuilt Redis from the record", extra={"partitions": len(lost), "seconds": seconds})


async def _shards_on(
    backend: Backend, partitions: Container[Partition], loader: Loader
) -> AsyncIterator[Contents]:
    total, done, told_at = await backend.record.read(boards.count), 0, time.monotonic()
    async for documents in contents.board_documents(backend):
        some, revisions = documents.values(), Contents()
        for generations in [(b, b.generation) for b in some], [(b, b.loading) for b in some if b.loading]:
            affected = {}
            for board, generation in generations:
                for shard in backend.keyspace.shards(board.name, generation):
                    if shard.partition in partitions:
                        affected[board.id] = board, generation
                        revisions.add_revision(shard, board.revision)
            await loader.load(await contents.of_surveys(backend, [*affected.values()]))
            async for batch in contents.of_shards(backend, [*affected.values()]):
                yield batch
                if time.monotonic() - told_at > _TELL_EVERY:
                    told_at = time.monotonic()
                    logger.info("rebuilding Redis", extra={"boards_done": done, "boards": total})
        yield revisions
        done += len(some)


async def discard(settings: Settings, progress: Callable[[str], None]) -> bool:
    """Clear Redis. If a recorder is running, wait for it to rebuild, and return True."""
    async with connected(settings) as backend:
        await logs.discard(backend.store)
        began = time.monotonic()
        while await present(backend.store, RECORDERS):
            with suppress(Unavailable):
                await backend.documents.check_open()
                return True
            infos = [await backend.store.info(node, "memory") for node in await backend.store.nodes()]
            size = sum(int(info["used_memory"]) for info in infos) // 2**20
            progress(f"Rebuilding for {time.monotonic() - began:.0f} s: Redis holds {size:,} MiB")
            await asyncio.sleep(0.2)
        return False
