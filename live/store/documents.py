"""Boards and tokens: small documents that change one at a time and reach the record through the log."""

import asyncio
import os
from collections.abc import Iterable
from typing import Any

import msgspec

from live.batching import Shared
from live.ranking.board import Board, Generation
from live.ranking.times import NEVER
from live.store.connection import Argument, Script, Store, pack
from live.store.keys import CONTROL, Partition, Shard, home, partitions, shards, shards_in
from live.store.receipts import TOKEN, Receipts

_DOCUMENT, _LOOKUP, _SETTLE = Script("document"), Script("lookup"), Script("settle")


class Documents:
    def __init__(self, store: Store, receipts: Receipts) -> None:
        self._store = store
        self._receipts = receipts
        self._shared: Shared[None] = Shared(store.tasks)

    async def board(self, name: str) -> bytes:
        """A board's document, or nothing."""
        return await self._look_up(home(name), "boards", "get", name) or b""

    async def put_board(
        self, expected: bytes, board: Board, step: str = "", periods: Iterable[str] = ()
    ) -> bytes:
        """Returns the new document, or raises Stale unless `expected` still stands.

        The `step` 'freeze' makes the public copy of `periods`, 'thaw' drops it, 'afresh' clears the trail.
        """
        shard, document = shards(board)[0], msgspec.json.encode(board)
        pairs = [(shard.prefix + "names", shard.prefix + "~names")] if step else []
        for period in periods:
            pairs += zip(shard.tables(period, False), shard.tables(period, True))
        keys = [shard.state, *(key for pair in pairs for key in pair)]
        entry = "board", document, step, shard.partition.number
        await self._put(
            shard.partition,
            "boards",
            board.name,
            expected,
            document,
            entry,
            keys,
            board.revision,
            shard.feed,
            step,
        )
        return document

    async def delete_board(self, expected: bytes, board: Board) -> None:
        shard = shards(board)[0]
        await self._put(
            shard.partition,
            "boards",
            board.name,
            expected,
            b"",
            ("deleted", board.id),
            [shard.state],
            NEVER,
            shard.feed,
            "",
        )

    async def settle(self, board: Board) -> None:
        """Return once every shard has this revision and all that was written before it is recorded."""
        first, *others = shards(board)
        await self._settle(first, board.revision, "check")
        await asyncio.gather(*(self._settle(shard, board.revision, "adopt") for shard in others))

    async def adopt(self, board: Board, generation: Generation) -> None:
        """Log that a generation is loaded, so that a Redis which loses some of it is noticed."""
        loaded = shards_in(board.name, generation)
        await asyncio.gather(*(self._settle(shard, board.revision, "adopt") for shard in loaded))

    async def retire(self, board: Board, generation: Generation) -> None:
        """Shut every reader and writer out of a generation."""
        retiring = shards_in(board.name, generation)
        await asyncio.gather(*(self._settle(shard, NEVER, "retire") for shard in retiring))

    async def put_token(self, kind: str, token_id: str, document: bytes, expires: int) -> None:
        """`kind` is 'links' or 'revoked'. An empty document deletes."""
        await self._put(
            CONTROL, kind, token_id, b"*", document, ("token", kind, token_id, document, expires), []
        )

    async def revoked(self, version: bytes) -> tuple[bytes, list[bytes] | None]:
        """The version of the revoked ids, and the ids if that is not the version given."""
        version, ids = await self._look_up(CONTROL, "revoked", "names", version)
        return version, ids

    async def check_open(self) -> None:
        await self._shared.ask("open", self._check_open)

    async def _check_open(self) -> None:
        await asyncio.gather(*(self._look_up(partition, "boards", "get", "") for partition in partitions))

    async def _look_up(self, partition: Partition, kind: str, *arguments: Argument) -> Any:
        return await self._store.run(_LOOKUP, [partition.head, partition.prefix + kind], *arguments)

    async def _put(
        self,
        partition: Partition,
        kind: str,
        name: str,
        expected: bytes,
        document: bytes,
        entry: tuple[object, ...],
        keys: list[str],
        *arguments: Argument,
    ) -> None:
        keys = [*partition.log_keys, partition.prefix + kind, *keys]
        await self._logged(
            partition, _DOCUMENT, keys, name, expected, document, os.urandom(TOKEN), pack(entry), *arguments
        )

    async def _settle(self, shard: Shard, revision: int, mode: str) -> None:
        keys = [*shard.partition.log_keys, shard.state]
        await self._logged(
            shard.partition, _SETTLE, keys, revision, shard.feed, os.urandom(TOKEN), pack(["settled"]), mode
        )

    async def _logged(
        self, partition: Partition, script: Script, keys: list[str], *arguments: Argument
    ) -> None:
        await self._receipts.listen(partition)
        await self._receipts.recorded(partition, await self._store.run(script, keys, *arguments))
