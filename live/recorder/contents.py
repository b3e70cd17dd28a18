"""What Redis should hold, according to the record."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from itertools import groupby
from operator import itemgetter

from live.ranking.board import Board, Generation, decode_board
from live.record import boards, documents
from live.record.rankings import surveys
from live.record.upkeep import contents
from live.record.writing import seen
from live.service.backend import Backend
from live.store.loading import Contents

_BOARDS_AT_ONCE = 400


async def board_documents(backend: Backend) -> AsyncIterator[dict[bytes, Board]]:
    """Every board, some at a time, by its document."""
    after = 0
    while found := await backend.record.read(boards.documents, after, _BOARDS_AT_ONCE):
        some = {document: decode_board(document) for document in found}
        after = some[found[-1]].id
        yield some


async def of_documents(backend: Backend, with_closed_shards: bool = False) -> AsyncIterator[Contents]:
    batch = Contents()
    for kind, name, document in await backend.record.read(documents.every):
        batch.add_document(kind, name, document)
    yield batch
    async for some in board_documents(backend):
        batch = Contents()
        for stored, board in some.items():
            batch.add_board(backend.keyspace, board.name, stored)
            for generation in board.generations if with_closed_shards else ():
                for shard in backend.keyspace.shards(board.name, generation):
                    batch.close_shard(shard.prefix, board.id)
        yield batch


async def of_surveys(backend: Backend, generations: Sequence[tuple[Board, Generation]]) -> Contents:
    batch = Contents()
    for board, generation in generations:
        for row in await backend.record.read(surveys.of_board, board) if generation.exact_top else ():
            batch.add_survey(backend.keyspace.shards(board.name, generation), *row)
    return batch


async def of_shards(
    backend: Backend, generations: Sequence[tuple[Board, Generation]]
) -> AsyncIterator[Contents]:
    """The scores and facts of some boards, each laid out for a generation. No board may be given twice."""
    if not generations:
        return
    record, wanted = backend.record, [board for board, _ in generations]
    layouts = {board.id: board.layout for board in wanted}
    shards = {board.id: backend.keyspace.shards(board.name, generation) for board, generation in generations}
    banded = {board.id for board, generation in generations if generation.exact_top}
    for part in "entries", *contents.HASHES, "ids":
        if part == "entries":
            stream = contents.entries(record, wanted)
        elif part == "ids":
            stream = contents.seen_ids(record, wanted, backend.clock.now())
        else:
            stream = contents.facts(record, wanted, part)
        async with aclosing(stream):
            async for rows in stream:
                batch = Contents()
                for stored, own in groupby(rows, itemgetter(0)):
                    board = abs(stored)
                    if part == "entries" and board in banded:
                        batch.add_banded_entries(layouts[board], shards[board], own)
                    elif part == "entries":
                        batch.add_entries(layouts[board], shards[board], own)
                    elif part == "ids":
                        for _, expires, ids in own:
                            batch.add_ids(shards[board], expires, seen.unpacked(ids))
                    else:
                        batch.add_facts(shards[board], part, own)
                yield batch
