"""Who is there now: recorders, and each board's watchers. Entries that stop being renewed lapse."""

from live.clock import SECOND
from live.store.connection import Store


async def announce(store: Store, key: str, name: str, value: int, now: int, seconds: float) -> None:
    await store.command(key, "HSET", key, name, f"{value} {now + int(seconds * SECOND)}")
    await store.command(key, "EXPIRE", key, 60)


async def present(store: Store, key: str, now: int) -> dict[str, int]:
    flat = await store.command(key, "HGETALL", key)
    entries = {name.decode(): [*map(int, entry.split())] for name, entry in zip(flat[::2], flat[1::2])}
    if gone := [name for name, (_, until) in entries.items() if until < now - 3600 * SECOND]:
        await store.command(key, "HDEL", key, *gone)
    return {name: value for name, (value, until) in entries.items() if until > now}
