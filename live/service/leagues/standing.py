"""Where a player stands in a board's league, and a host's setting of their tier."""

from msgspec import Struct

from live import wire
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields
from live.ranking.addresses import shard_of
from live.ranking.leagues import Placement
from live.ranking.player_commands import Note, SetTier
from live.service.current.access import Access
from live.service.current.locking import locked_unread
from live.service.hosting import audit
from live.service.leagues import seating
from live.service.reads.cohorts import latest_seats


class LeagueQuery(Struct, frozen=True):
    player: str
    window: wire.Window | None = None
    period: str | None = None
    audience: wire.Audience = None


class PlayerLeague(Struct, omit_defaults=True):
    player: str
    period: str
    league: wire.League | None
    tier: str | None
    """Also before the player's first score of the period."""
    next_tier: str | None = None
    """One that a host has set, and that the player has not been seated in yet."""


async def standing(access: Access, query: LeagueQuery) -> PlayerLeague:
    """A player's tier, cohort, rank there and zone."""
    backend, revision, player = access.backend, access.revision, fields.identifier(query.player)
    scope = wire.Scope(window=query.window, period=query.period)
    period = seating.period_of(access.board, scope, backend.clock.now())
    public = access.sees_copy(query.audience)
    found = (await seating.standings(revision, period, [player], public)).get(player)
    if public:  # A seat has no public copy, and a hidden score may have decided it.
        return PlayerLeague(player, period.name, found, found.tier if found else None)
    shard = revision.shards[shard_of(player.encode(), len(revision.shards))]
    (stored,) = await backend.documents.facts(shard, "tiers", [player])
    given = Placement.parse(stored.decode()) if stored else None
    tier = found.tier if found else await seating.tier_in(revision, period, player, given)
    next_tier = given and given.tier_in(access.board, max(given.since, period.start))
    return PlayerLeague(player, period.name, found, tier, next_tier)


class Tier(wire.Request):
    player: wire.Id
    tier: str | None = None
    """Without one, the player's results decide again."""


async def set_tier(access: Access, body: Tier) -> PlayerLeague:
    """Decide the tier of a player's next seat: in this period if they have none yet, or else in the next."""
    board, player = access.board, fields.identifier(body.player)
    period = seating.period_of(board, wire.Scope(), access.backend.clock.now())
    async with locked_unread(access, player) as action:
        since, league = max(period.start, 0), board.during_period(period).rules.league
        seat = (await latest_seats(access.revision, [player])).get(player)
        if not league or (seat and seat.start >= period.start):
            since, league = since + 1, board.rules.league
        if body.tier and not league:
            raise Refusal("conflict", f"board is {quoted(board.name)}: its next period has no league")
        if body.tier and league and body.tier not in league.tiers:
            raise Invalid(f"tier is {quoted(body.tier)}: expected one of {quoted([*league.tiers])}")
        placement = str(Placement(since, body.tier)) if body.tier else ""
        note = Note(player, audit.line(access, "tier", tier=body.tier))
        await action.commit([SetTier(player, placement)], [note])
    return await standing(access, LeagueQuery(player))
