"""Starting the next round of an event: a derived board whose `current` is a source with a numbered name.

Every step may be taken twice, and `current` moves last. So a request that was cut short is finished by
sending it again, and nobody is led to a round whose roster is incomplete.
"""

import re
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from live import wire
from live.auth.callers import HOST
from live.errors import Invalid, Refusal, quoted
from live.ranking import derived_rules, fields
from live.ranking.board import Board
from live.ranking.commands import Rename
from live.record import players
from live.record.players import Facts
from live.service import derived
from live.service.access import Access, Call
from live.service.boards import lifecycle, settings
from live.service.hosting import audit, bans, members
from live.service.sending import to_players
from live.wire import BoardInfo

A = TypeVar("A")
T = TypeVar("T")

_NUMBER_AT_END = re.compile(r"[0-9]+$")
_OF_ONE_ROUND = ("opens_at", "closes_at", "freeze_at")
"""Settings that would leave the next round closed or frozen from its start."""


class NextRound(wire.Request):
    after: Annotated[str, Meta(pattern=rf"^{wire.BOARD_NAME}$")]
    title: str = ""


async def start_next(call: Call, board: str, body: NextRound) -> BoardInfo:
    """Start the round that follows `after`, with its settings and roster. Repeating this changes nothing."""
    event = await _on(call, board, _as_it_stands, None)
    if not event.rules.current:
        raise Refusal("conflict", f"board is {quoted(board)}: it has no current round")
    name = _name_after(body.after, event)
    for each in body.after, name:
        call.caller.require(HOST, each)
    last = await _on(call, body.after, _as_it_stands, None)
    if event.rules.current != body.after:
        return event.info()
    if not await call.backend.catalog.fresh(name):
        rules: dict[str, Any] = msgspec.to_builtins(last.rules) | dict.fromkeys(_OF_ONE_ROUND)
        title = body.title or f"Round {len(event.sources) + 1}"
        await settings.put(call, name, rules | {"title": title})
    await _copy_roster(call, body.after, name)
    await _on(call, name, _wait_until_recorded, None)
    return await _on(call, board, _move_on, (body.after, name))


def _on(call: Call, board: str, operation: Callable[[Access, A], Awaitable[T]], given: A) -> Awaitable[T]:
    return call.backend.catalog.use(
        board, lambda known: operation(Access(call.backend, call.caller, known), given)
    )


async def _as_it_stands(access: Access, _: None) -> Board:
    """The board as it is now, which this worker's cache alone cannot tell."""
    await settings.get(access)
    return access.board


async def _wait_until_recorded(access: Access, _: None) -> None:
    """Another request may have made the board a moment ago, and an event finds its sources in the record."""
    await access.backend.catalog.settle(access.known)
    await access.backend.tables.wait_for_board(access.known.tables())


def _name_after(last: str, event: Board) -> str:
    assert event.rules.from_
    name = _NUMBER_AT_END.sub(lambda number: str(int(number[0]) + 1).zfill(len(number[0])), last)
    if name == last:
        raise Invalid(f"after is {quoted(last)}: expected a name that ends in the round's number")
    if not set(event.rules.from_.boards) & set(derived_rules.patterns_for(fields.board_name(name))):
        raise Invalid(f"after is {quoted(last)}: from.boards would not match the next round, {quoted(name)}")
    return name


async def _copy_roster(call: Call, old: str, new: str) -> None:
    after = ""
    while page := await _on(call, old, _roster_after, after):
        after = page[-1].player
        await _on(call, new, _take_names, page)
        if grouped := [members.Membership(line.player, line.groups) for line in page if line.groups]:
            await _on(call, new, members.put, grouped)
        for line in page:
            if line.banned:
                await _on(call, new, bans.ban, bans.Whom(line.player))


async def _roster_after(access: Access, after: str) -> list[Facts]:
    return await access.recorded(
        players.roster, access.board.id, after, wire.MAX_PAGE, only_banned=False, unnamed=True
    )


async def _take_names(access: Access, page: list[Facts]) -> None:
    """A player who chose their own name can still change it."""
    commands = []
    for line in page:
        name = line.name or line.player
        logged = audit.line(access, "rename", name=name)
        commands.append(Rename(line.player, name, pin=bool(line.pinned), line=logged))
    await lifecycle.check_writable(access.backend, access.known)
    await to_players(access.backend, access.known, commands)


async def _move_on(access: Access, rounds: tuple[str, str]) -> BoardInfo:
    (last, following), event = rounds, access.board
    if event.rules.current != last:
        return await settings.get(access)
    moved = replace(event, rules=replace(event.rules, current=following))
    moved = await derived.fitted(access.backend, access.caller, event, moved, afresh=False)
    return (await access.backend.catalog.put(access.known, moved)).board.info()
