"""What is done to a banded ladder outside a flush: checking it and dropping it. See `lua/bands.lua`."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

from live.ranking.addresses import ladder_name
from live.store.connection import Store
from live.store.keys import Shard, partition_of
from live.store.scripts import Script

_UPKEEP = Script("band_upkeep")


def survey_name(edges: bytes) -> bytes:
    return blake2b(edges, digest_size=8).digest()


async def drop(store: Store, shards: Iterable[Shard], periods: Sequence[str]) -> None:
    for shard in shards:
        keys = shard.partition.head, shard.partition.absent
        for name in (ladder_name(period, False, public) for period in periods for public in (False, True)):
            while await store.run(_UPKEEP, keys, shard.prefix + name, "drop"):
                pass


async def missing(store: Store, base: str, width: int, rungs: Sequence[bytes]) -> list[bytes]:
    partition = partition_of(base)
    assert partition
    return list(await store.run(_UPKEEP, (partition.head, partition.absent), base, "check", width, *rungs))
