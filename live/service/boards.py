"""Making, changing, listing and deleting boards, and their periods."""

import asyncio
import time
from typing import Any

from msgspec import Struct

from live import wire
from live.errors import Refusal, Unavailable, quoted
from live.ranking import updates
from live.ranking.board import Board
from live.ranking.periods import Period
from live.ranking.times import bound, moment
from live.record import boards, players
from live.service import lifecycle
from live.service.access import Access, Call
from live.service.backend import Backend
from live.service.catalog import PATIENCE, CachedBoard
from live.store.connection import Stale
from live.wire import BoardInfo, Limit, PeriodInfo, Rules, Scope, Window


async def put(call: Call, board: str, body: dict[str, Any]) -> BoardInfo:
    """Create a board, or change the fields given."""
    backend, deadline = call.backend, time.monotonic() + PATIENCE
    while True:
        try:
            known = await lifecycle.catch_up(backend, await _put(backend, board, body))
            break
        except Stale:
            if time.monotonic() > deadline:
                raise Unavailable("The board is being changed") from None
    while known.board.resharding and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
        if not (current := await backend.catalog.fresh(board)):
            break
        known = current
    return known.board.info()


async def _put(backend: Backend, name: str, patch: dict[str, Any]) -> CachedBoard:
    catalog, known, now = backend.catalog, await backend.catalog.fresh(name), backend.clock.now()
    if known is None:
        return await catalog.put(None, updates.created(name, updates.patched(Rules(), patch, now), now))
    board, rules = known.board, updates.patched(known.board.rules, patch, now)
    if rules == board.rules:
        await catalog.settle(known)
        return known
    field = updates.ranking_change(board.rules, rules)
    changed = updates.with_rules(board, rules, now, empty=bool(field))
    if rules.freeze_at and rules.freeze_at != board.rules.freeze_at and not board.frozen_since:
        await lifecycle.check_freezable(backend, board)
    if not field:
        return await catalog.put(known, changed)
    if not (board.frozen_since or await backend.record.read(boards.holds_scores, board.id)):
        known = await catalog.pause(known)
        if not await backend.record.read(boards.holds_scores, board.id):
            return await catalog.put(known, updates.with_rules(known.board, rules, now, empty=True), "afresh")
        await catalog.resume(known)
    state = "is frozen" if board.frozen_since else "holds scores"
    raise Refusal(
        "conflict", f"{field} is {quoted(patch.get(field))}: that cannot change while the board {state}"
    )


async def get(access: Access) -> BoardInfo:
    """A board's settings."""
    await access.backend.reader.position(access.board, access.known.shards[0])
    return access.board.info()


class Deleted(Struct):
    deleted: bool


async def delete(access: Access) -> Deleted:
    """Delete a board, with its history and archive files."""
    await access.backend.documents.delete_board(access.known.document, access.board)
    await access.backend.documents.retire(access.board, access.board.generation)
    return Deleted(True)


class ListQuery(Struct):
    limit: Limit = 1000
    after: str = ""


async def listed(call: Call, query: ListQuery) -> wire.BoardList:
    """The boards that the caller may read, by name."""
    caller = call.caller
    patterns = () if caller.guest else caller.boards
    found = await call.backend.record.read(boards.listed, query.after, query.limit + 1, patterns)
    page = [board.info() for board in found[: query.limit]]
    return wire.BoardList(page, page[-1].board if len(found) > query.limit else None)


class PeriodsQuery(Struct, frozen=True):
    window: Window | None = None
    limit: Limit = 100
    audience: wire.Audience = None


async def periods(access: Access, query: PeriodsQuery) -> wire.PeriodList:
    """Each window's periods and their states, newest first."""
    backend, hidden = access.backend, access.sees_copy(query.audience)
    if await lifecycle.seal(backend, access.known) is not access.known:
        raise Stale
    board, now = access.board, backend.clock.now()
    await backend.catalog.settle(access.known)  # Only then is `final` sure to stay so.
    async with access.reading_record():
        stored = await backend.record.read(boards.periods, board.id)
        copied = await backend.record.read(boards.periods, -board.id) if hidden else []
        undecided = set() if hidden else await backend.record.read(players.undecided, board.id)
    names = {period.name for period in stored if period.archived or not hidden} | {p.name for p in copied}
    known = {board.calendar.named(name) for name in names | undecided}
    listing = []
    for window in [query.window] if query.window else board.rules.windows:
        current = board.period(Scope(window=window), now)
        own = {current, *(period for period in known if period.window == window)}
        if current.start > 0:
            own.add(board.calendar.at(window, current.start - 1))
        newest = sorted(own, key=lambda period: period.start, reverse=True)[: query.limit]
        listing += [_info(board, period, now, period.name in undecided) for period in newest]
    return wire.PeriodList(moment(now), listing)


def _info(board: Board, period: Period, now: int, undecided: bool) -> PeriodInfo:
    state: Any = "final" if board.is_final(period) else "closing" if period.end <= now else "open"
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
    await backend.reader.position(known.board, known.shards[0])
    undecided = season.name in await backend.record.read(players.undecided, known.board.id)
    return _info(known.board, known.board.calendar.named(season.name), now, undecided)
