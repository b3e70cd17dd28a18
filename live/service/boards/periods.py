"""A board's periods and their states, and ending a season by hand."""

from typing import Any

from msgspec import Struct

from live import wire
from live.ranking import updates
from live.ranking.addresses import stored_id
from live.ranking.board import Board
from live.ranking.periods import Period
from live.ranking.times import bound, moment
from live.record import boards
from live.record.by_player import held
from live.service.boards.sealing import seal
from live.service.current.access import Access
from live.wire import Limit, PeriodInfo, Scope, Window


class PeriodsQuery(Struct, frozen=True):
    window: Window | None = None
    limit: Limit = 100
    audience: wire.Audience = None


async def listed(access: Access, query: PeriodsQuery) -> wire.PeriodList:
    """Each window's periods and their states, newest first."""
    if access.backend.clock.now() < access.board.earliest_now and not access.board.resharding:
        access.revision.check_writable()  # The clock was set back, so some periods open again first.
    revision = await seal(access.revision)
    await revision.settle()  # Only then is `final` sure to stay so.
    board, now, hidden = revision.board, access.backend.clock.now(), access.sees_copy(query.audience)
    async with revision.reading_record():
        read = access.backend.record.read
        stored = await read(boards.periods, board.id)
        copied = await read(boards.periods, stored_id(board.id, True)) if hidden else []
        undecided = set() if hidden else await read(held.undecided, board.id)
    names = {period.name for period in stored if period.archived or not hidden} | {p.name for p in copied}
    scored = {board.calendar.named(name) for name in names | undecided}
    if now >= board.closes:  # A derived board may have held a season that only its sources had begun.
        scored = {period for period in scored if period.start < board.closes}
    listing = []
    for window in [query.window] if query.window else board.rules.windows:
        current = board.period(Scope(window=window), now)
        own = {current, *(period for period in scored if period.window == window)}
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
    revision, now = access.revision, access.backend.clock.now()
    season = access.board.period(Scope(window="season", period=body.end), now)
    ended = updates.with_season_ended(access.board, season, now)
    if ended is not access.board:
        revision = await revision.revise(ended)
    revision = await seal(revision)
    await revision.settle()
    undecided = season.name in await revision.recorded(held.undecided, revision.board.id)
    return _info(revision.board, revision.board.calendar.named(season.name), now, undecided)
