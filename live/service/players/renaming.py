"""Giving a player one name on all the boards that a token reaches, those that they have yet to play too."""

from itertools import filterfalse

from msgspec import Struct
from msgspec.structs import replace

from live import wire
from live.auth.callers import HOST, PLAYER, SUBMITTER
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields, names, patterns
from live.ranking.board import GUESTS
from live.ranking.player_commands import Rename
from live.record import boards
from live.record.by_player import whereabouts
from live.service.current.access import Access, Call
from live.service.current.several import on_each
from live.service.families import inheriting, rosters
from live.service.hosting import audit
from live.service.scores.outcomes import refusal

_AT_ONCE = 32


class NewName(wire.Request):
    player: wire.Id
    name: wire.Id


class Renamed(Struct):
    player: str
    name: str


async def rename(call: Call, body: NewName) -> Renamed:
    """Rename a player on every board that the token reaches."""
    backend, caller = call.backend, call.caller
    player, name, own = fields.identifier(body.player), names.cleaned(body.name), caller.level < SUBMITTER
    if own and player != caller.player:
        raise Refusal("forbidden", f"player is {quoted(player)}: this token acts only as its own")
    if not name:
        raise Invalid(f"name is {quoted(body.name)}: expected text that shows")
    if caller.guest and not await backend.recorded(boards.any_takes_guests):
        raise Refusal("forbidden", "No board sets guests, so a guest has no use for a name")
    # Anyone can become a guest, so their names must not make every board read a roster.
    kept_in = [GUESTS] if caller.guest else [*filter(_is_pattern, caller.boards)]
    reached = dict.fromkeys([*await backend.recorded(whereabouts.showing, player, caller.boards), *kept_in])
    call.gate.charge(caller, call.address, len(reached) // 10)

    async def takes_name(access: Access) -> bool:
        """A board that is made from others gets its names from them."""
        if access.level < PLAYER or access.board.rules.from_:
            return False
        if own and access.board.rules.names.deny:
            await backend.take_turn()
        if own and not access.revision.name_rule.allows(name):
            raise access.revision.name_rule.refusal(name, access.board.name)
        return True

    async def rename_on(access: Access) -> None:
        if not await takes_name(access):
            return
        if own and (await inheriting.in_force(access.revision, [player]))[player].pinned:
            return
        by_host = access.level >= HOST
        line = audit.line(access, "rename", name=name) if by_host else None
        command = Rename(player, name, pin=by_host or None, own=own, line=line, hidden=not by_host)
        command.guest = own and access.board.name == GUESTS
        (result,) = await access.revision.send([command])
        if refused := refusal(player, result.status):
            raise refused

    in_rosters = [*filter(patterns.is_prefix, reached)]
    on_boards = [*filterfalse(patterns.is_prefix, reached)]
    # A name that one board refuses changes none.
    await on_each(backend, caller, on_boards, takes_name, at_once=_AT_ONCE)
    for prefix in filter(patterns.is_prefix, kept_in):
        await rosters.begin(backend, prefix)
    # No roster but their own takes guests, yet one that has a guest's old name would go on giving it.
    await on_each(backend, replace(caller, guest=False), in_rosters, rename_on)
    await on_each(backend, caller, on_boards, rename_on, at_once=_AT_ONCE)
    return Renamed(player, name)


def _is_pattern(given: str) -> bool:
    """A token that a backend has signed may list anything."""
    return given == "*" or fields.is_board_name(given.removesuffix("*"))
