"""The recorder's side of a partition: draining its log, and filling it again from the record."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from live.errors import Unavailable
from live.store.connection import Script, Store, pack
from live.store.keys import LAYOUT, Partition

_DRAIN, _EPOCH, _LOAD = Script("drain"), Script("epoch"), Script("load")

Step = tuple[str, str, Sequence[Any]]
"""A command, its key and at most about 4,000 arguments."""


class Visit(NamedTuple):
    """What `drain.lua` found."""

    status: str
    node: bytes = b""
    tokens: Sequence[bytes] = ()
    entries: Sequence[bytes] = ()


class Log:
    def __init__(self, store: Store, identity: str) -> None:
        self._store = store
        self._identity = identity

    async def drain(
        self, partition: Partition, mark: tuple[int, int, bytes], term: int, node: bytes = b""
    ) -> Visit:
        keys = [*partition.log_keys, partition.receipts]
        status, *found = await self._store.run(_DRAIN, keys, self._identity, LAYOUT, *mark, term, node)
        return Visit("ok", b"", *found) if status == b"ok" else Visit(status.decode(), *found)

    async def begin_epoch(self, partition: Partition, epoch: int, token: bytes) -> None:
        """Close the partition. Its term is the epoch until it has been opened and checked again."""
        await self._store.run(_EPOCH, partition.log_keys, "begin", epoch, self._identity, LAYOUT, token)

    async def open(self, partition: Partition, epoch: int) -> None:
        await self._store.run(_EPOCH, partition.log_keys, "end", epoch)

    async def shut(self, partition: Partition) -> None:
        """Stop serving a partition until it has been rebuilt."""
        await self._store.command(partition.head, "HDEL", partition.head, "open_on", "building_on")

    async def term(self, partition: Partition) -> int:
        term, opened = await self._store.command(partition.head, "HMGET", partition.head, "term", "open_on")
        if not opened:
            raise Unavailable("Redis is being rebuilt from the record")
        return int(term)

    async def load(self, partition: Partition, term: int, steps: Sequence[Step]) -> None:
        keys = {partition.head: 1}
        numbered = [
            (command, keys.setdefault(key, len(keys) + 1), arguments) for command, key, arguments in steps
        ]
        await self._store.run(_LOAD, list(keys), term, pack(numbered))
