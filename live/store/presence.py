"""Who is there now: recorders, and each board's watchers. Entries that stop being renewed lapse."""

from live.store.connection import Script, Store

_ANNOUNCE = Script("announce")


async def announce(store: Store, key: str, name: str, value: int, seconds: int) -> None:
    await store.run(_ANNOUNCE, [key], name, value, seconds)


async def withdraw(store: Store, key: str, *names: str) -> None:
    await store.command(key, "HDEL", key, *names)


async def present(store: Store, key: str) -> dict[str, int]:
    seconds, micros = await store.command(key, "TIME")
    now, flat = int(seconds) + int(micros) / 1e6, await store.command(key, "HGETALL", key)
    entries = {name.decode(): [*map(float, entry.split())] for name, entry in zip(flat[::2], flat[1::2])}
    if gone := [name for name, (_, until) in entries.items() if until < now - 60]:
        await withdraw(store, key, *gone)
    return {name: int(value) for name, (value, until) in entries.items() if until > now}
