"""Moving a board to new keys, for other shards or rules: they are loaded from the record, then take over."""

import asyncio
from collections.abc import Iterable

from msgspec.structs import replace

from live.ranking.board import Board, Generation
from live.record import boards
from live.recorder import contents
from live.recorder.banding import survey_for_loading
from live.service.backend import Backend
from live.service.current.revision import Revision
from live.store import bands
from live.store.loading import Loader
from live.store.log import Log


async def reshard(log: Log, revision: Revision) -> Revision:
    """Writers are turned away until this is done, so the record holds the whole board."""
    backend, board = revision.backend, revision.board
    abandoned = (*board.retired, board.loading) if board.loading else board.retired
    if board.needs_new_keys:
        new = Generation.new(board.rules)
        revision = await revision.revise(replace(board, loading=new, retired=abandoned))
        archived = {window: min(end, board.sealed[window]) for window, end in board.archived.items()}
        loaded = replace(
            revision.board.reworked, generation=new, loading=None, reloading=False, archived=archived
        )
        await backend.tables.wait_for_all()
        await _fill(backend, log, replace(revision.board.reworked, archived=archived), new)
        abandoned = (*abandoned, board.generation)
        revision = await revision.revise(replace(loaded, retired=abandoned))
    elif board.loading:
        revision = await revision.revise(replace(board, loading=None, retired=abandoned))
    await backend.record.write(boards.end_rework, revision.board)
    await revision.settle()
    await drop(backend, revision.board, abandoned)
    return await revision.revise(replace(revision.board, retired=()))


async def _fill(backend: Backend, log: Log, board: Board, generation: Generation) -> None:
    homes = {shard.partition for shard in backend.keyspace.shards(board.name, generation)}
    loader = Loader(backend.store, dict(zip(homes, await asyncio.gather(*map(log.term, homes)))))
    if generation.exact_top:
        await survey_for_loading(backend, board, generation.exact_top)
        await loader.load(await contents.of_surveys(backend, [(board, generation)]))
    await loader.load_all(contents.of_shards(backend, [(board, generation)]))
    await backend.documents.adopt(board, generation)
    await loader.confirm()


async def drop(backend: Backend, board: Board, generations: Iterable[Generation]) -> None:
    for generation in generations:
        await backend.documents.retire(board, generation)
        periods = [p.name for p in await backend.recorded(boards.periods, board.id) if not p.archived]
        await unlink(backend, board, generation, periods, with_facts=True)


async def unlink(
    backend: Backend, board: Board, generation: Generation, periods: list[str], with_facts: bool
) -> None:
    shards = backend.keyspace.shards(board.name, generation)
    if generation.exact_top:
        await bands.drop(backend.store, shards, periods)
    await backend.documents.unlink(board, shards, periods, with_facts)
