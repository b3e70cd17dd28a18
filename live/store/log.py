"""The recorder's side of a partition: draining its log, and closing and opening it around a rebuild."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from live.errors import Unavailable
from live.store.connection import Script, Store
from live.store.keys import EVERY_PARTITION, OWNER, Keyspace, Partition

_DRAIN, _EPOCH = Script("drain"), Script("epoch")
HURRY = b"hurry"
"""On a partition's `wake` channel: a reader is waiting for the tables."""


class Visit(NamedTuple):
    """What `drain.lua` found."""

    status: str
    node: bytes = b""
    tickets: Sequence[bytes] = ()
    entries: Sequence[bytes] = ()


class Head(NamedTuple):
    """Whose a partition is, and how much of its log Redis has seen recorded."""

    record: str
    epoch: int
    recorded: int
    layout: str


class Log:
    def __init__(self, store: Store, keyspace: Keyspace, identity: str) -> None:
        self._store = store
        self._identity = identity
        self._layout = keyspace.layout

    async def drain(
        self,
        partition: Partition,
        checkpoint: tuple[int, int, bytes],
        congested: bool,
        term: int = 0,
        node: bytes = b"",
    ) -> Visit:
        keys = [*partition.log_keys, partition.receipts]
        arguments = self._identity, self._layout, *checkpoint, term, node, int(congested)
        status, *found = await self._store.run(_DRAIN, keys, *arguments)
        return Visit("ok", b"", *found) if status == b"ok" else Visit(status.decode(), *found)

    async def begin_epoch(self, partition: Partition, epoch: int, ticket: bytes) -> None:
        """Close the partition. Its term is the epoch until it has been opened and checked again."""
        await self._store.run(
            _EPOCH, partition.log_keys, "begin", epoch, self._identity, self._layout, ticket
        )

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

    async def claim(self) -> str:
        """Mark this Redis as our record's, unless it is another's. Returns whose it is."""
        owner = await self._store.command(OWNER, "GET", OWNER)
        if not owner:
            owner = await self._store.command(OWNER, "SET", OWNER, self._identity, "NX", "GET")
        return owner.decode() if owner else self._identity

    async def shut_other_layouts(self, heads: dict[int, Head]) -> None:
        """Workers would take such a partition for an empty one until a recorder had seen it."""
        others = [EVERY_PARTITION[number] for number, head in heads.items() if head.layout != self._layout]
        await asyncio.gather(*map(self.shut, others))

    async def heads(self) -> dict[int, Head]:
        """By partition, in this layout or any other."""
        found = await asyncio.gather(
            *(
                self._store.command(p.head, "HMGET", p.head, "record", "epoch", "recorded", "layout")
                for p in EVERY_PARTITION
            )
        )
        return {
            number: Head(record.decode(), int(epoch), int(recorded), layout.decode())
            for number, (record, epoch, recorded, layout) in enumerate(found)
            if record
        }


async def hurry(store: Store, partition: Partition) -> None:
    await store.command(partition.wake, "SPUBLISH", partition.wake, HURRY)


async def discard(store: Store) -> None:
    """Without its head a partition is closed, and the recorder drops the rest when it rebuilds it."""
    keys = [OWNER, *(partition.head for partition in EVERY_PARTITION)]
    await asyncio.gather(*(store.command(key, "UNLINK", key) for key in keys))
