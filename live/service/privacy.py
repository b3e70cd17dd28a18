"""All that is held on one player: handing it over, and erasing it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import astuple

from live import wire
from live.errors import Refusal, Unavailable
from live.ranking import fields
from live.ranking.items import order
from live.record import boards, players
from live.service.access import Access, Call
from live.service.edits import apply
from live.service.held import HeldScore
from live.service.journal import LogLine
from live.service.moderation import PlayerQuery, take_off
from live.service.reads import change

T = TypeVar("T")

_FILING_PATIENCE = 25


class PlacedEntry(wire.Entry, kw_only=True):
    period: str
    group: str | None = None


class PlacedChange(wire.Change, kw_only=True):
    period: str
    group: str | None = None


class Holdings(Struct):
    name: str | None
    banned: bool
    attempts: int
    entries: list[PlacedEntry]
    changes: list[PlacedChange]
    held: list[HeldScore]
    log: list[LogLine]


class PlayerExport(Struct):
    player: str
    boards: dict[str, Holdings]


class Erased(Struct):
    boards: int


async def export(call: Call, query: PlayerQuery) -> PlayerExport:
    """All that is held on a player, board by board."""
    player = fields.identifier(query.player)
    return PlayerExport(player, await _on_their_boards(call, player, _holdings))


async def erase(call: Call, query: PlayerQuery) -> Erased:
    """Erase a player from every board, the record, the trail and the archive files."""
    return Erased(len(await _on_their_boards(call, fields.identifier(query.player), _erase)))


async def _on_their_boards(
    call: Call, player: str, job: Callable[[str, Access], Awaitable[T]]
) -> dict[str, T]:
    backend, done, at_once = call.backend, {}, asyncio.Semaphore(16)
    own = partial(job, player)

    async def on(name: str) -> None:
        try:
            async with at_once:
                done[name] = await backend.catalog.use(
                    name, lambda known: own(Access(backend, call.caller, known))
                )
        except Refusal as error:
            if error.code != "unknown_board":  # A deleted board takes its rows along.
                raise

    await asyncio.gather(*map(on, await backend.record.read(players.boards_of, player)))
    return dict(sorted(done.items()))


async def _holdings(player: str, access: Access) -> Holdings:
    board, read = access.board, access.backend.record.read
    name, banned, attempts = await read(players.facts, board.id, player)
    entries = [
        PlacedEntry(*astuple(board.layout.entry(member)), period=address.period, group=address.group or None)
        for address, member in sorted((await read(players.entries, board.id, player)).items())
        if not address.public
    ]
    changes = [
        PlacedChange(*astuple(change(board, recorded_at, result)), period=period, group=group or None)
        for period, group, recorded_at, result in await read(players.trail, board.id, player)
    ]
    held = [*map(HeldScore.of, await read(players.held, board.id, "player = ? ORDER BY id", player))]
    lines = [
        LogLine.of(line, access.caller) for line in await access.recorded(players.lines_of, board.id, player)
    ]
    return Holdings(name or None, bool(banned), attempts, entries, changes, held, lines)


async def _erase(player: str, access: Access) -> None:
    board, backend = access.board, access.backend
    await take_off(access, player)
    held = await access.recorded(players.held, board.id, "player = ?", player)
    await apply(access, [*(order(player, resolve=score.id) for score in held), order(player, erase=True)])
    deadline = time.monotonic() + _FILING_PATIENCE
    while backend.settings.archive_url and any(
        period.filed < period.version and board.is_final(board.calendar.named(period.name))
        for period in await backend.record.read(boards.periods, board.id)
    ):
        if time.monotonic() > deadline:
            raise Unavailable("The player is erased, but the archive files have yet to be written again")
        await asyncio.sleep(0.1)
