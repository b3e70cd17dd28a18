"""Writes that are not submissions. They take the same way to Redis and the record."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from live.ranking.items import Address, Item, Target, order
from live.service import lifecycle
from live.service.access import Access
from live.store.connection import Stale
from live.store.keys import shard_of
from live.store.writer import STALE, Result

_RANKINGS_PER_ITEM = 400
_DONE = Result("applied")


class Edit(NamedTuple):
    result: bytes
    """As the hash of results holds it; empty for none."""
    expected: bytes | bool = False
    """Unless False, the whole item is a conflict if something else is stored."""
    replays: Sequence[Any] = ()
    """Submissions to fold into `result`."""


def edited(
    player: str, edits: Mapping[Address, Edit], extras: Callable[[], dict[str, Any]] = dict
) -> list[Item]:
    """At least one item, and more if the player is in too many rankings for one script."""
    addresses = list(edits)
    chunks = [
        addresses[i : i + _RANKINGS_PER_ITEM] for i in range(0, len(addresses) or 1, _RANKINGS_PER_ITEM)
    ]
    return [order(player, Target(chunk), edits=[edits[a] for a in chunk], **extras()) for chunk in chunks]


async def apply(access: Access, items: Sequence[Item]) -> list[Result]:
    """Return once all are recorded. After Stale, any of them may have applied."""
    known, writer = access.known, access.backend.writer
    await lifecycle.check_writable(access.backend, known)
    routes: dict[int, list[int]] = {}
    for index, item in enumerate(items):
        routes.setdefault(shard_of(item[0].encode(), len(known.shards)), []).append(index)
    written = await asyncio.gather(
        *(
            writer.write(known.terms, known.shards[shard], [items[i] for i in own])
            for shard, own in routes.items()
        )
    )
    results = {
        own[place]: result for own, found in zip(routes.values(), written) for place, result in found.items()
    }
    if STALE in results.values():
        raise Stale
    return [results.get(index, _DONE) for index in range(len(items))]
