"""Carrying a change of rules on to a family's boards, or to a derived board's sources."""

import asyncio
from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from live import codec
from live.batching import all_of
from live.errors import Invalid, Refusal, quoted
from live.ranking import carried, checks, fields, patterns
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


async def along_sources(change: Change, name: str) -> Board:
    """Changes a derived board, its sources, and whatever else is made from those. All are checked first.

    Sources go last, so that the others have room for their decimals.
    """
    call, backend = change.call, change.call.backend
    top, *sources = below = await _with_sources(call, name)
    fed = [board for feature in backend.features for board in await feature.fed_by(backend, below)]
    ruled = await backend.record.read(documents.families)
    rules = {board.name: board.reworked.rules for board in (*fed, *below)} | ruled
    rules = {other: own for other, own in rules.items() if call.caller.covers(other)}
    rules[name] = checks.patched(top.reworked.rules, change.patch, backend.clock.now())
    patches = carried.patches(name, codec.tidy(change.patch), rules)
    together = {other: replace(rules[other], **patch) for other, patch in patches.items()} | {
        name: rules[name]
    }
    lower = {source.name for source in sources}
    for is_dry in (True,) if change.is_dry else (True, False):
        own = replace(change, is_dry=is_dry, together=together)
        changed = await own.put(name)
        for some in patches.keys() - ruled.keys() - lower, patches.keys() & lower:
            for each in await on_each(own, {other: patches[other] for other in some}):
                why = f"{quoted(each.board)} cannot follow: {each.message}"
                raise Refusal(each.code, why, each.field, each.reason)
    for family in () if change.is_dry else patches.keys() & ruled.keys():
        await families.put(call, family, patches[family], is_dry=False)
    return changed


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


async def on_each(change: Change, patches: Mapping[str, dict[str, Any]]) -> list[Unfit]:
    """Gives each of these boards its fields, in the manner of `change`."""
    room, unfit = asyncio.Semaphore(_AT_ONCE), []

    async def on(name: str) -> None:
        try:
            async with room:
                await replace(change, patch=patches[name]).put_if_there(name)
        except Refusal as refusal:
            if refusal.code == "unavailable":
                raise
            unfit.append(Unfit(name, refusal.code, refusal.message, refusal.field, refusal.reason))

    await all_of(map(on, patches))
    return sorted(unfit, key=lambda each: each.board)
