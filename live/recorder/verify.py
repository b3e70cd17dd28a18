"""Compares Redis with the record, while they may both be changing."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence

from live.errors import Unavailable
from live.ranking.board import Board
from live.record import boards
from live.recorder import contents
from live.service.backend import Backend, connected
from live.settings import Settings
from live.store.comparing import Difference, differences, keys_by_generation
from live.store.keys import RECORDERS
from live.store.loading import Contents
from live.store.presence import present

_MOST_TOLD = 100


async def verify(settings: Settings, progress: Callable[[str], None] = lambda _: None) -> list[str]:
    async with connected(settings) as backend:
        while left := await backend.documents.count_unfilled():
            progress(f"Waiting for {left:,} shards to be loaded")
            if not await present(backend.store, RECORDERS):
                raise Unavailable("Redis has not been filled from the record yet, and no recorder is running")
            await asyncio.sleep(0.1)
        await backend.tables.wait_for_all()
        keys = await keys_by_generation(backend.store)
        total, done = await backend.record.read(boards.count), 0
        told = _tell(None, await _lasting(backend, lambda: contents.of_documents(backend), keys[0]))
        async for documents in contents.board_documents(backend):
            progress(f"Comparing boards: {done:,} of {total:,}")
            told += await _verify_boards(backend, [*documents.values()], keys)
            done += len(documents)
        return told


async def _verify_boards(backend: Backend, some: Sequence[Board], keys: dict[int, list[str]]) -> list[str]:
    generations = [(board, board.generation) for board in some]
    own = [key for board in some for key in keys[board.generation.id]]
    found, told = await _lasting(backend, lambda: contents.of_shards(backend, generations), own), []
    for board in some if found else ():
        prefixes = tuple(shard.prefix for shard in backend.keyspace.shards(board.name, board.generation))
        # One that has been deleted, resharded or reworked since the comparison began is bound to differ.
        current = await backend.record.read(boards.by_id, board.id)
        if current and current.generation == board.generation and not current.reworking:
            differing = {d for d in found if d.key.startswith(prefixes) and not _is_leftover(board, d)}
            told += _tell(board, differing)
    return told


def _is_leftover(board: Board, difference: Difference) -> bool:
    """Part of a public copy that nobody reads any more."""
    return ":~" in difference.key and not board.has_copy


async def _lasting(
    backend: Backend, expected: Callable[[], AsyncIterator[Contents]], keys: Sequence[str]
) -> set[Difference]:
    """A write that is on its way to the tables differs once; only a fault differs in the same way twice."""
    found = await differences(backend.store, expected(), keys)
    if found:
        await asyncio.sleep(1)
        await backend.tables.wait_for(await backend.documents.log_ends())
        found &= await differences(backend.store, expected(), keys)
    return found


def _tell(board: Board | None, found: set[Difference]) -> list[str]:
    more = [f"and {len(found) - _MOST_TOLD:,} more differences"] if len(found) > _MOST_TOLD else []
    return [difference.describe(board) for difference in sorted(found)[:_MOST_TOLD]] + more
