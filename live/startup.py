"""What is checked once before a server starts: that Redis and the record are fit, and belong together."""

import asyncio
import hmac
import time
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from live.errors import Misconfigured
from live.record.migrate import migrate
from live.record.sql.database import Record
from live.record.upkeep import recorders
from live.record.writing import journal
from live.service.backend import count_partitions
from live.settings import Settings
from live.store.connection import Store
from live.store.fitness import check_redis
from live.store.keys import RECORDERS, Keyspace
from live.store.log import Log, discard
from live.store.presence import present


async def prepare(settings: Settings) -> Settings:
    """Migrates the record, and returns the settings with a token secret."""
    async with AsyncExitStack() as stack:
        record, store = Record(settings.database_url), Store(settings.redis_url)
        stack.callback(record.close)
        stack.push_async_callback(store.close)
        await check_redis(store)
        await asyncio.to_thread(migrate, record)
        journal_db = journal.open_journal(settings.database_url)
        stack.callback(journal_db.close)
        await asyncio.to_thread(journal.prepare, journal_db, record)
        partitions = await count_partitions(store, record)
        identity, secret = await record.read(recorders.identity)
        if record.postgres:
            await _check_record_is_free(store, record)
        log = Log(store, Keyspace(partitions), identity)
        try:
            await _claim_redis(log, journal_db, identity)
        except Misconfigured:
            if not settings.snapshot:
                raise
            # The private Redis is nobody else's, so its snapshot is from before the record was replaced.
            Path(settings.snapshot).unlink(missing_ok=True)
            await discard(store)
            await _claim_redis(log, journal_db, identity)
        if settings.archive_url:
            from live.record.rankings.files import Files

            await Files(settings.archive_url, record).check()
    derived = hmac.new(secret.encode(), settings.api_key.encode(), "sha256").hexdigest()
    return replace(settings, token_secret=settings.token_secret or derived, partitions=partitions)


async def _check_record_is_free(store: Store, record: Record) -> None:
    """A recorder that keeps renewing its row, but is not seen in this Redis, works with another one.

    The wait is bounded, because the row of a dead recorder whose clock was ahead lapses late.
    """
    first: dict[str, int] = {}
    for _ in range(25):
        running = await record.read(recorders.recorders, time.time_ns() // 1000)
        here = await present(store, RECORDERS)
        strangers = {name: until for name, until in running.items() if name not in here}
        if not strangers:
            return
        if any(until > first.setdefault(name, until) + 1_500_000 for name, until in strangers.items()):
            raise Misconfigured(
                "the record is in use with another Redis: give every host the same REDIS_URL, "
                "or stop the other servers first"
            )
        await asyncio.sleep(0.2)


async def _claim_redis(log: Log, journal_db: Record, identity: str) -> None:
    heads = await log.heads()
    if any(head.record != identity for head in heads.values()) or await log.claim() != identity:
        raise Misconfigured(
            "this Redis belongs to another record: give every host the same DATABASE_URL, or, to replace "
            "what Redis holds, stop the other server and run `live rebuild`"
        )
    checkpoints = await journal_db.read(journal.checkpoints)
    for number, head in heads.items():
        if (head.epoch, head.recorded) > checkpoints[number][:2]:
            raise Misconfigured(
                "Redis is ahead of the record, as it is after a backup is restored: to go back to what "
                "the record holds, run `live rebuild`"
            )
    await log.shut_other_layouts(heads)
