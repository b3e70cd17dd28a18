"""One player across boards: their ranks on many at once, and their name on all."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from msgspec import Struct

from live import wire
from live.auth.callers import HOST, PLAYER, SUBMITTER
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields, names, patterns
from live.ranking.commands import Rename
from live.ranking.submissions import REFUSALS
from live.record import boards
from live.record.by_player import players
from live.service.current.access import Access, Asking, Call
from live.service.hosting import audit
from live.service.reads.ranks import standings as standings_on

T = TypeVar("T")

_MOST_NAMED = 100
_MOST_PREFIXES = 8
_MOST_MATCHED = 1000


async def _on_each(
    call: Call,
    wanted: Iterable[str],
    job: Callable[[Access], Awaitable[T]],
    needed: Iterable[str] = (),
    trust_cache: bool = False,
) -> dict[str, T]:
    """A board that has gone, or that the caller may not read, is left out unless it is `needed`."""
    wanted, needed, done = [*wanted], set(needed), dict[str, T]()

    async def on(name: str) -> None:
        try:
            done[name] = await call.backend.catalog.use(
                name, lambda revision: job(Access(call.caller, revision)), trust_cache
            )
        except Refusal as error:
            if error.code != "unknown_board" or name in needed:
                raise

    await asyncio.gather(*map(on, wanted))
    return {name: done[name] for name in wanted if name in done}


class StandingsQuery(wire.Scope, frozen=True, kw_only=True):
    player: str
    boards: str


async def standings(call: Call, query: StandingsQuery) -> wire.PlayerStandings:
    """One player's entries on several boards, given by name or by a prefix that ends in `*`."""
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

    async def on(access: Access) -> wire.Standing | None:
        scope = await access.seated(query) if query.cohort_of else query
        return (await standings_on(access, scope, [Asking(call.caller, player.encode())]))[0]

    return wire.PlayerStandings(player, await _on_each(call, wanted, on, named, trust_cache=True))


async def _matching(call: Call, pattern: str) -> list[str]:
    fields.board_prefix(pattern)
    return await call.backend.record.read(boards.matching, pattern, _MOST_MATCHED + 1, call.caller.boards)


class NewName(wire.Request):
    player: wire.Id
    name: wire.Id


class Renamed(Struct):
    player: str
    name: str


async def rename(call: Call, body: NewName) -> Renamed:
    """Rename a player on every board that they are on and that the token reaches."""
    backend, caller = call.backend, call.caller
    player, name, own = fields.identifier(body.player), names.cleaned(body.name), caller.level < SUBMITTER
    if own and player != caller.player:
        raise Refusal("forbidden", f"player is {quoted(player)}: this token acts only as its own")
    if not name:
        raise Invalid(f"name is {quoted(body.name)}: expected text that shows")
    reached = [*filter(caller.covers, await backend.recorded(players.boards_showing, player))]
    call.gate.charge(caller, call.address, len(reached) // 10)

    async def takes_name(access: Access) -> bool:
        """A board that is made from others gets its names from them."""
        if access.level < PLAYER or access.board.rules.from_:
            return False
        if own and access.board.rules.names.deny:
            await backend.take_turn()
        if own and not access.revision.name_rule.allows(name):
            reason = f"player {quoted(player)} {REFUSALS['name_refused']}"
            raise Refusal("name_refused", f"board is {quoted(access.board.name)}: {reason}")
        return True

    async def rename_on(access: Access) -> None:
        if await takes_name(access):
            by_host = access.level >= HOST
            line = audit.line(access, "rename", name=name) if by_host else None
            command = Rename(player, name, pin=by_host or None, own=own, line=line, hidden=not by_host)
            await access.revision.send([command])

    await _on_each(call, reached, takes_name)  # A name that one board refuses changes none.
    await _on_each(call, reached, rename_on)
    return Renamed(player, name)
