"""One player's rank, on one board or on several, and the rank that a score would have."""

import asyncio
from decimal import Decimal, InvalidOperation

from msgspec.structs import astuple

from live import wire
from live.auth.callers import PLAYER
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields
from live.ranking.members import LAST, pack
from live.ranking.scores import from_units, to_units
from live.service.access import Access, Call
from live.service.catalog import CachedBoard
from live.service.reads.rankings import Ranking
from live.wire import Scope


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
        given = query.subscores and [Decimal(part) if part else None for part in query.subscores.split(",")]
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
