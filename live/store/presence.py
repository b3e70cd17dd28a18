"""Who is there now: recorders, and each board's watchers. Entries that stop being renewed lapse."""

from live.store.connection import Store


async def _now(store: Store, key: str) -> float:
    seconds, micros = await store.command(key, "TIME")
    return int(seconds) + int(micros) / 1e6


async def announce(store: Store, key: str, name: str, value: int, seconds: float) -> None:
    await store.command(key, "HSET", key, name, f"{value} {await _now(store, key) + seconds}")
    await store.command(key, "EXPIRE", key, 60)


async def withdraw(store: Store, key: str, *names: str) -> None:
    await store.command(key, "HDEL", key, *names)


async def present(store: Store, key: str) -> dict[str, int]:
    now, flat = await _now(store, key), await store.command(key, "HGETALL", key)
    entries = {name.decode(): [*map(float, entry.split())] for name, entry in zip(flat[::2], flat[1::2])}
    if gone := [name for name, (_, until) in entries.items() if until < now - 3600]:
        await withdraw(store, key, *gone)
    return {name: int(value) for name, (value, until) in entries.items() if until > now}
