"""Compares Redis with the record, while they may both be changing."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable

from live.ranking.board import Board, decode_board
from live.record import boards
from live.recorder.contents import Steps, contents, documents
from live.service.backend import Backend, connected
from live.settings import Settings
from live.store.connection import Store
from live.store.keys import partition_of, shards

_COMPARED = (":order", ":results", "names", ":bans", ":attempts", ":held", ":boards", ":links", ":revoked")
_MOST_TOLD = 100

Difference = tuple[str, bytes, bytes, str]
"""The key, the field or member, its value, and which side has it."""


async def verify(settings: Settings) -> list[str]:
    """A write that is on its way to the record differs once; only a fault differs in the same way twice."""
    async with connected(settings) as backend:
        await backend.documents.check_open()
        stored = await backend.record.read(boards.documents)
        keys: defaultdict[str, list[str]] = defaultdict(list)
        async for key in backend.store.scan():
            if partition_of(key) and key.endswith(_COMPARED):
                generation, _, rest = key.partition("}:")[2].partition(":")
                keys[generation if rest else ""].append(key)
        told = []
        for board in None, *map(decode_board, stored):
            own = keys[f"{board.generation.id:x}" if board else ""]
            if found := await _differences(backend, board, own):
                await asyncio.sleep(1)
                found &= await _differences(backend, board, own)
            if board and not await _stands(backend, board):
                continue
            told += [_describe(board, *difference) for difference in sorted(found)[:_MOST_TOLD]]
            if len(found) > _MOST_TOLD:
                told.append(f"and {len(found) - _MOST_TOLD:,} more differences")
        return told


async def _stands(backend: Backend, board: Board) -> bool:
    """Whether it has been neither deleted nor resharded since the comparison began."""
    return await backend.record.read(boards.generation, board.id) == board.generation


async def _expected(backend: Backend, board: Board | None) -> AsyncIterator[Steps]:
    if board is None:
        yield await documents(backend.record, await backend.record.read(boards.documents))
    else:
        homes = {shard.partition for shard in shards(board)}
        async for steps in contents(backend.record, [(board, board.generation)], homes, backend.clock.now()):
            yield steps


async def _differences(backend: Backend, board: Board | None, keys: Iterable[str]) -> set[Difference]:
    store, found = backend.store, set[Difference]()
    recorded: defaultdict[str, set[int]] = defaultdict(set)
    async for steps in _expected(backend, board):
        for command, key, arguments in (step for own in steps.values() for step in own):
            if key.endswith(_COMPARED):
                flat = [part if isinstance(part, bytes) else part.encode() for part in arguments]
                pairs = [*zip(flat[1::2], flat[::2])] if command == "ZADD" else [*zip(flat[::2], flat[1::2])]
                lookup = "ZMSCORE" if command == "ZADD" else "HMGET"
                values = await store.command(key, lookup, key, *(field for field, _ in pairs))
                found.update(
                    (key, *pair, "the record") for pair, value in zip(pairs, values) if pair[1] != value
                )
                recorded[key].update(map(hash, pairs))
    for key in keys:
        async for pair in _pairs(store, key):
            if hash(pair) not in recorded[key] and not (key.endswith(":attempts") and pair[1] == b"0"):
                found.add((key, *pair, "Redis"))
    return found


async def _pairs(store: Store, key: str) -> AsyncIterator[tuple[bytes, bytes]]:
    cursor = None
    while cursor != b"0":
        command = "ZSCAN" if key.endswith(":order") else "HSCAN"
        cursor, flat = await store.command(key, command, key, cursor or 0, "COUNT", 2000)
        for pair in zip(flat[::2], flat[1::2]):
            yield pair


def _describe(board: Board | None, key: str, field: bytes, value: bytes, side: str) -> str:
    if board and key.endswith(":order"):
        field = board.layout.player(field.partition(b"\0")[2] if key.endswith("+:order") else field)
    where = f"board {board.name}" if board else "documents"
    name = field.decode(errors="replace")
    return f"{where}: what {side} holds for {name!r} in {key} is missing from the other"
