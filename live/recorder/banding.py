"""Keeps each banded ranking's leaders at their number, and its bands fine enough for the estimates."""

import time
from collections.abc import Hashable
from typing import NamedTuple

from live.ranking.addresses import Address, stored_id
from live.ranking.bands import BeginRecount, EndRecount, RaiseCut, Recount, Survey, cut_after, spare_leaders
from live.ranking.board import Board
from live.ranking.commands import Command
from live.record import boards
from live.record.rankings import surveys
from live.service.backend import Backend
from live.service.current.revision import Revision
from live.service.reads.banded import BandedRanking
from live.store.bands import survey_name

_REST = 4
"""A survey that is only for the estimates waits this many times as long as the last one took."""


class Needs(NamedTuple):
    raising: bool
    survey: bool
    refill: bool
    survey_later: bool = False


class Bander:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._resting_until: dict[Hashable, float] = {}

    async def rankings(self, revision: Revision) -> list[BandedRanking]:
        board = revision.board
        return [
            BandedRanking(revision, board.calendar.named(address.period), address)
            for address in await _in_redis(self._backend, board)
        ]

    async def needs(self, ranking: BandedRanking) -> Needs:
        tail, spare, now = await ranking.tail(fresh=True), spare_leaders(ranking.exact_top), time.monotonic()
        crowded, has_tail = tail.leaders > ranking.exact_top + 2 * spare, tail.total > tail.leaders
        refill = has_tail and tail.leaders < ranking.exact_top + spare // 2
        if not tail.spread:
            return Needs(False, crowded or has_tail, refill)
        self._resting_until = {key: until for key, until in self._resting_until.items() if until > now}
        rested = (ranking.board.id, ranking.address) not in self._resting_until
        is_coarse = has_tail and tail.spread.is_coarse(tail.leaders)
        return Needs(crowded, refill or (is_coarse and rested), refill, is_coarse and not rested)

    async def raise_cut(self, ranking: BandedRanking) -> None:
        board = ranking.board
        if cut := cut_after(board.layout, await ranking.leader_at(_leaders(ranking.exact_top))):
            await self._until_done(ranking, RaiseCut(ranking.address.ladder, cut))
            await self._backend.record.write(surveys.put_cut, board, ranking.address, cut)

    async def survey(self, ranking: BandedRanking, refill: bool, revision: Revision) -> None:
        record, board, address, began = self._backend.record, ranking.board, ranking.address, time.monotonic()
        await revision.wait_for_tables()
        edges = await surveys.find_edges(record, board, address)
        name, leaders = survey_name(edges), _leaders(ranking.exact_top)
        lower = await surveys.find_cut(record, board, address, leaders) if refill else b""
        begin = BeginRecount(address.ladder, name, edges, lower, refill and not lower)
        await self._until_done(ranking, begin)
        await self._until_done(ranking, Recount(address.ladder, name))
        cut = lower if refill else cut_after(board.layout, await ranking.leader_at(leaders))
        cut = cut or await surveys.find_cut(record, board, address, leaders)
        await record.write(surveys.put, board, address, Survey(cut, edges))
        await self._until_done(ranking, EndRecount(address.ladder, name))
        self._resting_until[board.id, address] = time.monotonic() + _REST * (time.monotonic() - began)

    async def _until_done(self, ranking: BandedRanking, command: Command) -> None:
        """A new revision of the board does not end the work, but new keys do."""
        shards = [*range(ranking.shards)]

        async def step(revision: Revision) -> list[int]:
            board = revision.board
            if board.generation != ranking.board.generation or not _is_in_redis(board, ranking.address):
                return []
            return await revision.step_shards(command, shards)

        while shards:
            shards = await self._backend.catalog.use(ranking.board.name, step, trust_cache=True)


def _leaders(exact_top: int) -> int:
    return exact_top + spare_leaders(exact_top)


def _is_in_redis(board: Board, address: Address) -> bool:
    return (board.has_copy or not address.public) and not board.has_archived(address.period)


async def _in_redis(backend: Backend, board: Board) -> list[Address]:
    stored = [
        Address(period.name, public=public)
        for public in ((False, True) if board.has_copy else (False,))
        for period in await backend.record.read(boards.periods, stored_id(board.id, public))
    ]
    return [address for address in stored if _is_in_redis(board, address)]


async def survey_for_loading(backend: Backend, board: Board, exact_top: int) -> None:
    """Before a board is loaded into new keys, so that no more than its leaders are ever put in order."""
    for address in await _in_redis(backend, board):
        edges = await surveys.find_edges(backend.record, board, address)
        cut = await surveys.find_cut(backend.record, board, address, _leaders(exact_top))
        await backend.record.write(surveys.put, board, address, Survey(cut, edges))
