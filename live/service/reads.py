"""Reading a ranking: pages, ranks, friends, search, history, the histogram and the groups."""

import asyncio
from base64 import urlsafe_b64decode, urlsafe_b64encode
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal, InvalidOperation
from typing import Annotated

from msgspec import Meta
from msgspec.structs import astuple, replace

from live import wire
from live.auth.callers import PLAYER
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields
from live.ranking.board import Board
from live.ranking.members import LAST, pack
from live.ranking.pages import Slice
from live.ranking.scores import from_units, to_units
from live.ranking.times import NEVER, moment
from live.record import players
from live.record.search import matches
from live.service.access import Access, Call
from live.service.catalog import CachedBoard
from live.service.rankings import Ranking
from live.wire import Limit, Page, Scope


class Bounded(Scope, frozen=True, kw_only=True):
    min_score: Decimal | None = None
    max_score: Decimal | None = None

    def bounds(self, board: Board) -> tuple[int | None, int | None]:
        """The least and the most, in units."""

        def units(value: Decimal | None, field: str, rounding: str) -> int | None:
            return None if value is None else to_units(value, board.rules.decimals, field, rounding)

        return units(self.min_score, "min_score", ROUND_CEILING), units(
            self.max_score, "max_score", ROUND_FLOOR
        )


class TopQuery(Bounded, frozen=True, kw_only=True):
    limit: Limit = 100
    start: wire.Place = 1
    after: str | None = None


async def top(access: Access, query: TopQuery) -> Page:
    """A page of the ranking."""
    board, key = access.board, b""
    if query.after:
        period, key = _read_cursor(query.after)
        query = replace(query, period=query.period or period, start=1)
    ranking, sign = access.ranking(query), board.layout.sign
    best, worst = query.bounds(board)[::sign]
    key = max(key, b"" if best is None else pack([sign * best]))
    size = query.limit + (worst is not None)
    found = await ranking.from_key(key, size) if key else None
    if found is None or found.first < query.start:
        found = await ranking.from_place(query.start - 1, size)
    rows, more = found.rows, found.first + query.limit <= found.total
    if worst is not None:
        end = pack([sign * worst + 1])
        rows = [row for row in rows if row[0] < end]
        more = len(rows) > query.limit
    rows = rows[: query.limit]
    page = _page(ranking, found._replace(rows=rows))
    if more and rows:
        page.next = (
            urlsafe_b64encode(page.period.encode() + b"\0" + board.layout.key(rows[-1][0]))
            .decode()
            .strip("=")
        )
    return page


def _read_cursor(cursor: str) -> tuple[str, bytes]:
    """The period, and the first key after the last row given."""
    try:
        period, key = urlsafe_b64decode(cursor + "==").split(b"\0", 1)
        return period.decode(), key + b"\1"
    except ValueError:
        raise Invalid(f"after is {quoted(cursor)}: expected the next of an earlier page") from None


def _page(ranking: Ranking, found: Slice) -> Page:
    entries = ranking.board.layout.ranked(found.rows, found.first, found.first_rank)
    return Page(ranking.period.name, found.total, entries)


class RankQuery(Scope, frozen=True, kw_only=True):
    player: str | None = None
    score: Decimal | None = None
    subscores: str | None = None


async def rank(access: Access, query: RankQuery) -> wire.Standing | wire.Prospect:
    """A player's entry, or the rank that a score would have."""
    if (query.player is None) == (query.score is None):
        raise Invalid("Expected either player or score in the query")
    if query.player is None:
        return await _prospect(access, query)
    standing = await _standing(access, query, fields.identifier(query.player))
    if standing is None:
        raise Refusal("unranked", f"player is {quoted(query.player)}: they have no score here")
    return standing


async def _standing(access: Access, scope: Scope, player: str) -> wire.Standing | None:
    ranking = access.ranking(scope)
    total, found = await ranking.find((player.encode(),))
    own = ranking.address.public and access.level == PLAYER and access.caller.player == player
    if own:
        truth = Ranking(access.backend, access.known, ranking.period, ranking.address._replace(public=False))
        _, found = await truth.find((player.encode(),))
    if not found:
        return None
    member, name, place = found[0]
    entry = access.board.layout.entry(member, name, None if own else place)
    percentile = None if own else _percentile(place, total)
    return wire.Standing(
        *astuple(entry), period=ranking.period.name, total=total, percentile=percentile, frozen=own
    )


def _percentile(rank: int, total: int) -> float:
    return 100 * max(1, total - rank + 1) / total


async def _prospect(access: Access, query: RankQuery) -> wire.Prospect:
    ranking, layout = access.ranking(query), access.board.layout
    try:
        given = query.subscores and [Decimal(part) for part in query.subscores.split(",")]
    except InvalidOperation:
        raise Invalid(
            f"subscores is {quoted(query.subscores)}: expected numbers with commas between"
        ) from None
    units = to_units(query.score, layout.decimals, "score")
    result = pack([layout.sign * units, *access.known.intake.subscores(given)])
    total, (ahead,) = await ranking.counts([access.board.rank_key(result + LAST)])
    place = sum(ahead) + 1
    score = from_units(units, layout.decimals)
    return wire.Prospect(place, score, ranking.period.name, total, _percentile(place, total + 1))


class StandingsQuery(Scope, frozen=True, kw_only=True):
    player: str
    boards: str


async def standings(call: Call, query: StandingsQuery) -> wire.PlayerStandings:
    """One player's entries on several boards."""
    player, names = fields.identifier(query.player), [*dict.fromkeys(filter(None, query.boards.split(",")))]
    if len(names) > 100:
        raise Invalid(f"boards has {len(names)} names: expected at most 100")

    async def on(known: CachedBoard) -> wire.Standing | None:
        return await _standing(Access(call.backend, call.caller, known), query, player)

    found = await asyncio.gather(*(call.backend.catalog.use(name, on) for name in names))
    return wire.PlayerStandings(player, dict(zip(names, found)))


class AroundQuery(Scope, frozen=True, kw_only=True):
    player: str
    radius: wire.Radius = 5


async def around(access: Access, query: AroundQuery) -> Page:
    """The rows around a player."""
    ranking = access.ranking(query)
    return _page(ranking, await ranking.around(fields.identifier(query.player).encode(), query.radius))


class Friends(wire.Request):
    players: wire.Ids


async def friends(access: Access, query: Scope, body: Friends) -> Page:
    """Some players, ranked among themselves."""
    ranking = access.ranking(query)
    _, found = await ranking.find(fields.players(body.players))
    rows = [(member, name) for member, name, _ in found]
    page = _page(ranking, Slice(len(rows), 1, 1 if access.board.shared else None, rows, ()))
    for entry, friend in zip(page.entries, found):
        entry.global_rank = friend.rank
    return page


class SearchQuery(Scope, frozen=True, kw_only=True):
    q: Annotated[str, Meta(min_length=1, max_length=wire.MAX_NAME)]
    limit: Limit = 20


async def search(access: Access, query: SearchQuery) -> Page:
    """The best-placed players whose name or id starts with `q`."""
    ranking, layout = access.ranking(query), access.board.layout
    names, entries = access.board.stored_as(ranking.address)
    members = await access.recorded(matches, entries, names, *ranking.address[:2], query.q)
    _, found = await ranking.find([layout.player(member) for member in sorted(members)[: query.limit]])
    return Page(ranking.period.name, len(members), [layout.entry(*row) for row in found])


class HistoryQuery(Scope, frozen=True, kw_only=True):
    player: str
    limit: Limit = 100
    after: Annotated[int, Meta(ge=0, le=NEVER)] = NEVER


async def history(access: Access, query: HistoryQuery) -> wire.History:
    """How a player's result has changed, newest first."""
    board, address, player = access.board, access.ranking(query).address, fields.identifier(query.player)
    hide = board.frozen_since if address.public else 0
    rows = await access.recorded(
        players.history, board.id, address, player, query.after, query.limit + 1, hide
    )
    following = str(rows[-2][0]) if len(rows) > query.limit else None
    return wire.History(
        address.period, player, [change(board, *row) for row in rows[: query.limit]], following
    )


def change(board: Board, recorded_at: int, result: bytes) -> wire.Change:
    if not result:
        return wire.Change(None, None, moment(recorded_at))
    entry = board.layout.entry(result)
    return wire.Change(entry.score, entry.at, moment(recorded_at), entry.subscores)


class HistogramQuery(Bounded, frozen=True, kw_only=True):
    buckets: Annotated[int, Meta(ge=1, le=200)] = 20


async def histogram(access: Access, query: HistogramQuery) -> wire.Histogram:
    """How many players have a score in each of some equal ranges."""
    ranking, layout = access.ranking(query), access.board.layout
    least, most = query.bounds(access.board)
    if least is None or most is None:
        first, last = await asyncio.gather(ranking.from_key(b"", 1), ranking.last())
        if not (first.rows and last):
            return wire.Histogram(ranking.period.name, 0, [])
        lowest, highest = sorted(map(layout.units, (first.rows[0][0], last)))
        least, most = lowest if least is None else least, highest if most is None else most
    span = most - least + 1
    count = max(0, min(query.buckets, span))
    edges = [least + span * index // max(1, count) for index in range(count + 1)]
    total, ahead = await ranking.counts([pack([edge if layout.sign > 0 else 1 - edge]) for edge in edges])
    buckets = [
        wire.Bucket(
            from_units(low, layout.decimals), from_units(high - 1, layout.decimals), abs(sum(a) - sum(b))
        )
        for low, high, a, b in zip(edges, edges[1:], ahead, ahead[1:])
    ]
    return wire.Histogram(ranking.period.name, total, buckets)


class GroupsQuery(Scope, frozen=True, kw_only=True):
    limit: Limit = 100
    after: str = ""


async def groups(access: Access, query: GroupsQuery) -> wire.GroupList:
    """The groups that have scores, by name."""
    ranking = access.ranking(replace(query, group="any"))
    found = await ranking.groups(query.after.encode(), query.limit + 1)
    listed = [wire.GroupSize(group.decode(), total) for group, total in found[: query.limit]]
    return wire.GroupList(ranking.period.name, listed, listed[-1].group if len(found) > query.limit else None)
