"""One player's rank, on one board or on several, and the rank that a score would have."""

import asyncio
from decimal import Decimal, InvalidOperation

from msgspec.structs import astuple

from live import wire
from live.auth.callers import PLAYER
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields
from live.ranking.bands import Estimate
from live.ranking.members import LAST, pack
from live.ranking.pages import percentile
from live.ranking.scores import from_units, to_units
from live.service.access import Access, Call
from live.service.catalog import CachedBoard
from live.service.reads.banded import BandedRanking, open_ranking
from live.service.reads.rankings import estimated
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
    found = await standing(access, query, fields.identifier(query.player))
    if found is None:
        raise Refusal("unranked", f"player is {quoted(query.player)}: they have no score here")
    return found


async def standing(access: Access, scope: Scope, player: str) -> wire.Standing | None:
    ranking = access.ranking(scope)
    total, found = await ranking.find((player.encode(),))
    own = ranking.address.public and access.level == PLAYER and access.caller.player == player
    if own:
        truth = open_ranking(
            access.backend, access.known, ranking.period, ranking.address._replace(public=False)
        )
        _, found = await truth.find((player.encode(),))
    if not found:
        return None
    member, name, place = found[0]
    entry = access.board.layout.entry(member, name) if own else ranking.entry(found[0])
    share = None if own else percentile(place, total)
    return wire.Standing(
        *astuple(entry), period=ranking.period.name, total=total, percentile=share, frozen=own
    )


async def _prospect(access: Access, query: RankQuery) -> wire.Prospect:
    access.board.check_scores_in_order("The rank of a score")
    ranking, layout = access.ranking(query), access.board.layout
    try:
        given = query.subscores and [Decimal(part) if part else None for part in query.subscores.split(",")]
    except InvalidOperation:
        raise Invalid(
            f"subscores is {quoted(query.subscores)}: expected numbers with commas between"
        ) from None
    units = to_units(query.score, layout.decimals, "score")
    result = pack([layout.sign * units, *access.known.intake.subscores(given)])
    place: Estimate | int
    if isinstance(ranking, BandedRanking):
        total, (place,) = await ranking.place([result + LAST], [True])
    else:
        total, (ahead,) = await ranking.counts([access.board.rank_key(result + LAST)])
        place = sum(ahead) + 1
    # The new player would also be one more in their band.
    rank, estimate = (
        (place, None) if isinstance(place, int) else (place.rank, place._replace(high=place.high + 1))
    )
    score = from_units(units, layout.decimals)
    return estimated(
        wire.Prospect(rank, score, ranking.period.name, total, percentile(rank, total + 1)), estimate
    )


class StandingsQuery(Scope, frozen=True, kw_only=True):
    player: str
    boards: str


async def standings(call: Call, query: StandingsQuery) -> wire.PlayerStandings:
    """One player's entries on several boards."""
    player, names = fields.identifier(query.player), [*dict.fromkeys(filter(None, query.boards.split(",")))]
    if len(names) > 100:
        raise Invalid(f"boards has {len(names)} names: expected at most 100")

    async def on(known: CachedBoard) -> wire.Standing | None:
        return await standing(Access(call.backend, call.caller, known), query, player)

    found = await asyncio.gather(*(call.backend.catalog.use(name, on) for name in names))
    return wire.PlayerStandings(player, dict(zip(names, found)))
