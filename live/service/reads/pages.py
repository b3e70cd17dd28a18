"""Pages of a ranking: from the top, around a player and among friends; and the list of groups."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from msgspec.structs import replace

from live import wire
from live.errors import Invalid, quoted
from live.ranking import fields
from live.ranking.board import Board
from live.ranking.pages import Slice
from live.ranking.rungs import pack
from live.ranking.scores import to_units
from live.service.current.access import Access, Asking
from live.service.reads.rankings import Ranking, estimated
from live.wire import Limit, Page, Scope


class Bounded(Scope, frozen=True, kw_only=True):
    min_score: Decimal | None = None
    max_score: Decimal | None = None

    def bounds(self, board: Board) -> tuple[int | None, int | None]:
        """The least and the most, in units."""
        if self.min_score is self.max_score is None:
            return None, None

        def units(value: Decimal | None, field: str, rounding: str) -> int | None:
            if value is None:
                return None
            board.check_scores_in_order(field)
            return to_units(value, board.rules.decimals, field, rounding)

        least = units(self.min_score, "min_score", ROUND_CEILING)
        return least, units(self.max_score, "max_score", ROUND_FLOOR)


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
    ranking = access.ranking(query)
    sign = ranking.board.layout.sign
    best, worst = query.bounds(board)[::sign]
    key = max(key, b"" if best is None else pack([sign * best]))
    size = query.limit + (worst is not None)
    found = await ranking.from_key(key, size) if key else None
    if found is None or found.first < query.start:
        found = await ranking.from_place(query.start - 1, size)
    rows, more = found.rows, found.first + len(found.rows[: query.limit]) <= found.total
    if worst is not None:
        end = pack([sign * worst + 1])
        rows = [row for row in rows if row[0] < end]
        more = len(rows) > query.limit
    rows = rows[: query.limit]
    page = _page(ranking, found if len(rows) == len(found.rows) else found._replace(rows=rows))
    if more and rows:
        page.next = _cursor(page.period, board.layout.key(rows[-1][0]))
    return page


def _cursor(period: str, last: bytes) -> str:
    return urlsafe_b64encode(period.encode() + b"\0" + last).decode().strip("=")


def _read_cursor(cursor: str) -> tuple[str, bytes]:
    """The period, and the first key after the last row given."""
    try:
        period, key = urlsafe_b64decode(cursor + "==").split(b"\0", 1)
        return period.decode(), key + b"\1"
    except ValueError:
        raise Invalid(f"after is {quoted(cursor)}: expected the next of an earlier page") from None


def _page(ranking: Ranking, found: Slice) -> Page:
    return Page(ranking.period.name, found.total, ranking.entries(found))


class AroundQuery(Scope, frozen=True, kw_only=True):
    player: str
    radius: wire.Radius = 5


async def around(access: Access, query: AroundQuery, asking: Sequence[Asking]) -> Sequence[Page]:
    """The rows around a player."""
    ranking = access.ranking(query)
    return [
        _page(ranking, found)
        for found in await ranking.around([each.player for each in asking], query.radius)
    ]


class Friends(wire.Request):
    players: wire.Ids


async def friends(access: Access, query: Scope, body: Friends) -> Page:
    """Some players, ranked among themselves."""
    ranking = access.ranking(query)
    _, found = await ranking.find(fields.players(body.players))
    rows = [(rung, name) for rung, name, _ in found]
    page = _page(ranking, Slice(len(rows), 1, 1 if ranking.board.shared else None, rows, ()))
    for entry, friend in zip(page.entries, found):
        entry.global_rank, entry.zone = friend.rank, ranking.zone(friend.rung, friend.rank)
        if ranking.exact_top:
            estimated(entry, ranking.estimate_of(friend))
    return page


class GroupsQuery(Scope, frozen=True, kw_only=True):
    limit: Limit = 100
    after: str = ""


async def groups(access: Access, query: GroupsQuery) -> wire.GroupList:
    """The groups that have scores, by name."""
    whole = access.ranking(replace(query, group=None))
    ranking = Ranking(access.revision, whole.period, whole.address._replace(group="any"))
    found = await ranking.groups(query.after.encode(), query.limit + 1)
    listed = [wire.GroupSize(group.decode(), total) for group, total in found[: query.limit]]
    return wire.GroupList(ranking.period.name, listed, listed[-1].group if len(found) > query.limit else None)
