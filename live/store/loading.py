"""Turns the record's rows into Redis' keys, and loads them there."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Container, Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from live.batching import in_parts
from live.ranking.addresses import Address, is_public, ladder_name, route, shard_of
from live.ranking.board import Board
from live.ranking.damage import Put
from live.ranking.encoding import pack
from live.ranking.rungs import Layout
from live.store.bands import survey_name
from live.store.connection import Store
from live.store.keys import CONTROL, Keyspace, Partition, Shard, partition_of, shard_prefix
from live.store.scripts import Script

_LOAD = Script("load")
_LOADS_IN_FLIGHT = 3
_MOST_ARGUMENTS = 4000
_STEPS_PER_CALL = 1000


class LoadCommand(NamedTuple):
    command: Literal[
        "ZADD", "HSET", "UNLINK", "HDEL", "ZREM", "survey", "band", "unband", "put", "close", "revise", "open"
    ]
    key: str
    arguments: Sequence[Any]


class Contents:
    """Some of what Redis should hold."""

    def __init__(self) -> None:
        self._hashes: defaultdict[str, list[Any]] = defaultdict(list)
        self._sets: defaultdict[str, list[Any]] = defaultdict(list)
        self._others: list[LoadCommand] = []

    def steps(self, wanted: Container[Partition]) -> dict[Partition, list[LoadCommand]]:
        steps = [*self._others]
        kinds: Any = ("HSET", self._hashes), ("ZADD", self._sets)
        for command, keys in kinds:
            for key, arguments in keys.items():
                starts = range(0, len(arguments), _MOST_ARGUMENTS)
                steps += [LoadCommand(command, key, arguments[at : at + _MOST_ARGUMENTS]) for at in starts]
        by_partition: defaultdict[Partition, list[LoadCommand]] = defaultdict(list)
        for step in steps:
            if (partition := partition_of(step.key)) and partition in wanted:
                by_partition[partition].append(step)
        return by_partition

    def drop(self, key: str) -> None:
        self._others.append(LoadCommand("UNLINK", key, ()))

    def drop_band(self, base: str) -> None:
        self._others.append(LoadCommand("unband", base, ()))

    def remove(self, command: Literal["HDEL", "ZREM"], key: str, fields: Sequence[str | bytes]) -> None:
        """It is done before anything in these contents is added."""
        self._others += [LoadCommand(command, key, some) for some in in_parts(fields, _MOST_ARGUMENTS)]

    def close_shard(self, prefix: str, board: int) -> None:
        """It serves nothing until it has been loaded and opened."""
        self._others.append(LoadCommand("close", prefix, (str(board),)))

    def open_shard(self, prefix: str, revision: int | None) -> None:
        self._others.append(LoadCommand("open", prefix, () if revision is None else (str(revision),)))

    def revise_shard(self, prefix: str, revision: int) -> None:
        self._others.append(LoadCommand("revise", prefix, (str(revision),)))

    def put_entries(self, board: Board, shards: Sequence[Shard], ladder: str, entries: Iterable[Put]) -> None:
        """Unlike `add_entries`, it replaces what the players have there."""
        by_shard: defaultdict[Shard, list[bytes]] = defaultdict(list)
        for entry in entries:
            by_shard[shards[shard_of(entry.player, len(shards))]] += entry
        form = ladder, board.layout.head, bool(board.generation.exact_top)
        self._others += [LoadCommand("put", shard.prefix, (*form, *own)) for shard, own in by_shard.items()]

    def add_board(self, keyspace: Keyspace, name: str, document: bytes) -> None:
        self._hashes[keyspace.home(name).prefix + "boards"] += name, document

    def add_document(self, kind: str, name: str, document: str) -> None:
        self._hashes[CONTROL.prefix + kind] += name, document

    def add_entries(self, layout: Layout, shards: Sequence[Shard], rows: Iterable[Any]) -> None:
        """Each row is a stored board id, a period, a group, a player and a rung."""
        head, count = layout.head, len(shards)
        for (board, period), own in groupby(rows, itemgetter(0, 1)):
            whole = self._ladders(shards, ladder_name(period, False, is_public(board)))
            grouped = self._ladders(shards, ladder_name(period, True, is_public(board)))
            for _, _, group, name, rung in own:
                player = name.encode()
                order, results = (grouped if group else whole)[route(player) % count]
                result = rung[:head] + rung[head + len(player) :]
                if group:
                    prefix = Address(period, group).prefix
                    rung, player = prefix + rung, prefix + player
                order += "0", rung
                results += player, result

    def _ladders(self, shards: Sequence[Shard], name: str) -> list[tuple[list[Any], list[Any]]]:
        """For each shard, the arguments gathered so far for the ladder's sorted set and for its hash."""
        return [
            (self._sets[order], self._hashes[results]) for order, results in (s.ladder(name) for s in shards)
        ]

    def add_survey(self, shards: Sequence[Shard], board: int, period: str, cut: bytes, edges: bytes) -> None:
        """It must be loaded before any of the period's entries."""
        ladder = ladder_name(period, False, is_public(board))
        self._others += [
            LoadCommand("survey", shard.prefix + ladder, (survey_name(edges), cut, edges)) for shard in shards
        ]

    def add_banded_entries(self, layout: Layout, shards: Sequence[Shard], rows: Iterable[Any]) -> None:
        """As `add_entries`, for a board with `exact_top`."""
        for (board, period), own in groupby(rows, itemgetter(0, 1)):
            rungs: list[list[bytes]] = [[] for _ in shards]
            in_groups = []
            for row in own:
                if row[2]:
                    in_groups.append(row)
                else:
                    rungs[route(row[3].encode()) % len(shards)].append(row[4])
            self.add_entries(layout, shards, in_groups)
            ladder = ladder_name(period, False, is_public(board))
            self._others += [
                LoadCommand("band", s.prefix + ladder, (layout.head, *r)) for s, r in zip(shards, rungs) if r
            ]

    def add_facts(self, shards: Sequence[Shard], fact: str, rows: Iterable[Any]) -> None:
        """Each row is a stored board id, the player who picks the shard, and a hash's field and value."""
        for board, player, field, value in rows:
            shard = shards[shard_of(player.encode(), len(shards))]
            self._hashes[shard.prefix + ("~" if is_public(board) else "") + fact] += field, value

    def add_ids(self, shards: Sequence[Shard], expires: int, ids: Iterable[tuple[int, bytes]]) -> None:
        """Each id is its player's route and its digest."""
        for routed, digest in ids:
            self._sets[shards[routed % len(shards)].prefix + "seen"] += str(expires), digest


class Loader:
    """Fills partitions for as long as each is in the term given."""

    def __init__(
        self, store: Store, terms: Mapping[Partition, int], only: Container[str] | None = None
    ) -> None:
        """With `only`, it leaves alone all but the shards that have those prefixes."""
        self._store = store
        self._terms = terms
        self._only = only

    async def load(self, contents: Contents) -> None:
        await asyncio.gather(*(self._load(*own) for own in contents.steps(self._terms).items()))

    async def load_all(self, batches: AsyncIterator[Contents]) -> None:
        """Redis takes in one batch while the next is being made."""
        loading: deque[asyncio.Task[None]] = deque()
        try:
            async for contents in batches:
                loading.append(asyncio.create_task(self.load(contents)))
                if len(loading) >= _LOADS_IN_FLIGHT:
                    await loading.popleft()
            await asyncio.gather(*loading)
        finally:
            await asyncio.gather(*loading, return_exceptions=True)

    async def confirm(self) -> None:
        """Raises if Redis has gone back since the loading began."""
        await asyncio.gather(*(self._load(partition, []) for partition in self._terms))

    async def clear(self, keyspace: Keyspace) -> None:
        """Drop all but the heads, and whatever another layout has left in partitions that are not in use."""
        in_use, contents = set(keyspace.partitions), Contents()
        async for key in self._store.scan():
            partition = partition_of(key)
            if partition and partition in self._terms and key != partition.head:
                contents.drop(key)
            elif partition and partition not in in_use:
                await self._store.command(key, "UNLINK", key)
        await self.load(contents)

    async def clear_shards(self, prefixes: Container[str]) -> None:
        contents = Contents()
        async for key in self._store.scan(near=[partition.head for partition in self._terms]):
            if shard_prefix(key) in prefixes:
                contents.drop(key)
        await self.load(contents)

    async def _load(self, partition: Partition, steps: Sequence[LoadCommand]) -> None:
        if self._only is not None:
            steps = [step for step in steps if shard_prefix(step.key) in self._only]
        for start in range(0, len(steps) or 1, _STEPS_PER_CALL):
            some = pack(steps[start : start + _STEPS_PER_CALL])
            await self._store.run(_LOAD, [partition.head, partition.absent], self._terms[partition], some)
