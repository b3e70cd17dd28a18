"""Where a player stands in a board's league."""

from msgspec import Struct

from live import wire
from live.ranking import fields
from live.service.current.access import Access
from live.service.leagues import seating


class LeagueQuery(Struct, frozen=True):
    player: str
    window: wire.Window | None = None
    period: str | None = None
    audience: wire.Audience = None


class PlayerLeague(Struct):
    player: str
    period: str
    league: wire.League | None
    tier: str | None
    """Also before the player's first score of the period."""


async def standing(access: Access, query: LeagueQuery) -> PlayerLeague:
    """A player's tier, cohort, rank there and zone."""
    backend, player = access.backend, fields.identifier(query.player)
    scope = wire.Scope(window=query.window, period=query.period)
    period = seating.period_of(access.board, scope, backend.clock.now())
    public = access.sees_copy(query.audience)
    if found := (await seating.standings(access.revision, period, [player], public)).get(player):
        return PlayerLeague(player, period.name, found, found.tier)
    # A seat has no public copy, and a hidden score may have decided it.
    return PlayerLeague(
        player, period.name, None, None if public else await seating.tier_in(access.revision, period, player)
    )
