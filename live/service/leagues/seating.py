"""Finds players' seats in a league, and closes the cohorts that have left Redis."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable

from live.errors import Invalid, quoted
from live.ranking import leagues
from live.ranking.addresses import Address, shard_of
from live.ranking.board import Board
from live.ranking.commands import Close, Command
from live.ranking.leagues import OPEN, UNPLACED, Seat
from live.ranking.periods import Period
from live.service.current.revision import Revision
from live.service.reads.cohorts import CohortRanking, latest_seats, seats_in
from live.service.reads.rankings import Ranking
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


async def standings(
    revision: Revision, period: Period, players: Collection[str], public: bool
) -> dict[str, League]:
    """Of those players who have an entry in a cohort. With `public`, all is as the frozen copy shows it."""
    board, league = revision.board, revision.board.rules.league
    assert league
    seated = await seats_in(revision, period, players)
    cohorts = defaultdict[str, list[bytes]](list)
    for player, seat in seated.items():
        cohorts[seat.cohort].append(player.encode())
    if not cohorts:
        await revision.confirm()
    answers = await asyncio.gather(
        *(
            CohortRanking(revision, period, Address(period.name, cohort, public)).find(own)
            for cohort, own in cohorts.items()
        )
    )
    ranks = {board.layout.player(row.rung).decode(): row.rank for _, found in answers for row in found}
    return {player: leagues.standing(league, seated[player].cohort, rank) for player, rank in ranks.items()}


async def tier_after(revision: Revision, player: str, seat: Seat) -> str:
    """Where this seat leads, as its cohort stands now."""
    board, league = revision.board, revision.board.rules.league
    assert league
    if seat.was_played and (period := board.calendar.named(seat.period)).window in board.rules.windows:
        standing = (await standings(revision, period, [player], public=False)).get(player)
        if standing and standing.tier in league.tiers:
            return leagues.tier_after(league, standing)
    tier = leagues.tier_of(seat.cohort)
    return tier if tier in league.tiers else league.tiers[0]


async def tier_in(revision: Revision, period: Period, player: str) -> str | None:
    """The one in which the player has a seat, or would get one now. None if they have played on since."""
    assert revision.board.rules.league
    seat = (await latest_seats(revision, [player])).get(player)
    if not seat:
        return revision.board.rules.league.tiers[0]
    if seat.start < period.start:
        return await tier_after(revision, player, seat)
    return leagues.tier_of(seat.cohort) if seat.start == period.start else None


async def close_archived(revision: Revision, players: Iterable[str]) -> None:
    """Close these players' last cohorts where the write script cannot, since only the record holds them."""
    board, league, waiting = revision.board, revision.board.rules.league, defaultdict[Seat, list[str]](list)
    assert league
    for player, seat in (await latest_seats(revision, players)).items():
        if seat.place == OPEN and seat.start < leagues.archived_before(board):
            waiting[seat].append(player)
    commands = defaultdict[int, list[Command]](list)
    for seat, own in waiting.items():
        period, places = board.calendar.named(seat.period), dict.fromkeys(own, UNPLACED)
        if period.window in board.rules.windows:  # A seat outlasts the windows of a board that was emptied.
            ranking = Ranking(revision, period, Address(seat.period, seat.cohort))
            found = await ranking.from_place(0, league.size)
            for entry in ranking.entries(found):
                places[entry.player] = entry.rank or UNPLACED
        shard = shard_of(own[0].encode(), len(revision.shards))
        commands[shard].append(Close(seat.period, [*places], [*places.values()]))
    await revision.send_to_shards(commands)
