"""Finds players' seats in a league, and closes the cohorts that have left Redis."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable

from live.errors import Invalid, quoted
from live.ranking import leagues
from live.ranking.addresses import Address, shard_of
from live.ranking.board import Board
from live.ranking.commands import Close, Command
from live.ranking.leagues import OPEN, UNPLACED, Placement, Seat
from live.ranking.periods import Period
from live.service.current.revision import Revision
from live.service.reads.cohorts import CohortRanking, latest_seats, seats_in
from live.service.reads.rankings import Ranking
from live.wire import League, Scope


def period_of(board: Board, scope: Scope, now: int) -> Period:
    """The period of the league that a read is about."""
    window = leagues.window(board)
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
    board = revision.board.during_period(period)
    seated = await seats_in(revision, period, players) if board.rules.league else {}
    cohorts = defaultdict[str, list[bytes]](list)
    for player, seat in seated.items():
        cohorts[seat.cohort].append(player.encode())
    if not cohorts:
        await revision.confirm()
    rankings = [CohortRanking(revision, period, Address(period.name, cohort, public)) for cohort in cohorts]
    answers = await asyncio.gather(*map(CohortRanking.find, rankings, cohorts.values()))
    return {
        board.layout.player(row.rung).decode(): ranking.standing(row.rung, row.rank)
        for ranking, (_, found) in zip(rankings, answers)
        for row in found
    }


async def placement_after(revision: Revision, player: str, seat: Seat) -> Placement:
    """Where this seat leads, as its cohort stands now."""
    board, tier = revision.board, seat.tier
    if (period := board.calendar.named(seat.period)).window in board.rules.windows:
        standing = (await standings(revision, period, [player], public=False)).get(player)
        if standing and (league := board.during_period(period).rules.league):
            tier = leagues.tier_after(league, standing)
    return Placement(max(seat.start, 0) + 1, tier)


async def tier_in(revision: Revision, period: Period, player: str, given: Placement | None) -> str | None:
    """The one in which the player has a seat, or would get one now. None if they have played on since.

    `given` is what a host has set.
    """
    board, seat = revision.board, (await latest_seats(revision, [player])).get(player)
    if not (league := board.during_period(period).rules.league):
        return None
    if seat and seat.start >= period.start:
        return seat.tier if seat.start == period.start else None
    if given and given.since <= max(period.start, 0):
        return given.tier_in(board, period.start)
    return (
        (await placement_after(revision, player, seat)).tier_in(board, period.start)
        if seat
        else league.tiers[0]
    )


async def close_archived(revision: Revision, players: Iterable[str]) -> None:
    """Close these players' last cohorts where the write script cannot, since only the record holds them."""
    board, waiting = revision.board, defaultdict[Seat, list[str]](list)
    for player, seat in (await latest_seats(revision, players)).items():
        if seat.place == OPEN and seat.start < leagues.archived_before(board):
            waiting[seat].append(player)
    commands = defaultdict[int, list[Command]](list)
    for seat, own in waiting.items():
        period, places = board.calendar.named(seat.period), dict.fromkeys(own, str(UNPLACED))
        # A seat outlasts the windows of a board that was emptied.
        if period.window in board.rules.windows and (league := board.during_period(period).rules.league):
            ranking = Ranking(revision, period, Address(seat.period, seat.cohort))
            found, zones = await ranking.from_place(0, league.size), leagues.Zones(ranking.board, seat.cohort)
            placed = {
                board.layout.player(rung).decode(): leagues.place_as_text(rank, zones.is_short(rung))
                for (rung, _), rank in zip(found.rows, ranking.ranks(found))
            }
            if placed.keys() & own:  # As in Redis, one who has no entry there closes it for nobody else.
                places |= placed
        shard = shard_of(own[0].encode(), len(revision.shards))
        commands[shard].append(Close(seat.period, [*places], [*places.values()]))
    await revision.send_to_shards(commands)
