"""One player across boards: finding them, and their ranks on many at once."""

from contextlib import suppress
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from live import wire
from live.auth.callers import HOST, SUBMITTER
from live.errors import Invalid, quoted
from live.ranking import fields, patterns, searching
from live.ranking.board import GUESTS
from live.record import boards
from live.record.by_player import whereabouts
from live.service.current.access import Access, Asking, Call
from live.service.current.several import on_each
from live.service.reads.ranks import standings as standings_on

_MOST_NAMED = 100
_MOST_PREFIXES = 8
_MOST_MATCHED = 1000


class StandingsQuery(wire.Scope, frozen=True, kw_only=True):
    player: str
    boards: str = "*"
    after: str = ""


async def standings(call: Call, query: StandingsQuery) -> wire.PlayerStandings:
    """One player's entries on the boards given by name or by a prefix, or on all that the player is on."""
    if query.boards == "*":
        return await _anywhere(call, query)
    player, given = fields.identifier(query.player), [*dict.fromkeys(filter(None, query.boards.split(",")))]
    if len(given) > _MOST_NAMED:
        raise Invalid(f"boards has {len(given)} names: expected at most {_MOST_NAMED}")
    named = [name for name in given if not patterns.is_prefix(name)]
    if len(given) - len(named) > _MOST_PREFIXES:
        raise Invalid(f"boards has {len(given) - len(named)} prefixes: expected at most {_MOST_PREFIXES}")
    wanted = dict[str, None]()
    for name in given:
        wanted |= dict.fromkeys([name] if name in named else await _matching(call, name))
    if len(wanted) > _MOST_MATCHED:
        raise Invalid(f"boards is {quoted(query.boards)}: expected it to match at most {_MOST_MATCHED:,}")
    read = partial(_standing, query)
    found = await on_each(
        call.backend, call.caller, wanted, read, needed=named, trust_cache=True, at_once=_MOST_MATCHED
    )
    return wire.PlayerStandings(player, found)


async def _standing(query: StandingsQuery, access: Access) -> wire.Standing | None:
    scope = await access.seated(query) if query.cohort_of else query
    return (await standings_on(access, scope, [Asking(access.caller, query.player.encode())]))[0]


async def _anywhere(call: Call, query: StandingsQuery) -> wire.PlayerStandings:
    """Only a host learns of a board that holds something on the player and shows no entry."""
    caller, player, listed = call.caller, fields.identifier(query.player), set[str]()
    find = whereabouts.holding if caller.level >= HOST else whereabouts.showing
    among = whereabouts.Readable(caller.boards, caller.guest, query.after)
    # Every board has to be tried, so for a caller who is not trusted one request tries only so many.
    if caller.level < SUBMITTER:
        among = await call.backend.record.read(whereabouts.narrowed, among, _MOST_MATCHED)
    there = await call.backend.recorded(find, player, among)
    wanted = [name for name in there if not patterns.is_prefix(name)]

    async def read(access: Access) -> wire.Standing | None:
        if access.board.ranks_groups:
            return None
        standing = None
        with suppress(Invalid):  # The board lacks the window that is asked for.
            standing = await _standing(query, access)
        listed.update([access.board.name] if standing or access.level >= HOST else ())
        return standing

    found = await on_each(call.backend, caller, wanted[:_MOST_MATCHED], read, at_once=_MOST_MATCHED)
    rosters = [name for name in there if patterns.is_prefix(name) and name != GUESTS and caller.level >= HOST]
    following = wanted[_MOST_MATCHED - 1] if len(wanted) > _MOST_MATCHED else among.last
    return wire.PlayerStandings(
        player, {name: found[name] for name in found if name in listed}, rosters, following
    )


async def _matching(call: Call, pattern: str) -> list[str]:
    fields.board_prefix(pattern)
    return await call.backend.record.read(boards.matching, pattern, _MOST_MATCHED + 1, call.caller.boards)


class SearchQuery(Struct):
    q: Annotated[str, Meta(max_length=wire.MAX_NAME)]
    limit: Annotated[int, Meta(ge=1, le=100)] = 20


class Person(Struct):
    player: str
    name: str | None


class People(Struct):
    players: list[Person]
    more: bool


async def search(call: Call, query: SearchQuery) -> People:
    """The player with this id, and those with such a name on any board that the caller hosts."""
    text, reach, read = query.q.strip(), call.caller.boards, call.backend.recorded
    if not (spelled := searching.key(text)):
        raise Invalid(f"q is {quoted(query.q)}: expected an id, or the start of a name")
    found: dict[str, str | None] = {text: None} if await read(whereabouts.holding, text, reach) else {}
    found |= dict(await read(whereabouts.called, spelled, reach, query.limit + 1))
    return People([Person(*each) for each in found.items()][: query.limit], len(found) > query.limit)
