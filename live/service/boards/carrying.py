"""Carrying a change of rules on to a family's boards, or to a derived board's sources."""

import asyncio
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from live.batching import all_of
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields, patterns
from live.ranking.board import Board, decode_board
from live.record import boards, documents
from live.service.boards.changing import Change
from live.service.current.access import Call
from live.service.families import rules as families

_AT_ONCE = 16


class Unfit(Struct, omit_defaults=True):
    """A board that has refused a change, with the fields of its refusal."""

    board: str
    code: str
    message: str
    field: str = ""
    reason: str = ""


async def along_sources(call: Call, name: str, is_dry: bool, patch: dict[str, Any]) -> Board:
    """Changes a derived board, its sources, and whatever else adds those up. All are checked first.

    Sources go last, so that the others have room for their decimals.
    """
    backend, (top, *sources) = call.backend, await _with_sources(call, name)
    assert top.rules.from_
    in_common = ("decimals", "timezone", *(() if top.rules.from_.points else ("order", "format")))
    shared = {field: patch[field] for field in in_common if field in patch}
    own = {board.name for board in (top, *sources)}
    fed = [board for feature in backend.features for board in await feature.fed_by(backend, sources)]
    others = [
        board
        for board in fed
        if board.name not in own and _adds_scores(board) and call.caller.covers(board.name)
    ]
    listed = {
        pattern for board in (top, *sources) if board.rules.from_ for pattern in board.rules.from_.boards
    }
    ruled = await backend.record.read(documents.families)
    feeding = [family for family in ruled if patterns.reach(listed, family) and call.caller.covers(family)]
    together = {*own, *feeding, *(board.name for board in others)}
    for dry in (True,) if is_dry else (True, False):
        changed, unfit = await Change(call, patch, dry, together).put(name), []
        for other in others:
            decimals = (
                max(other.rules.decimals, changed.reworked.rules.decimals) if "decimals" in shared else None
            )
            unfit += await on_each(Change(call, shared | {"decimals": decimals}, dry, together), [other.name])
        unfit += await on_each(Change(call, shared, dry, together), [source.name for source in sources])
        for each in unfit:
            raise Refusal(
                each.code, f"{quoted(each.board)} cannot follow: {each.message}", each.field, each.reason
            )
    for family in feeding if shared and not is_dry else ():
        await families.put(call, family, shared, is_dry=False)
    return changed


def _adds_scores(board: Board) -> bool:
    return bool(board.rules.from_ and not board.rules.from_.points)


async def _with_sources(call: Call, name: str) -> list[Board]:
    """The board first, and each source before its own."""
    top = await call.backend.catalog.fresh(fields.board_name(name))
    if not (top and top.board.rules.from_):
        raise Invalid(
            f"carry is given for {quoted(name)}: expected a family, or a board that is made from others"
        )
    if not top.board.reworking:  # A source may have been made a moment ago.
        await call.backend.features.catch_up(top)
        top = await call.backend.catalog.fresh(name) or top
    found, level = {name: top.board}, [top.board]
    while names := {source.board for each in level for source in each.sources} - found.keys():
        if not all(map(call.caller.covers, names)):
            raise Refusal(
                "forbidden", f"carry is given for {quoted(name)}: the token does not reach all its sources"
            )
        level = [*map(decode_board, (await call.backend.record.read(boards.documents_named, names)).values())]
        found |= {board.name: board for board in level}
    return [*found.values()]


async def boards_of(call: Call, prefix: str) -> list[str]:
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


async def on_each(change: Change, names: Sequence[str]) -> list[Unfit]:
    room, unfit = asyncio.Semaphore(_AT_ONCE), []

    async def on(name: str) -> None:
        try:
            async with room:
                await change.put_if_there(name)
        except Refusal as refusal:
            if refusal.code == "unavailable":
                raise
            unfit.append(Unfit(name, refusal.code, refusal.message, refusal.field, refusal.reason))

    await all_of(map(on, names))
    return sorted(unfit, key=lambda each: each.board)
