"""What is checked once before a server starts: that Redis and the record are fit, and belong together."""

import asyncio
import hmac
import time
from contextlib import AsyncExitStack
from dataclasses import replace

from live.errors import Misconfigured
from live.record import marks
from live.record.database import Record
from live.record.migrate import migrate
from live.settings import Settings
from live.store.connection import Store
from live.store.fitness import check_redis
from live.store.keys import OWNER, RECORDERS, partitions
from live.store.presence import present


async def prepare(settings: Settings) -> Settings:
    """Migrates the record, and returns the settings with a token secret."""
    async with AsyncExitStack() as stack:
        record, store = Record(settings.database_url), Store(settings.redis_url)
        stack.callback(record.close)
        stack.push_async_callback(store.close)
        await check_redis(store)
        await asyncio.to_thread(migrate, record)
        identity, secret = await record.read(marks.identity)
        if record.postgres:
            await _check_record_is_free(store, record)
        await _claim_redis(store, record, identity)
        if settings.archive_url:
            from live.record.files import Files

            Files(settings.archive_url, record)
    derived = hmac.new(secret.encode(), settings.api_key.encode(), "sha256").hexdigest()
    return replace(settings, token_secret=settings.token_secret or derived)


async def _check_record_is_free(store: Store, record: Record) -> None:
    """A recorder that keeps renewing its row, but is not seen in this Redis, works with another one.

    The wait is bounded, because the row of a dead recorder whose clock was ahead lapses late.
    """
    first: dict[str, int] = {}
    for _ in range(25):
        recorders = await record.read(marks.recorders, time.time_ns() // 1000)
        here = await present(store, RECORDERS)
        strangers = {name: until for name, until in recorders.items() if name not in here}
        if not strangers:
            return
        if any(until > first.setdefault(name, until) + 1_500_000 for name, until in strangers.items()):
            raise Misconfigured(
                "the record is in use with another Redis: give every host the same REDIS_URL, "
                "or stop the other servers first"
            )
        await asyncio.sleep(0.2)


async def _claim_redis(store: Store, record: Record, identity: str) -> None:
    heads = await asyncio.gather(
        *(store.command(p.head, "HMGET", p.head, "record", "epoch", "recorded") for p in partitions)
    )
    owners = {owner for owner, _, _ in heads if owner}
    if owners <= {identity.encode()} and not await store.command(OWNER, "EXISTS", OWNER):
        await store.command(OWNER, "SET", OWNER, identity, "NX")
    if owners | {await store.command(OWNER, "GET", OWNER)} != {identity.encode()}:
        raise Misconfigured(
            "this Redis belongs to another record: give every host the same DATABASE_URL, or, to replace "
            "what Redis holds, stop the other server and run `live rebuild`"
        )
    for (owner, epoch, recorded), mark in zip(heads, await record.read(marks.read)):
        if owner and (int(epoch), int(recorded)) > mark[:2]:
            raise Misconfigured(
                "Redis is ahead of the record, as it is after a backup is restored: to go back to what "
                "the record holds, run `live rebuild`"
            )
