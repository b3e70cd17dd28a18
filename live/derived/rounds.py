"""Starting the next round of an event: a derived board whose `current` is a source with a numbered name.

Every step may be taken twice, and `current` moves last. So a request that was cut short is finished by
sending it again, and nobody is led to a round whose roster is incomplete.
"""

import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from live import wire
from live.auth.callers import HOST
from live.derived import fitting
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields, patterns
from live.ranking.board import Board
from live.ranking.commands import Rename
from live.record import boards
from live.record.by_player import players
from live.record.by_player.players import Facts
from live.service.boards import settings
from live.service.current.access import Access, Call
from live.service.hosting import audit, bans, members
from live.wire import BoardInfo

_NUMBER_AT_END = re.compile(r"[0-9]+$")
_OF_ONE_ROUND = ("opens_at", "closes_at", "freeze_at")
"""Settings that would leave the next round closed or frozen from its start."""


class NextRound(wire.Request):
    after: Annotated[str, Meta(pattern=rf"^{wire.BOARD_NAME}$")]
    title: str = ""


async def start_next(call: Call, board: str, body: NextRound) -> BoardInfo:
    """Start the round that follows `after`, with its settings and roster. Repeating this changes nothing."""
    series = await call.on(board, _as_it_stands)
    if not series.rules.current:
        raise Refusal("conflict", f"board is {quoted(board)}: it has no current round")
    name = _name_after(body.after, series)
    for each in body.after, name:
        call.caller.require(HOST, each)
    last = await call.on(body.after, _as_it_stands)
    if series.rules.current != body.after:
        return series.info()
    if not await call.backend.catalog.fresh(name):
        rules: dict[str, Any] = msgspec.to_builtins(last.rules) | dict.fromkeys(_OF_ONE_ROUND)
        title = body.title or f"Round {len(series.sources) + 1}"
        await settings.put(call, name, rules | {"title": title})
    await _copy_roster(call, body.after, name)
    await call.on(name, _wait_until_recorded)
    return await call.on(board, _move_on, body.after, name)


async def _as_it_stands(access: Access) -> Board:
    return access.board


async def _wait_until_recorded(access: Access) -> None:
    """Another request may have made the board a moment ago, and an event finds its sources in the record."""
    await access.revision.settle()
    await access.revision.recorded(boards.by_id, access.board.id)


def _name_after(last: str, series: Board) -> str:
    assert series.rules.from_
    name = _NUMBER_AT_END.sub(lambda number: str(int(number[0]) + 1).zfill(len(number[0])), last)
    if name == last:
        raise Invalid(f"after is {quoted(last)}: expected a name that ends in the round's number")
    if not patterns.reach(series.rules.from_.boards, fields.board_name(name)):
        raise Invalid(f"after is {quoted(last)}: from.boards would not match the next round, {quoted(name)}")
    return name


async def _copy_roster(call: Call, old: str, new: str) -> None:
    after = ""
    while page := await call.on(old, _roster_after, after):
        after = page[-1].player
        await call.on(new, _take_names, page)
        if grouped := [members.Membership(line.player, line.groups) for line in page if line.groups]:
            await call.on(new, members.put, grouped)
        for line in page:
            if line.banned:
                await call.on(new, bans.ban, bans.Whom(line.player))


async def _roster_after(access: Access, after: str) -> list[Facts]:
    return await access.revision.recorded(
        players.roster, access.board.id, after, wire.MAX_PAGE, only_banned=False, unnamed=True
    )


async def _take_names(access: Access, page: list[Facts]) -> None:
    """A player who chose their own name can still change it."""
    commands = []
    for line in page:
        name = line.name or line.player
        logged = audit.line(access, "rename", name=name)
        commands.append(Rename(line.player, name, pin=bool(line.pinned), line=logged))
    await access.revision.send(commands)


async def _move_on(access: Access, last: str, following: str) -> BoardInfo:
    series = access.board
    if series.rules.current != last:
        return series.info()
    moved = replace(series, rules=replace(series.rules, current=following))
    moved = await fitting.fitted(access.backend, access.caller, series, moved, afresh=False)
    return (await access.revision.revise(moved)).board.info()
