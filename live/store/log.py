"""The recorder's side of a partition: draining its log, and closing and opening it around a repair."""

import asyncio
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from live.errors import Unavailable
from live.store.connection import Argument, Store
from live.store.keys import EVERY_PARTITION, OWNER, Keyspace, Partition
from live.store.scripts import Script

_DRAIN, _EPOCH = Script("drain"), Script("epoch")
HURRY = b"hurry"
"""On a partition's `wake` channel: a reader is waiting for the tables."""


class Visit(NamedTuple):
    """What `drain.lua` found."""

    status: str
    node: bytes = b""
    tickets: Sequence[bytes] = ()
    entries: Sequence[bytes] = ()
    has_unfilled: bool = False
    """Whether shards wait to be loaded."""


class Inspection(NamedTuple):
    """Where a partition stood when it was closed for a repair."""

    checkpoint: tuple[int, int, bytes]
    entries: Sequence[bytes]
    """Those that it has logged since, whether or not the record took them."""
    token: bytes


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

    async def inspect(self, partition: Partition) -> Inspection | None:
        """Close the partition. None if it is beyond repair."""
        token = os.urandom(8)
        found = await self._step(partition, "inspect", self._identity, self._layout, token)
        return Inspection(tuple(found[:3]), found[3], token) if found else None

    async def begin_repair(self, partition: Partition, epoch: int, inspection: Inspection) -> None:
        """Its term is the epoch until it has been opened and checked again. So it is for a rebuild."""
        await self._step(partition, "repair", epoch, inspection.token)

    async def begin_rebuild(self, partition: Partition, epoch: int, ticket: bytes) -> None:
        await self._step(partition, "rebuild", epoch, self._identity, self._layout, ticket)

    async def open(self, partition: Partition, epoch: int, ticket: bytes) -> None:
        await self._step(partition, "open", epoch, ticket)

    async def take_over(self, partition: Partition, term: int) -> int:
        """Give an open partition a new term, no lower than that one, and return it."""
        return int(await self._step(partition, "take_over", term))

    async def unfilled(self, partition: Partition) -> dict[str, int]:
        """The prefix of each shard that waits to be loaded, and its board."""
        flat = await self._store.command(partition.unfilled, "HGETALL", partition.unfilled)
        return dict(zip(map(bytes.decode, flat[::2]), map(int, flat[1::2])))

    async def wanted(self, partition: Partition) -> list[str]:
        """Some of those that have been asked for."""
        found = await self._store.command(partition.wanted, "HRANDFIELD", partition.wanted, 400)
        return [prefix.decode() for prefix in found]

    async def _step(self, partition: Partition, *arguments: Argument) -> Any:
        return await self._store.run(_EPOCH, partition.log_keys, *arguments)

    async def shut(self, partition: Partition) -> None:
        """Stop serving a partition until it has been rebuilt."""
        await self._store.command(
            partition.head, "HDEL", partition.head, "open_on", "building_on", "inspected_on", "inspected_by"
        )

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
