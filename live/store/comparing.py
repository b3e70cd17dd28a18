"""Finds where Redis differs from what it should hold."""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable
from typing import Literal, NamedTuple, get_args

from live.ranking.board import Board
from live.store import bands
from live.store.connection import Store
from live.store.documents import Kind
from live.store.keys import EVERY_PARTITION, RECORDED_KEYS, partition_of
from live.store.loading import Contents

_COMPARED = tuple(
    f":{name}" for name in ("order", "results", "band", *RECORDED_KEYS, "boards", *get_args(Kind))
)
_ALL_PARTITIONS = frozenset(EVERY_PARTITION)
_Side = Literal["Redis", "the record"]


class Difference(NamedTuple):
    key: str
    field: bytes
    value: bytes
    side: _Side
    """Which of the two has it."""

    def describe(self, board: Board | None) -> str:
        field = self.field
        if board and self.key.endswith(":order"):
            field = board.layout.player(field.partition(b"\0")[2] if self.key.endswith("+:order") else field)
        where = f"board {board.name}" if board else "documents"
        name = field.decode(errors="replace")
        return f"{where}: what {self.side} holds for {name!r} in {self.key} is missing from the other"


async def keys_by_generation(store: Store) -> defaultdict[int, list[str]]:
    """The keys that the record accounts for. Those of documents are under 0."""
    keys: defaultdict[int, list[str]] = defaultdict(list)
    async for key in store.scan():
        if partition_of(key) and key.endswith(_COMPARED):
            shard, _, rest = key.partition("}:")[2].partition(":")
            keys[int(shard.partition(".")[0], 16) if rest else 0].append(key)
    return keys


async def differences(
    store: Store, expected: AsyncIterator[Contents], keys: Iterable[str]
) -> set[Difference]:
    found = set[Difference]()
    recorded: defaultdict[str, set[int]] = defaultdict(set)
    banded: Counter[str] = Counter()
    async for contents in expected:
        for command, key, arguments in (s for own in contents.steps(_ALL_PARTITIONS).values() for s in own):
            if command == "band":
                width, *rungs = arguments
                banded[key] += len(rungs)
                for rung in await bands.missing(store, key, width, rungs):
                    found.add(Difference(key + ":order", rung, b"", "the record"))
            elif key.endswith(_COMPARED):
                flat = [part if isinstance(part, bytes) else part.encode() for part in arguments]
                pairs = [*zip(flat[1::2], flat[::2])] if command == "ZADD" else [*zip(flat[::2], flat[1::2])]
                lookup = "ZMSCORE" if command == "ZADD" else "HMGET"
                values = await store.command(key, lookup, key, *(field for field, _ in pairs))
                found.update(
                    Difference(key, *pair, "the record")
                    for pair, value in zip(pairs, values)
                    if pair[1] != value
                )
                recorded[key].update(map(hash, pairs))
    bases = {key.removesuffix(":band") for key in keys if key.endswith(":band")}
    for base in bases:
        if extra := int(await store.command(base, "HGET", base + ":band", "count") or 0) - banded[base]:
            side: _Side = "Redis" if extra > 0 else "the record"
            found.add(Difference(base + ":band", b"%d entries" % abs(extra), b"", side))
    keys = [key for key in keys if key.rpartition(":")[0] not in bases]
    for key in keys:
        async for pair in _pairs(store, key):
            if hash(pair) not in recorded[key]:
                found.add(Difference(key, *pair, "Redis"))
    return found


async def _pairs(store: Store, key: str) -> AsyncIterator[tuple[bytes, bytes]]:
    cursor = None
    while cursor != b"0":
        command = "ZSCAN" if key.endswith(":order") else "HSCAN"
        cursor, flat = await store.command(key, command, key, cursor or 0, "COUNT", 2000)
        for pair in zip(flat[::2], flat[1::2]):
            yield pair
