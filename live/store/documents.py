"""Boards and tokens: small documents that change one at a time and reach the record through the log."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from live.batching import Lanes, Shared, fail, resolve
from live.ranking.board import Board, Generation
from live.ranking.effects import BoardChanged, BoardDeleted, DocumentChanged, Effect
from live.ranking.encoding import unpack, write_entry
from live.ranking.times import NEVER
from live.store.connection import Argument, Script, Store
from live.store.keys import CONTROL, FACTS, Keyspace, Partition, Shard, home_place
from live.store.receipts import TICKET, Receipts

_DOCUMENT, _LOOKUP, _SETTLE = Script("document"), Script("lookup"), Script("settle")
_NAMES_PER_LOOKUP = 1000

Kind = Literal["links", "revoked", "erasing", "families"]


class LogPlace(NamedTuple):
    """How far a partition's log has got."""

    partition: Partition
    epoch: int
    entries: int


class LastStep(NamedTuple):
    """The step of a reveal that a shard announced last."""

    at: int
    player: bytes
    period: bytes
    group: bytes
    step: bytes


class Documents:
    def __init__(self, store: Store, receipts: Receipts, keyspace: Keyspace) -> None:
        self._store = store
        self._receipts = receipts
        self._keyspace = keyspace
        self._shared: Shared[list[LogPlace]] = Shared(store.tasks)
        self._lookups = Lanes(self._look_up_boards, store.tasks)
        self.family_turn = asyncio.Lock()
        """Held while a family is changed, so that a process's requests do not keep outdating each other."""

    def board(self, name: str) -> asyncio.Future[bytes]:
        """A board's document, or nothing."""
        future = asyncio.get_running_loop().create_future()
        self._lookups.add(self._keyspace.home(name), (name, future))
        return future

    async def _look_up_boards(
        self, partition: Partition, asks: list[tuple[str, asyncio.Future[bytes]]]
    ) -> None:
        names = list({name for name, _ in asks})
        try:
            found = dict(zip(names, await self._get_each(partition, "boards", names)))
        except Exception as error:
            return fail((future for _, future in asks), error)
        for name, future in asks:
            resolve(future, found[name] or b"")

    async def put_board(
        self, expected: bytes, board: Board, due: int, afresh: bool
    ) -> tuple[bytes, LogPlace]:
        """Returns the new document, or raises Stale unless `expected` still stands."""
        document = msgspec.json.encode(board)
        effect = BoardChanged(document, home_place(board.name), due, afresh)
        return document, await self._put_board(board, expected, document, effect, board.revision)

    async def delete_board(self, expected: bytes, board: Board) -> LogPlace:
        return await self._put_board(board, expected, b"", BoardDeleted(board.id), NEVER)

    async def _put_board(
        self, board: Board, expected: bytes, document: bytes, effect: Effect, revision: int
    ) -> LogPlace:
        first = Shard(self._keyspace.home(board.name), board.generation, 0)
        return await self._put(
            first.partition,
            "boards",
            board.name,
            expected,
            document,
            effect,
            not expected,
            revision,
            first.prefix,
        )

    async def put(
        self, kind: Kind, name: str, document: bytes, expires: int, expected: bytes = b"*"
    ) -> LogPlace:
        """An empty document deletes. With `expected`, raises Stale unless that still stands."""
        effect = DocumentChanged(kind, name, document.decode(), expires)
        return await self._put(
            CONTROL, kind, name, expected, document, effect, kind in ("links", "families") and bool(document)
        )

    async def get(self, kind: Kind, name: str) -> bytes:
        return (await self._look_up(CONTROL, kind, "get", name))[0] or b""

    async def seats(self, shard: Shard, players: Sequence[str]) -> list[bytes | None]:
        """Each player's latest seat in the league. The board's revision is not checked."""
        name = shard.prefix.removeprefix(shard.partition.prefix) + "seats"
        return await self._get_each(shard.partition, name, players)

    async def families_of(self, boards: Sequence[str]) -> list[bytes | None]:
        """For each name of a board, the document of the family with the longest prefix of it."""
        patterns = [[name[:end] + "*" for end in range(len(name), 0, -1)] for name in boards]
        wanted = [*{pattern for own in patterns for pattern in own}]
        found = dict(zip(wanted, await self._get_each(CONTROL, "families", wanted)))
        return [next(filter(None, map(found.get, own)), None) for own in patterns]

    async def _get_each(self, partition: Partition, kind: str, names: Sequence[str]) -> list[bytes | None]:
        found = []
        for start in range(0, len(names), _NAMES_PER_LOOKUP):
            found += await self._look_up(partition, kind, "get", *names[start : start + _NAMES_PER_LOOKUP])
        return found

    async def settle(self, board: Board, shards: Sequence[Shard]) -> int:
        """Return once every shard has this revision and all that was written before it is recorded.

        Returns how many actions of several steps are still unfinished.
        """
        first, *others = shards
        jobs = await self._settle(first, board.revision, "check")
        return jobs + sum(
            await asyncio.gather(*(self._settle(shard, board.revision, "adopt") for shard in others))
        )

    async def adopt(self, board: Board, generation: Generation) -> None:
        """Log that a generation is loaded, so that a Redis which loses some of it is noticed."""
        loaded = self._keyspace.shards(board.name, generation)
        await asyncio.gather(*(self._settle(shard, board.revision, "adopt") for shard in loaded))

    async def retire(self, board: Board, generation: Generation) -> None:
        """Shut every reader and writer out of a generation."""
        retiring = self._keyspace.shards(board.name, generation)
        await asyncio.gather(*(self._settle(shard, NEVER, "retire") for shard in retiring))

    async def unlink(self, shards: Iterable[Shard], periods: Iterable[str], with_facts: bool = False) -> None:
        for shard in shards:
            keys = [key for period in periods for key in shard.tables(period)]
            if keys := keys + [shard.prefix + fact for fact in FACTS if with_facts]:
                await self._store.command(shard.state, "UNLINK", *keys)

    async def last_step(self, shards: Iterable[Shard]) -> LastStep | None:
        found = await asyncio.gather(
            *(self._store.command(s.state, "HGET", s.state, "revealed") for s in shards)
        )
        return max((LastStep(*unpack(b"\x95" + fields)) for fields in found if fields), default=None)

    async def revoked(self, version: bytes) -> tuple[bytes, list[bytes] | None]:
        """The version of the revoked ids, and the ids if that is not the version given."""
        version, ids = await self._look_up(CONTROL, "revoked", "names", version)
        return version, ids

    async def check_open(self) -> list[LogPlace]:
        """Raises unless every partition is open. Returns how far each one's log is recorded."""
        return await self._shared.ask("open", self._check_open)

    async def _check_open(self) -> list[LogPlace]:
        partitions = self._keyspace.partitions
        places = await asyncio.gather(
            *(self._look_up(partition, "boards", "recorded") for partition in partitions)
        )
        return [LogPlace(partition, *place) for partition, place in zip(partitions, places)]

    async def _look_up(self, partition: Partition, kind: str, *arguments: Argument) -> Any:
        return await self._store.run(_LOOKUP, [partition.head, partition.prefix + kind], *arguments)

    async def _put(
        self,
        partition: Partition,
        kind: str,
        name: str,
        expected: bytes,
        document: bytes,
        effect: Effect,
        grows: bool,
        *of_board: Argument,
    ) -> LogPlace:
        keys, ticket = [*partition.log_keys, partition.prefix + kind, partition.absent], os.urandom(TICKET)
        arguments = name, expected, document, ticket, write_entry(0, effect), "grows" if grows else ""
        await self._receipts.listen(partition)
        epoch, entries = await self._store.run(_DOCUMENT, keys, *arguments, *of_board)
        await self._receipts.recorded(partition, ticket)
        return LogPlace(partition, epoch, entries)

    async def _settle(self, shard: Shard, revision: int, mode: str) -> int:
        partition = shard.partition
        arguments = revision, shard.prefix, os.urandom(TICKET), write_entry(0), mode
        await self._receipts.listen(partition)
        ticket, jobs = await self._store.run(_SETTLE, [*partition.log_keys, partition.absent], *arguments)
        await self._receipts.recorded(partition, ticket)
        return int(jobs)
