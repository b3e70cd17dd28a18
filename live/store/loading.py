"""Turns the record's rows into Redis' keys, and loads them there."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Container, Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from live.ranking.addresses import Address, is_public, route, shard_of, table_name
from live.ranking.encoding import pack
from live.ranking.members import Layout
from live.store.bands import survey_name
from live.store.connection import Script, Store
from live.store.keys import CONTROL, Keyspace, Partition, Shard, partition_of

_LOAD = Script("load", "fold", "bands")
_LOADS_IN_FLIGHT = 3
_MOST_ARGUMENTS = 4000
_STEPS_PER_CALL = 1000


class Step(NamedTuple):
    command: Literal["ZADD", "HSET", "UNLINK", "survey", "band"]
    key: str
    arguments: Sequence[Any]


class Contents:
    """Some of what Redis should hold."""

    def __init__(self) -> None:
        self._hashes: defaultdict[str, list[Any]] = defaultdict(list)
        self._sets: defaultdict[str, list[Any]] = defaultdict(list)
        self._others: list[Step] = []

    def steps(self, wanted: Container[Partition]) -> dict[Partition, list[Step]]:
        steps = [*self._others]
        kinds: Any = ("HSET", self._hashes), ("ZADD", self._sets)
        for command, keys in kinds:
            for key, arguments in keys.items():
                starts = range(0, len(arguments), _MOST_ARGUMENTS)
                steps += [Step(command, key, arguments[at : at + _MOST_ARGUMENTS]) for at in starts]
        by_partition: defaultdict[Partition, list[Step]] = defaultdict(list)
        for step in steps:
            if (partition := partition_of(step.key)) and partition in wanted:
                by_partition[partition].append(step)
        return by_partition

    def drop(self, key: str) -> None:
        self._others.append(Step("UNLINK", key, ()))

    def add_board(self, keyspace: Keyspace, name: str, document: bytes) -> None:
        self._hashes[keyspace.home(name).prefix + "boards"] += name, document

    def add_document(self, kind: str, name: str, document: str) -> None:
        self._hashes[CONTROL.prefix + kind] += name, document

    def add_revision(self, shard: Shard, revision: int) -> None:
        self._hashes[shard.state] += "revision", str(revision)

    def add_entries(self, layout: Layout, shards: Sequence[Shard], rows: Iterable[Any]) -> None:
        """Each row is a stored board id, a period, a group, a player and a member."""
        head, count = layout.head, len(shards)
        for (board, period), own in groupby(rows, itemgetter(0, 1)):
            whole, grouped = (
                [
                    (self._sets[order], self._hashes[results])
                    for order, results in (s.table(name) for s in shards)
                ]
                for name in (table_name(period, grouped, is_public(board)) for grouped in (False, True))
            )
            for _, _, group, name, member in own:
                player = name.encode()
                order, results = (grouped if group else whole)[route(player) % count]
                result = member[:head] + member[head + len(player) :]
                if group:
                    prefix = Address(period, group).prefix
                    member, player = prefix + member, prefix + player
                order += "0", member
                results += player, result

    def add_survey(self, shards: Sequence[Shard], board: int, period: str, cut: bytes, edges: bytes) -> None:
        """It must be loaded before any of the period's entries."""
        table = table_name(period, False, is_public(board))
        self._others += [
            Step("survey", shard.prefix + table, (survey_name(edges), cut, edges)) for shard in shards
        ]

    def add_banded_entries(self, layout: Layout, shards: Sequence[Shard], rows: Iterable[Any]) -> None:
        """As `add_entries`, for a board with `exact_top`."""
        for (board, period), own in groupby(rows, itemgetter(0, 1)):
            members: list[list[bytes]] = [[] for _ in shards]
            in_groups = []
            for row in own:
                if row[2]:
                    in_groups.append(row)
                else:
                    members[route(row[3].encode()) % len(shards)].append(row[4])
            self.add_entries(layout, shards, in_groups)
            table = table_name(period, False, is_public(board))
            self._others += [
                Step("band", s.prefix + table, (layout.head, *m)) for s, m in zip(shards, members) if m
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

    def __init__(self, store: Store, terms: Mapping[Partition, int]) -> None:
        self._store = store
        self._terms = terms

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

    async def _load(self, partition: Partition, steps: Sequence[Step]) -> None:
        for start in range(0, len(steps) or 1, _STEPS_PER_CALL):
            some = pack(steps[start : start + _STEPS_PER_CALL])
            await self._store.run(_LOAD, [partition.head, partition.absent], self._terms[partition], some)
