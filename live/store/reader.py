"""Puts questions to shards. Those that arrive together share a script call, and identical ones an answer."""

import asyncio
from typing import Any, NamedTuple

from live.batching import Lanes, fail, resolve
from live.ranking.board import Board
from live.ranking.pages import Count, Find, Near, Question
from live.store.connection import Script, Store, pack, unpack
from live.store.keys import Shard

_READ = Script("read")
_ROWS_PER_CALL = 2000
TERM_SHIFT = 53

Answer = tuple[int, Any]
"""The position of the shard's feed, and what `read.lua` says."""


def position(term: int, offset: int) -> int:
    """A place in a shard's feed. Each check of its partition begins a later term."""
    return term << TERM_SHIFT | offset


class Table(NamedTuple):
    """One table of one shard, under one revision of its board."""

    keys: tuple[str, ...]
    header: bytes

    @classmethod
    def of(cls, board: Board, shard: Shard, name: str) -> "Table":
        names = shard.prefix + ("~names" if name.startswith("~") else "names")
        header = b"".join(map(pack, (board.revision, shard.index == 0, board.layout.head, board.shared)))
        return cls((shard.partition.head, shard.state, *shard.table(name), names), header)


_Ask = tuple[tuple[str, bytes, Question], asyncio.Future[Answer]]


class Reader:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lanes = Lanes(self._ask_all, store.tasks)
        self._future = asyncio.get_running_loop().create_future

    def ask(self, table: Table, prefix: bytes, question: Question) -> asyncio.Future[Answer]:
        future = self._future()
        self._lanes.add(table, ((type(question).__name__, prefix, question), future))
        return future

    async def position(self, board: Board, shard: Shard) -> int:
        """How far the shard's feed has got. Like any read, it raises Stale if the board has changed."""
        return (await self.ask(Table.of(board, shard, "all"), b"", Count(())))[0]

    async def _ask_all(self, table: Table, asks: list[_Ask]) -> None:
        askers: dict[tuple[str, bytes, Question], list[asyncio.Future[Answer]]] = {}
        for question, future in asks:
            askers.setdefault(question, []).append(future)
        questions = list(askers)
        try:
            while questions:
                batch, rows = [], 0
                while questions and rows < _ROWS_PER_CALL:
                    batch.append(questions.pop())
                    rows += _rows(batch[-1][2])
                term, offset, answers = unpack(
                    await self._store.run(_READ, table.keys, table.header + pack(batch))
                )
                at = position(term, offset)
                for question, answer in zip(batch, answers):
                    for future in askers[question]:
                        resolve(future, (at, answer))
        except Exception as error:
            fail((future for _, future in asks), error)


def _rows(question: Question) -> int:
    """What a question costs Redis, in rows read."""
    if isinstance(question, Near):
        return 10 + question.before + question.after
    if isinstance(question, Find):
        return 10 * len(question.players)
    return 10 * (len(question.keys) if isinstance(question, Count) else question.limit)
