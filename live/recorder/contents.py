"""What Redis should hold, according to the record, and loading it there."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Container, Iterable, Mapping, Sequence
from contextlib import aclosing
from itertools import groupby
from operator import itemgetter
from typing import Any
from zlib import crc32

from live.ranking.board import Board, Generation, decode_board
from live.ranking.items import Address
from live.record import tokens
from live.record.database import Record
from live.store.keys import CONTROL, Partition, Shard, home, shards_in
from live.store.log import Log, Step

Steps = Mapping[Partition, Sequence[Step]]

_BOARDS_PER_QUERY = 400
_LOADS_IN_FLIGHT = 3


async def documents(record: Record, stored: Iterable[bytes]) -> Steps:
    steps: defaultdict[Partition, list[Step]] = defaultdict(list)
    for document in stored:
        name = decode_board(document).name
        steps[home(name)].append(("HSET", home(name).prefix + "boards", (name, document)))
    for kind, token, text in await record.read(tokens.every):
        steps[CONTROL].append(("HSET", CONTROL.prefix + kind, (token, text)))
    return steps


async def contents(
    record: Record, generations: Sequence[tuple[Board, Generation]], wanted: Container[Partition], now: int
) -> AsyncIterator[Steps]:
    """Batches of the scores and facts of those shards that lie on `wanted`. No board may be given twice."""
    for start in range(0, len(generations), _BOARDS_PER_QUERY):
        chunk = generations[start : start + _BOARDS_PER_QUERY]
        ids = ", ".join(f"{board.id}, {-board.id}" for board, _ in chunk)
        places = {
            board.id: (board.layout.head, shards_in(board.name, generation)) for board, generation in chunk
        }
        for sql, convert in (
            (
                f"""SELECT e.board, e.period, e.grp, e.player, e.member FROM periods p CROSS JOIN entries e
                WHERE p.board IN ({ids}) AND p.archived = 0 AND e.board = p.board AND e.period = p.period""",
                _entries,
            ),
            (f"SELECT board, player, name, banned, attempts FROM players WHERE board IN ({ids})", _players),
            (f"SELECT board, player, id FROM held WHERE board IN ({ids})", _held),
            (
                f"SELECT board, route, digest, expires FROM seen WHERE board IN ({ids}) AND expires > {now}",
                _seen,
            ),
        ):
            async with aclosing(record.stream(sql)) as batches:
                async for rows in batches:
                    found: _Found = defaultdict(list)
                    for board_id, own in groupby(rows, itemgetter(0)):
                        convert(found, *places[abs(board_id)], own)
                    steps: defaultdict[Partition, list[Step]] = defaultdict(list)
                    for (shard, command, name), arguments in found.items():
                        if arguments and shard.partition in wanted:
                            steps[shard.partition].append((command, shard.prefix + name, arguments))
                    yield steps


_Found = defaultdict[tuple[Shard, str, str], list[Any]]


def _entries(found: _Found, head: int, shards: Sequence[Shard], rows: Iterable[Any]) -> None:
    for (board, period), own in groupby(rows, itemgetter(0, 1)):
        whole, grouped = (
            [
                (found[shard, "ZADD", f"{table}:order"], found[shard, "HSET", f"{table}:results"])
                for shard in shards
            ]
            for table in (Address(period, group, board < 0).table for group in ("", "any"))
        )
        for _, _, group, name, member in own:
            player = name.encode()
            order, results = (grouped if group else whole)[crc32(player) % len(shards)]
            result = member[:head] + member[head + len(player) :]
            if group:
                prefix = group.encode() + b"\0"
                member, player = prefix + member, prefix + player
            order += "0", member
            results += player, result


def _players(found: _Found, _: int, shards: Sequence[Shard], rows: Iterable[Any]) -> None:
    for board, player, name, banned, attempts in rows:
        shard = shards[crc32(player.encode()) % len(shards)]
        if name:
            found[shard, "HSET", "names" if board > 0 else "~names"] += player, name
        if banned and board > 0:
            found[shard, "HSET", "bans"] += player, "1"
        if attempts and board > 0:
            found[shard, "HSET", "attempts"] += player, str(attempts)


def _held(found: _Found, _: int, shards: Sequence[Shard], rows: Iterable[Any]) -> None:
    for _, player, held_id in rows:
        found[shards[crc32(player.encode()) % len(shards)], "HSET", "held"] += held_id, "1"


def _seen(found: _Found, _: int, shards: Sequence[Shard], rows: Iterable[Any]) -> None:
    for _, route, digest, expires in rows:
        found[shards[route % len(shards)], "ZADD", "seen"] += str(expires), digest


async def load(log: Log, terms: Mapping[Partition, int], steps: Steps) -> None:
    await asyncio.gather(*(log.load(p, terms[p], own) for p, own in steps.items() if p in terms))


async def load_all(log: Log, terms: Mapping[Partition, int], batches: AsyncIterator[Steps]) -> None:
    """Redis takes in one batch while the next is being made."""
    loading: deque[asyncio.Task[None]] = deque()
    try:
        async for steps in batches:
            loading.append(asyncio.create_task(load(log, terms, steps)))
            if len(loading) >= _LOADS_IN_FLIGHT:
                await loading.popleft()
        await asyncio.gather(*loading)
    finally:
        await asyncio.gather(*loading, return_exceptions=True)
