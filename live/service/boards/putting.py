"""The PUT of a board or a family, which can carry a change on to the boards that belong with it."""

import asyncio
from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from live.batching import all_of
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields, patterns
from live.ranking.board import Board, decode_board
from live.record import boards, documents
from live.service.boards.changing import Change
from live.service.current.access import Call
from live.service.families import rules as families
from live.wire import BoardInfo

_SHARED_WITH_SOURCES = ("order", "decimals", "format", "timezone")
_AT_ONCE = 16


class PutQuery(Struct):
    check: bool = False
    """Answer as usual, but change nothing."""
    carry: bool = False
    """Change a family's boards too, or a derived board's sources."""


class Unfit(Struct):
    board: str
    code: str
    message: str


class Carried(families.FamilyInfo, frozen=True, kw_only=True):
    carried: int
    """How many of its boards have the fields now."""
    unfit: list[Unfit]


async def put(call: Call, board: str, query: PutQuery, body: dict[str, Any]) -> BoardInfo:
    """Create a board, or change the fields given."""
    if query.carry:
        return (await _with_sources(call, board, query.check, body)).info()
    return (await Change(call, body, query.check).put(board)).info()


async def _with_sources(call: Call, name: str, is_dry: bool, patch: dict[str, Any]) -> Board:
    """Nothing changes unless all of them can. The board goes first, to have room for their decimals."""
    sources = await _sources_of(call, name)
    shared = {field: patch[field] for field in _SHARED_WITH_SOURCES if field in patch}
    together = {name, *sources}
    for dry in (True,) if is_dry else (True, False):
        board = await Change(call, patch, dry, together).put(name)
        for unfit in await _on_each(Change(call, shared, dry, together), sources):
            raise Refusal(unfit.code, f"The source {quoted(unfit.board)} cannot follow: {unfit.message}")
    if shared and not is_dry and board.rules.from_:
        for family in await call.backend.record.read(documents.families):
            if patterns.reach(board.rules.from_.boards, family):
                await families.put(call, family, shared, is_dry=False)
    return board


async def _sources_of(call: Call, name: str) -> list[str]:
    """With their own sources after them."""
    top = await call.backend.catalog.fresh(fields.board_name(name))
    if not (top and top.board.rules.from_):
        raise Invalid(
            f"carry is given for {quoted(name)}: expected a family, or a board that is made from others"
        )
    found, level = dict[str, None](), [top.board]
    while names := [source.board for each in level for source in each.sources if source.board not in found]:
        found |= dict.fromkeys(names)
        level = [*map(decode_board, (await call.backend.record.read(boards.documents_named, names)).values())]
    for source in found:
        if not call.caller.covers(source):
            raise Refusal(
                "forbidden", f"carry is given for {quoted(name)}: the token does not reach all its sources"
            )
    return [*found]


async def put_family(
    call: Call, board: str, query: PutQuery, body: dict[str, Any]
) -> families.FamilyInfo | Carried:
    """Create a family, or change the fields given. Its boards stay as they are, unless `carry` is set."""
    if not query.carry:
        return await families.put(call, board, body, query.check)
    backend, patch = call.backend, {field: value for field, value in body.items() if field != "most"}
    has_rules = "most" in body or await backend.documents.get("families", fields.board_prefix(board))
    # A prefix without rules, such as that of an event's rounds, gets none from this.
    family = await families.put(
        call, board, body if has_rules else patch | {"most": 1}, query.check or not has_rules
    )
    names = await _boards_of(call, board)
    unfit = await _on_each(Change(call, patch, query.check), names)
    shown: dict[str, Any] = structs.asdict(family) | ({} if has_rules else {"most": 0})
    return Carried(**shown, carried=len(names) - len(unfit), unfit=unfit)


async def _boards_of(call: Call, prefix: str) -> list[str]:
    """Not those that are made from others, or that belong to a narrower family with rules of its own."""
    stored = await call.backend.recorded(boards.within, prefix)
    ruled = await call.backend.record.read(documents.families)
    narrower = [family for family in ruled if family != prefix and patterns.reach([prefix], family)]
    return [
        each.name
        for each in stored
        if not (
            patterns.is_prefix(each.name)
            or patterns.reach(narrower, each.name)
            or decode_board(each.document).rules.from_
        )
    ]


async def _on_each(change: Change, names: Sequence[str]) -> list[Unfit]:
    room, unfit = asyncio.Semaphore(_AT_ONCE), []

    async def on(name: str) -> None:
        try:
            async with room:
                await change.put_if_there(name)
        except Refusal as refusal:
            if refusal.code == "unavailable":
                raise
            unfit.append(Unfit(name, refusal.code, refusal.message))

    await all_of(map(on, names))
    return sorted(unfit, key=lambda each: each.board)
