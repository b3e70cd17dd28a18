"""Starting the next round of an event: a derived board whose `current` is a source with a numbered name.

The rounds are a family, and share its roster. Every step may be taken twice, and `current` moves last.
So a request that was cut short is finished by sending it again, and nobody is led to a round too soon.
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
from live.record import boards
from live.service.boards.changing import Change
from live.service.current.access import Access, Call, as_it_stands
from live.service.families import promoting
from live.wire import BoardInfo

_NUMBER_AT_END = re.compile(r"[0-9]+$")
_OF_ONE_ROUND = ("opens_at", "closes_at", "freeze_at")
"""Settings that would leave the next round closed or frozen from its start."""


class NextRound(wire.Request):
    after: Annotated[str, Meta(pattern=rf"^{wire.BOARD_NAME}$")]
    title: str = ""


async def start_next(call: Call, board: str, body: NextRound) -> BoardInfo:
    """Start the round that follows `after`, with its settings. Repeating this changes nothing."""
    series = await call.on(board, as_it_stands)
    if not series.rules.current:
        raise Refusal("conflict", f"board is {quoted(board)}: it has no current round")
    name = _name_after(body.after, series)
    for each in body.after, name:
        call.caller.require(HOST, each)
    last = await call.on(body.after, as_it_stands)
    if series.rules.current != body.after:
        return series.info()
    if not await call.backend.catalog.fresh(name):
        rules: dict[str, Any] = msgspec.to_builtins(last.rules) | dict.fromkeys(_OF_ONE_ROUND)
        title = body.title or f"Round {len(series.sources) + 1}"
        await Change(call, rules | {"title": title}).put(name)
    await promoting.everything(
        call, body.after, _family_of(call, series, name), await call.on(name, as_it_stands)
    )
    await call.on(name, _wait_until_recorded)
    return await call.on(board, _move_on, body.after, name)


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


def _family_of(call: Call, series: Board, following: str) -> str:
    """The prefix whose roster the rounds share. Rounds that are only listed by name have none."""
    assert series.rules.from_
    prefixes = (each for each in patterns.prefixes_of(following) if each in series.rules.from_.boards)
    return next(filter(call.caller.covers, prefixes), following)


async def _move_on(access: Access, last: str, following: str) -> BoardInfo:
    series = access.board
    if series.rules.current != last:
        return series.info()
    moved = replace(series, rules=replace(series.rules, current=following))
    moved = await fitting.fitted(access.backend, access.caller, series, moved, afresh=False, together={})
    return (await access.revision.revise(moved)).board.info()
