"""Boards and tokens: small documents that change one at a time and reach the record through the log."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from live.batching import Gathered, Shared, in_parts
from live.ranking import patterns
from live.ranking.board import Board, Generation
from live.ranking.commands import Reading
from live.ranking.effects import BoardChanged, BoardDeleted, DocumentChanged, Effect, Touched
from live.ranking.encoding import pack, write_entry, write_section
from live.ranking.times import NEVER
from live.store.connection import Argument, Store, Unfilled
from live.store.keys import CONTROL, OTHER_KEYS, RECORDED_KEYS, Keyspace, Partition, Shard, home_place
from live.store.receipts import TICKET, Receipts
from live.store.scripts import Script

_DOCUMENT, _LOOKUP, _SETTLE = Script("document"), Script("lookup"), Script("settle")
_FENCE = Script("fence")
_NAMES_PER_LOOKUP = 1000
_WAITS_FOR_A_SHARD = 20
_FENCES_LAST = 600
"""Seconds. No score waits that long between being planned and being written."""

Kind = Literal["links", "revoked", "erasing", "merging", "families"]


class LogPlace(NamedTuple):
    """How far a partition's log has got."""

    partition: Partition
    epoch: int
    entries: int


class BoardChange(NamedTuple):
    expected: bytes
    """The document that it replaces, if there is one."""
    board: Board
    due: int
    """When the janitor should next look at it."""
    afresh: bool = False


class _Replacement(NamedTuple):
    """As `document.lua` takes it."""

    name: str
    expected: bytes
    new: bytes
    section: bytes
    revision: str | None = None
    shard: str | None = None


class Documents:
    def __init__(self, store: Store, receipts: Receipts, keyspace: Keyspace) -> None:
        self._store = store
        self._receipts = receipts
        self._keyspace = keyspace
        self._shared: Shared[list[LogPlace]] = Shared(store.tasks)
        self._lookups = Gathered(self._look_up_boards, store.tasks)
        self.family_turn = asyncio.Lock()
        """Held while a family is changed, so that a process's requests do not keep outdating each other."""

    async def board(self, name: str) -> bytes | None:
        return (await self._lookups.ask(self._keyspace.home(name), name))[name]

    async def _look_up_boards(self, partition: Partition, names: list[str]) -> dict[str, bytes | None]:
        names = [*set(names)]
        return dict(zip(names, await self._get_each(partition, "boards", names)))

    async def put_board(self, change: BoardChange) -> tuple[bytes, LogPlace | None]:
        """Returns the new document, and its place unless the expected one no longer stood."""
        replacement = self._replacement(change)
        home = self._keyspace.home(change.board.name)
        grows = not (change.expected or change.board.is_roster)  # A removal from a family needs its roster.
        return replacement.new, await self._put(home, "boards", [replacement], grows)

    async def put_boards(self, changes: Iterable[BoardChange]) -> None:
        """Of boards that exist. Each that is no longer as expected is passed over."""
        by_home = defaultdict[Partition, list[_Replacement]](list)
        for change in changes:
            by_home[self._keyspace.home(change.board.name)].append(self._replacement(change))
        await asyncio.gather(*(self._put(home, "boards", own, grows=False) for home, own in by_home.items()))

    async def delete_board(self, expected: bytes, board: Board) -> LogPlace | None:
        deletion = self._of_board(board, expected, b"", BoardDeleted(board.id, board.name), NEVER)
        return await self._put(self._keyspace.home(board.name), "boards", [deletion], grows=False)

    def _replacement(self, change: BoardChange) -> _Replacement:
        board, document = change.board, msgspec.json.encode(change.board)
        effect = BoardChanged(document, home_place(board.name), change.due, change.afresh, change.expected)
        return self._of_board(board, change.expected, document, effect, board.revision)

    def _of_board(
        self, board: Board, expected: bytes, new: bytes, effect: Effect, revision: int
    ) -> _Replacement:
        first = Shard(self._keyspace.home(board.name), board.generation, 0)
        section = write_section(effect, Touched(board.id, first.prefix))
        return _Replacement(board.name, expected, new, section, str(revision), first.prefix)

    async def put(
        self, kind: Kind, name: str, document: bytes, expires: int, expected: bytes = b"*"
    ) -> LogPlace | None:
        """An empty document deletes. Nothing is done or returned if `expected` no longer stands."""
        section = write_section(DocumentChanged(kind, name, document.decode(), expires))
        grows = kind in ("links", "families") and bool(document)
        return await self._put(CONTROL, kind, [_Replacement(name, expected, document, section)], grows)

    async def get(self, kind: Kind, name: str) -> bytes:
        return (await self._look_up(CONTROL, kind, "get", name))[0] or b""

    async def facts(self, shard: Shard, hash: str, players: Sequence[str]) -> list[bytes | None]:
        """What one of a shard's hashes has on each player. The board's revision is not checked."""
        name = shard.prefix.removeprefix(shard.partition.prefix) + hash
        return await self._get_each(shard.partition, name, players)

    async def families_of(self, boards: Sequence[str]) -> list[bytes | None]:
        """For each name of a board, the document of the family with the longest prefix of it."""
        prefixes = [*map(patterns.prefixes_of, boards)]
        wanted = [*{pattern for own in prefixes for pattern in own}]
        found = dict(zip(wanted, await self._get_each(CONTROL, "families", wanted)))
        return [next(filter(None, map(found.get, own)), None) for own in prefixes]

    async def _get_each(self, partition: Partition, kind: str, names: Sequence[str]) -> list[bytes | None]:
        found = []
        for some in in_parts(names, _NAMES_PER_LOOKUP):
            found += await self._look_up(partition, kind, "get", *some)
        return found

    async def settle(self, board: Board, shards: Sequence[Shard]) -> int:
        """Return once every shard has this revision and all that was written before it is recorded.

        Returns how many actions of several steps are still unfinished.
        """
        first, *others = shards
        jobs = await self._settle(board, first, "check")
        return jobs + sum(await asyncio.gather(*(self._settle(board, shard, "adopt") for shard in others)))

    async def adopt(self, board: Board, generation: Generation) -> None:
        """Log that a generation is loaded, so that a Redis which loses some of it is noticed."""
        loaded = self._keyspace.shards(board.name, generation)
        await asyncio.gather(*(self._settle(board, shard, "loaded") for shard in loaded))

    async def retire(self, board: Board, generation: Generation) -> None:
        """Shut every reader and writer out of a generation."""
        retiring = self._keyspace.shards(board.name, generation)
        await asyncio.gather(*(self._settle(board, shard, "retire") for shard in retiring))

    async def unlink(
        self, board: Board, shards: Iterable[Shard], periods: Sequence[str], with_facts: bool
    ) -> None:
        """It is logged afterwards, so that a Redis which gets the keys back is noticed."""
        for shard in shards if periods or with_facts else ():
            keys = [key for period in periods for key in shard.ladders(period)]
            keys += [shard.prefix + name for name in (*RECORDED_KEYS, *OTHER_KEYS) if with_facts]
            await self._store.command(shard.state, "UNLINK", *keys)
            await self._settle(board, shard, "note")

    async def fence(self, reading: Reading) -> None:
        """From now on, scores that were planned from an older reading of that roster are turned back."""
        arguments, partitions = (reading.logged, reading.roster, _FENCES_LAST), self._keyspace.partitions
        await asyncio.gather(*(self._store.run(_FENCE, [each.fences], *arguments) for each in partitions))

    async def revoked(self, version: bytes) -> tuple[bytes, list[bytes] | None]:
        """The version of the revoked ids, and the ids if that is not the version given."""
        version, ids = await self._look_up(CONTROL, "revoked", "names", version)
        return version, ids

    async def check_open(self) -> list[LogPlace]:
        """Raises unless every partition is open. Returns how far each one's log is recorded."""
        return await self._shared.ask("open", lambda: self._places("recorded"))

    async def log_ends(self) -> list[LogPlace]:
        """Like `check_open`, but it counts writes that Redis has applied and no recorder has taken yet."""
        return await self._places("logged")

    async def count_unfilled(self) -> int:
        """How many shards have yet to be loaded from the record. Raises unless every partition is open."""
        await self.check_open()
        keys = (partition.unfilled for partition in self._keyspace.partitions)
        return int(sum(await asyncio.gather(*(self._store.command(key, "HLEN", key) for key in keys))))

    async def _places(self, reached: Literal["recorded", "logged"]) -> list[LogPlace]:
        partitions = self._keyspace.partitions
        places = await asyncio.gather(*(self._look_up(partition, "log", reached) for partition in partitions))
        return [LogPlace(partition, *place) for partition, place in zip(partitions, places)]

    async def _look_up(self, partition: Partition, kind: str, *arguments: Argument) -> Any:
        keys = partition.head, partition.prefix + kind, partition.absent
        return await self._run_patiently(_LOOKUP, keys, *arguments)

    async def _run_patiently(self, script: Script, keys: Sequence[str], *arguments: Argument) -> Any:
        """A shard that waits to be loaded goes first once it is asked for, so a small one comes soon."""
        for _ in range(_WAITS_FOR_A_SHARD):
            try:
                return await self._store.run(script, keys, *arguments)
            except Unfilled:
                await asyncio.sleep(0.05)
        return await self._store.run(script, keys, *arguments)

    async def _put(
        self, partition: Partition, kind: str, replacements: list[_Replacement], grows: bool
    ) -> LogPlace | None:
        keys, ticket = [*partition.log_keys, partition.prefix + kind, partition.absent], os.urandom(TICKET)
        arguments = ticket, pack(0), "grows" if grows else "", pack(replacements)
        await self._receipts.listen(partition)
        if not (place := await self._run_patiently(_DOCUMENT, keys, *arguments)):
            return None
        await self._receipts.recorded(partition, ticket)
        return LogPlace(partition, *place)

    async def _settle(self, board: Board, shard: Shard, mode: str) -> int:
        partition, entry = shard.partition, write_entry(0, Touched(board.id, shard.prefix, mode == "loaded"))
        arguments = (
            NEVER if mode == "retire" else board.revision,
            shard.prefix,
            os.urandom(TICKET),
            entry,
            mode,
        )
        await self._receipts.listen(partition)
        ticket, jobs = await self._run_patiently(_SETTLE, [*partition.log_keys, partition.absent], *arguments)
        await self._receipts.recorded(partition, ticket)
        return int(jobs)
