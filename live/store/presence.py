"""Who is there now: recorders, and each board's watchers. Entries that stop being renewed lapse."""

from typing import Any

from live.store.connection import Store
from live.store.scripts import Script

_ANNOUNCE = Script("announce")


async def announce(store: Store, key: str, name: str, value: int, seconds: int) -> dict[str, int]:
    """Returns all who are present."""
    return await _unlapsed(store, key, *await store.run(_ANNOUNCE, [key], name, value, seconds))


async def withdraw(store: Store, key: str, *names: str) -> None:
    await store.command(key, "HDEL", key, *names)


async def present(store: Store, key: str) -> dict[str, int]:
    return await _unlapsed(
        store, key, await store.command(key, "TIME"), await store.command(key, "HGETALL", key)
    )


async def _unlapsed(store: Store, key: str, time: Any, flat: Any) -> dict[str, int]:
    now = int(time[0]) + int(time[1]) / 1e6
    entries = {name.decode(): [*map(float, entry.split())] for name, entry in zip(flat[::2], flat[1::2])}
    if gone := [name for name, (_, until) in entries.items() if until < now - 60]:
        await withdraw(store, key, *gone)
    return {name: int(value) for name, (value, until) in entries.items() if until > now}
