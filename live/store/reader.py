"""Puts questions to shards. Those that arrive together share a script call, and identical ones an answer."""

import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple

from live.batching import Lanes, fail, resolve
from live.ranking.addresses import Address, is_grouped
from live.ranking.board import Board
from live.ranking.encoding import pack, unpack
from live.ranking.pages import Bands, Count, Find, Groups, Names, Near, Question, Roster
from live.store.connection import Store
from live.store.keys import Partition, Shard
from live.store.scripts import Script
from live.store.stale import Stale

_READ = Script("read")
_ROWS_PER_CALL = 2000
_SMALL, _MEDIUM = 150, 1200
"""Questions of each size have their own lane, so a small one waits for at most one larger call."""
TERM_SHIFT = 53

Answer = tuple[int, Any]
"""The position of the shard's news, and what `read.lua` says."""


def position(term: int, offset: int) -> int:
    """A place in a shard's news. Each check of its partition begins a later term."""
    return term << TERM_SHIFT | offset


class Ladder(NamedTuple):
    """One ladder of one shard, under one revision of its board."""

    partition: Partition
    packed: bytes

    @classmethod
    def of(cls, board: Board, shard: Shard, name: str) -> "Ladder":
        names = "~names" if Address.parse(name).public else "names"
        fields = shard.prefix, name, names, board.revision, shard.index == 0, board.layout.head, board.shared
        return cls(
            shard.partition, pack((*fields, bool(board.generation.exact_top) and not is_grouped(name)))
        )


_Asked = tuple[str, bytes, Question]
"""A question as the script takes it: its kind, the prefix of its group, and its fields."""
_Askers = dict[bytes, dict[_Asked, list[asyncio.Future[Answer]]]]
"""By ladder and question."""


class Reader:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lanes = Lanes(self._ask_all, store.tasks)
        self._loop = asyncio.get_running_loop()

    def ask(self, ladder: Ladder, prefix: bytes, question: Question) -> asyncio.Future[Answer]:
        future, rows = self._loop.create_future(), _rows(question)
        lane = ladder.partition, (rows > _SMALL) + (rows > _MEDIUM)
        self._lanes.add(lane, (ladder.packed, (type(question).__name__, prefix, question), rows, future))
        return future

    async def positions(self, ladders: Sequence[Ladder]) -> list[int]:
        """How far each one's shard has got with its news. Like any read, it may raise Stale."""
        asked = [self.ask(ladder, b"", Count(())) for ladder in ladders]
        return [(await answer)[0] for answer in asked]

    async def _ask_all(
        self, lane: tuple[Partition, int], asks: list[tuple[bytes, _Asked, int, asyncio.Future[Answer]]]
    ) -> None:
        askers: _Askers = {}
        room = _ROWS_PER_CALL
        try:
            for ladder, question, rows, future in asks:
                if room <= 0:
                    await self._call(lane[0], askers, more_follow=True)
                    askers, room = {}, _ROWS_PER_CALL
                futures = askers.setdefault(ladder, {}).setdefault(question, [])
                room -= 0 if futures else rows
                futures.append(future)
            await self._call(lane[0], askers, more_follow=lane[1] > 0)
        except Exception as error:
            fail((ask[-1] for ask in asks), error)

    async def _call(self, partition: Partition, askers: _Askers, more_follow: bool) -> None:
        body = b"".join([ladder + pack([*questions]) for ladder, questions in askers.items()])
        term, told = unpack(await self._store.run(_READ, (partition.head, partition.absent), body))
        if more_follow:  # The next call leaves first, so that Redis works while these answers are sent.
            self._loop.call_soon(_hand_out, askers, term, told)
        else:
            _hand_out(askers, term, told)


def _hand_out(askers: _Askers, term: int, told: Any) -> None:
    for questions, answered in zip(askers.values(), told):
        if not answered:
            fail((future for futures in questions.values() for future in futures), Stale())
            continue
        at = position(term, answered[0])
        for futures, answer in zip(questions.values(), answered[1]):
            for future in futures:
                resolve(future, (at, answer))


def _rows(question: Question) -> int:
    """What a question costs Redis, in rows read."""
    if isinstance(question, Find):
        return 10 * len(question.players)
    if isinstance(question, Near):
        return 10 + question.before + question.after
    if isinstance(question, Count):
        return 5 + 10 * len(question.keys)
    if isinstance(question, Names | Roster):
        return 5 + len(question.players)
    if isinstance(question, Bands):
        return 160
    return 10 * question.limit if isinstance(question, Groups) else 5
