"""Moving a board to another number of shards: a new generation is loaded from the record, then takes over."""

import asyncio
from collections.abc import Iterable

from msgspec.structs import replace

from live.ranking.board import Board, Generation
from live.record import boards
from live.recorder.contents import contents, load, load_all
from live.service.backend import Backend
from live.service.catalog import CachedBoard
from live.store.keys import FACTS, Shard, shards_in
from live.store.log import Log


async def reshard(backend: Backend, log: Log, known: CachedBoard) -> CachedBoard:
    """Writers are turned away until this is done, so the record holds the whole board."""
    catalog, board = backend.catalog, known.board
    abandoned = (*board.retired, board.loading) if board.loading else board.retired
    if board.rules.shards != board.generation.shards:
        new = Generation.new(board.rules.shards)
        known = await catalog.put(known, replace(board, loading=new, retired=abandoned))
        await _fill(backend, log, known.board, new)
        abandoned = (*abandoned, board.generation)
        known = await catalog.put(
            known, replace(known.board, generation=new, loading=None, retired=abandoned)
        )
    elif board.loading:
        known = await catalog.put(known, replace(board, loading=None, retired=abandoned))
    await catalog.settle(known)
    await drop(backend, known.board, abandoned)
    return await catalog.put(known, replace(known.board, retired=()))


async def _fill(backend: Backend, log: Log, board: Board, generation: Generation) -> None:
    homes = [shard.partition for shard in shards_in(board.name, generation)]
    terms = dict(zip(homes, await asyncio.gather(*map(log.term, homes))))
    await load_all(log, terms, contents(backend.record, [(board, generation)], terms, backend.clock.now()))
    await backend.documents.adopt(board, generation)
    await load(log, terms, dict.fromkeys(terms, ()))  # Fails if Redis has gone back since the load began.


async def drop(backend: Backend, board: Board, generations: Iterable[Generation]) -> None:
    for generation in generations:
        await backend.documents.retire(board, generation)
        stored = [
            p for copy in (board.id, -board.id) for p in await backend.record.read(boards.periods, copy)
        ]
        periods = {period.name for period in stored if not period.archived}
        await unlink(backend, shards_in(board.name, generation), periods, (*FACTS, "viewers"))


async def unlink(
    backend: Backend, shards: Iterable[Shard], periods: Iterable[str], facts: Iterable[str] = ()
) -> None:
    for shard in shards:
        keys = [key for period in periods for public in (False, True) for key in shard.tables(period, public)]
        if keys := keys + [shard.prefix + fact for fact in facts]:
            await backend.store.command(shard.state, "UNLINK", *keys)
