"""Sends commands other than submissions. They take the same way to Redis and the record."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Protocol

from live.errors import Unavailable
from live.ranking.addresses import by_shard
from live.ranking.commands import AGAIN, Command, Result
from live.service.backend import Backend
from live.service.catalog import PATIENCE, CachedBoard
from live.store.connection import Stale
from live.store.write_queue import Part

_DONE = Result("applied")


class _OfPlayer(Protocol):
    player: str


async def to_shards(
    backend: Backend, known: CachedBoard, commands: Mapping[int, Sequence[Command]]
) -> dict[int, list[Result]]:
    """Return once all are recorded. After Stale, any of them may have applied."""
    parts = {shard: Part(known.terms[shard], own) for shard, own in commands.items()}
    await backend.writer.write([*parts.values()], sum(c.cost for own in commands.values() for c in own))
    if any(result is AGAIN for part in parts.values() for result in part.results.values()):
        raise Stale
    return {
        shard: [part.results.get(index, _DONE) for index in range(len(part.commands))]
        for shard, part in parts.items()
    }


async def to_players(backend: Backend, known: CachedBoard, commands: Sequence[_OfPlayer]) -> list[Result]:
    """Each command goes to its player's shard."""
    routes = by_shard([command.player for command in commands], len(known.shards))
    routed = {shard: [commands[index] for index in own] for shard, own in routes.items()}
    answered = await to_shards(backend, known, routed)  # type: ignore[arg-type]
    results = {index: result for shard, own in routes.items() for index, result in zip(own, answered[shard])}
    return [results[index] for index in range(len(commands))]


async def under_any_revision(
    backend: Backend, board_name: str, board_id: int, commands: Sequence[_OfPlayer]
) -> list[Result]:
    """For commands that can be repeated, and that end an action which a new revision is waiting for.

    There are no results if the board has been deleted.
    """
    known, deadline = backend.catalog.cached(board_name), time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        if known and known.board.id == board_id:
            with suppress(Stale):
                return await to_players(backend, known, commands)
        known = await backend.catalog.fresh(board_name)
        if not known or known.board.id != board_id:
            return []
        with suppress(Stale):
            await backend.documents.settle(known.board, known.shards)
    raise Unavailable("The board keeps changing")
