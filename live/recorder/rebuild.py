"""Filling partitions again from the record."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Mapping

from live import metrics
from live.ranking.board import decode_board
from live.record import boards, marks
from live.recorder.contents import contents, documents, load, load_all
from live.service.backend import Backend, connected
from live.settings import Settings
from live.store.keys import OWNER, Partition, partition_of, partitions, shards_in
from live.store.log import Log, Step

logger = logging.getLogger(__name__)


async def rebuild(backend: Backend, log: Log, lost: Mapping[Partition, marks.Mark]) -> None:
    """They stay closed until they are whole. A new epoch fences out all that was under way."""
    began, record = time.monotonic(), backend.record
    begun = await record.write(
        marks.begin_epochs, [(partition.number, mark) for partition, mark in lost.items()]
    )
    terms = {partition: begun[partition.number].epoch for partition in lost}
    await asyncio.gather(*(log.begin_epoch(p, terms[p], begun[p.number].token) for p in lost))

    steps: defaultdict[Partition, list[Step]] = defaultdict(list)
    async for key in backend.store.scan():
        if (partition := partition_of(key)) and key != partition.head:
            steps[partition].append(("UNLINK", key, ()))
    await load(log, terms, steps)

    stored = await record.read(boards.documents)
    await load(log, terms, await documents(record, stored))
    every = [decode_board(document) for document in stored]
    steps.clear()
    for generations in [(b, b.generation) for b in every], [(b, b.loading) for b in every if b.loading]:
        affected = {}
        for board, generation in generations:
            for shard in shards_in(board.name, generation):
                if shard.partition in lost:
                    affected[board.id] = board, generation
                    steps[shard.partition].append(("HSET", shard.state, ("revision", str(board.revision))))
        await load_all(log, terms, contents(record, [*affected.values()], lost, backend.clock.now()))
    await load(log, terms, steps)

    await asyncio.gather(*(log.open(partition, terms[partition]) for partition in lost))
    if any(mark.epoch for mark in lost.values()):
        metrics.REBUILDS.inc(len(lost))
        seconds = round(time.monotonic() - began, 2)
        logger.info("rebuilt Redis from the record", extra={"partitions": len(lost), "seconds": seconds})


async def discard(settings: Settings) -> None:
    """Without its head a partition is closed, and the recorder drops the rest when it rebuilds it."""
    async with connected(settings) as backend:
        keys = [OWNER, *(partition.head for partition in partitions)]
        await asyncio.gather(*(backend.store.command(key, "UNLINK", key) for key in keys))
