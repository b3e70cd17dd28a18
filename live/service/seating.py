"""Finds players' seats in a league, and closes the cohorts that have left Redis."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable

from live.errors import Invalid, quoted
from live.ranking import leagues
from live.ranking.addresses import Address, by_shard, shard_of
from live.ranking.board import Board
from live.ranking.commands import Close, Command
from live.ranking.leagues import OPEN, UNPLACED, Seat
from live.ranking.periods import Period
from live.record import seats
from live.service.backend import Backend
from live.service.catalog import CachedBoard
from live.service.reads.rankings import Ranking
from live.service.sending import to_shards
from live.wire import League, Scope


def period_of(board: Board, scope: Scope, now: int) -> Period:
    """The period of the league that a read is about."""
    window = leagues.window(board.rules)
    if not window:
        raise Invalid(f"board is {quoted(board.name)}: it has no league")
    period = board.period(scope if scope.window or scope.period else Scope(window=window), now)
    if period.window != window:
        raise Invalid(f"window is {quoted(period.window)}: this board's league is {window}")
    return period


async def _latest_seats(backend: Backend, known: CachedBoard, players: Iterable[str]) -> dict[str, Seat]:
    wanted = [*set(players)]
    routes = {shard: [wanted[i] for i in own] for shard, own in by_shard(wanted, len(known.shards)).items()}
    found = await asyncio.gather(
        *(backend.documents.seats(known.shards[shard], own) for shard, own in routes.items())
    )
    return {
        player: Seat.parse(seat.decode())
        for own, theirs in zip(routes.values(), found)
        for player, seat in zip(own, theirs)
        if seat
    }


async def _seats(
    backend: Backend, known: CachedBoard, period: Period, players: Collection[str]
) -> dict[str, Seat]:
    latest = await _latest_seats(backend, known, players)
    found = {player: seat for player, seat in latest.items() if seat.start == period.start}
    if moved_on := [player for player, seat in latest.items() if seat.start > period.start]:
        await backend.tables.wait_for_board(known.tables())
        found |= await backend.record.read(seats.in_period, known.board.id, moved_on, period.start)
    return found


async def standings(
    backend: Backend, known: CachedBoard, period: Period, players: Collection[str], public: bool
) -> dict[str, League]:
    """Of those players who have an entry in a cohort. With `public`, all is as the frozen copy shows it."""
    board, league = known.board, known.board.rules.league
    assert league
    seated = await _seats(backend, known, period, players)
    cohorts = defaultdict[str, list[bytes]](list)
    for player, seat in seated.items():
        cohorts[seat.cohort].append(player.encode())
    if not cohorts:
        await backend.reader.position(board, known.shards[0])
    answers = await asyncio.gather(
        *(
            Ranking(backend, known, period, Address(period.name, cohort, public)).find(own)
            for cohort, own in cohorts.items()
        )
    )
    shows_places, told = not public or board.is_final(period), {}
    for row in (row for _, found in answers for row in found):
        player = board.layout.player(row.member).decode()
        _, _, place, cohort = seated[player]
        told[player] = leagues.standing(league, cohort, place if shows_places and place > OPEN else row.rank)
    return told


async def close_archived(backend: Backend, known: CachedBoard, players: Iterable[str]) -> None:
    """Close these players' last cohorts where the write script cannot, since only the record holds them."""
    board, league, waiting = known.board, known.board.rules.league, defaultdict[Seat, list[str]](list)
    assert league
    for player, seat in (await _latest_seats(backend, known, players)).items():
        if seat.place == OPEN and seat.start < leagues.archived_before(board):
            waiting[seat].append(player)
    commands = defaultdict[int, list[Command]](list)
    for seat, own in waiting.items():
        period, places = board.calendar.named(seat.period), dict.fromkeys(own, UNPLACED)
        if period.window in board.rules.windows:  # A seat outlasts the windows of a board that was emptied.
            ranking = Ranking(backend, known, period, Address(seat.period, seat.cohort))
            found = await ranking.from_place(0, league.size)
            for entry in board.layout.ranked(found.rows, found.first, found.first_rank):
                places[entry.player] = entry.rank or UNPLACED
        shard = shard_of(own[0].encode(), len(known.shards))
        commands[shard].append(Close(seat.period, [*places], [*places.values()]))
    await to_shards(backend, known, commands)
