"""A board's periods and their states, and ending a season by hand."""

from typing import Any

from msgspec import Struct

from live import wire
from live.ranking import updates
from live.ranking.addresses import stored_id
from live.ranking.board import Board
from live.ranking.periods import Period
from live.ranking.times import bound, moment
from live.record import boards, held
from live.service.access import Access
from live.service.boards import lifecycle
from live.store.connection import Stale
from live.wire import Limit, PeriodInfo, Scope, Window


class PeriodsQuery(Struct, frozen=True):
    window: Window | None = None
    limit: Limit = 100
    audience: wire.Audience = None


async def listed(access: Access, query: PeriodsQuery) -> wire.PeriodList:
    """Each window's periods and their states, newest first."""
    backend, hidden = access.backend, access.sees_copy(query.audience)
    if backend.clock.now() < access.board.earliest_now and not access.board.resharding:
        await lifecycle.wait_until_writable(backend, access.known)
    if await lifecycle.seal(backend, access.known) is not access.known:
        raise Stale
    board, now = access.board, backend.clock.now()
    await backend.catalog.settle(access.known)  # Only then is `final` sure to stay so.
    async with access.reading_record():
        stored = await backend.record.read(boards.periods, board.id)
        copied = await backend.record.read(boards.periods, stored_id(board.id, True)) if hidden else []
        undecided = set() if hidden else await backend.record.read(held.undecided, board.id)
    names = {period.name for period in stored if period.archived or not hidden} | {p.name for p in copied}
    known = {board.calendar.named(name) for name in names | undecided}
    listing = []
    for window in [query.window] if query.window else board.rules.windows:
        current = board.period(Scope(window=window), now)
        own = {current, *(period for period in known if period.window == window)}
        if 0 < current.start <= now:
            own.add(board.calendar.at(window, current.start - 1))
        newest = sorted(own, key=lambda period: period.start, reverse=True)[: query.limit]
        listing += [_info(board, period, now, period.name in undecided) for period in newest]
    return wire.PeriodList(moment(now), listing)


def _info(board: Board, period: Period, now: int, undecided: bool) -> PeriodInfo:
    state: Any = "final" if board.is_final(period) else "closing" if period.end <= now else "open"
    if now < period.start:
        state = "upcoming"
    start, end = bound(period.start), bound(period.end)
    return PeriodInfo(period.window, period.name, start, end, state, undecided and state != "final")


class SeasonEnd(wire.Request):
    end: str


async def end_season(access: Access, body: SeasonEnd) -> PeriodInfo:
    """End a season now. Repeating this changes nothing."""
    backend, known, now = access.backend, access.known, access.backend.clock.now()
    season = access.board.period(Scope(window="season", period=body.end), now)
    ended = updates.with_season_ended(access.board, season, now)
    if ended is not access.board:
        known = await backend.catalog.put(known, ended)
    known = await lifecycle.seal(backend, known)
    await backend.catalog.settle(known)
    await backend.tables.wait_for_board(known.tables())
    undecided = season.name in await backend.record.read(held.undecided, known.board.id)
    return _info(known.board, known.board.calendar.named(season.name), now, undecided)
