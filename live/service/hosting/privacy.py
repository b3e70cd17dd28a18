"""All that is held on one player: handing it over, and erasing it."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import astuple

from live import wire
from live.auth.callers import OWNER
from live.errors import Refusal, Unavailable
from live.ranking import fields
from live.ranking.addresses import shard_of
from live.ranking.board import Board
from live.ranking.commands import Erase, Reject, Step
from live.record import audit, boards, held, players, seats, trail
from live.service import derived, tokens
from live.service.access import Access, Call
from live.service.backend import Backend
from live.service.hosting.actions import locked
from live.service.hosting.audit import LogLine
from live.service.hosting.bans import PlayerQuery
from live.service.hosting.held import HeldScore
from live.service.reads.history import change

T = TypeVar("T")

_FILING_PATIENCE = 25


class PlacedEntry(wire.Entry, kw_only=True):
    period: str
    group: str | None = None


class PlacedChange(wire.Change, kw_only=True):
    period: str
    group: str | None = None


class HeldSeat(Struct):
    period: str
    cohort: str


class Holdings(Struct, omit_defaults=True):
    name: str | None
    banned: bool
    attempts: int
    entries: list[PlacedEntry]
    changes: list[PlacedChange]
    held: list[HeldScore]
    log: list[LogLine]
    groups: list[str] = []
    seats: list[HeldSeat] = []


class PlayerExport(Struct):
    player: str
    boards: dict[str, Holdings]


async def export(call: Call, query: PlayerQuery) -> PlayerExport:
    """All that is held on a player, board by board."""
    player = fields.identifier(query.player)
    return PlayerExport(player, await on_their_boards(call.backend, player, partial(_holdings, player)))


async def on_their_boards(
    backend: Backend, player: str, job: Callable[[Access], Awaitable[T]]
) -> dict[str, T]:
    """Run `job`, with the admin's access, on each board that holds anything on the player."""
    done, at_once = {}, asyncio.Semaphore(16)

    async def on(name: str) -> None:
        try:
            async with at_once:
                done[name] = await backend.catalog.use(name, lambda known: job(Access(backend, OWNER, known)))
        except Refusal as error:
            if error.code != "unknown_board":  # A deleted board takes its rows along.
                raise

    await backend.tables.wait_for_all()
    await asyncio.gather(*map(on, await backend.record.read(players.boards_of, player)))
    return dict(sorted(done.items()))


async def _holdings(player: str, access: Access) -> Holdings:
    board, layout, read = access.board, access.board.layout, access.backend.record.read
    async with access.reading_record():
        facts = await read(players.facts, board.id, player)
        entries = [
            PlacedEntry(
                *astuple(layout.entry(layout.member(player.encode(), result))),
                period=period,
                group=group or None,
            )
            for (period, group, public), result in sorted(
                (await read(players.results, board, player)).items()
            )
            if not public
        ]
        changes = [
            PlacedChange(*astuple(change(board, recorded_at, result)), period=period, group=group or None)
            for (period, group, _), recorded_at, result, _ in await read(trail.of_player, board.id, player)
        ]
        waiting = [*map(HeldScore.of, await read(held.of_player, board.id, player))]
        lines = [LogLine.of(line, access.caller) for line in await read(audit.of_player, board.id, player)]
        seated = [HeldSeat(s.period, s.cohort) for s in await read(seats.of_player, board.id, player)]
    return Holdings(
        facts.name or None,
        bool(facts.banned),
        facts.attempts,
        entries,
        changes,
        waiting,
        lines,
        facts.groups,
        seated,
    )


class Erased(Struct):
    boards: int


async def erase(call: Call, query: PlayerQuery) -> Erased:
    """Erase a player from every board, the record, the trail and the archive files."""
    backend, player = call.backend, fields.identifier(query.player)
    await backend.documents.put("erasing", player, b"1", backend.clock.now())
    erased_from = await finish_erasing(backend, player, resumed=False)
    deadline = time.monotonic() + _FILING_PATIENCE
    for board in await derived.fed_by(backend, erased_from):
        if not await derived.catches_up(backend, board, deadline - time.monotonic()):
            raise Unavailable("The player is erased, but a board that is made from others has yet to follow")
    for board in erased_from if backend.settings.archive_url else ():
        while any(
            period.needs_filing(board) for period in await backend.record.read(boards.periods, board.id)
        ):
            if time.monotonic() > deadline:
                raise Unavailable("The player is erased, but the archive files have yet to be written again")
            await asyncio.sleep(0.1)
    return Erased(len(erased_from))


async def finish_erasing(backend: Backend, player: str, resumed: bool) -> list[Board]:
    """An erasure is recorded until it is done, so the recorder resumes one whose worker has died."""
    await tokens.revoke_named(backend, lambda link: link.player == player)
    erased_from = await on_their_boards(backend, player, partial(_erase, player, resumed))
    await backend.documents.put("erasing", player, b"", 0)
    await backend.tables.wait_for_all()
    return [*erased_from.values()]


async def _erase(player: str, resumed: bool, access: Access) -> Board:
    """A final period keeps an anonymous row, so that nobody else's place, and so no reward, changes."""
    board = access.board
    async with locked(access, player) as action:
        if resumed and not await access.backend.documents.get("erasing", player):
            # The erasure has been answered meanwhile, and what the player has sent since is theirs to keep.
            return board
        kept = {
            a: result[: board.layout.head] for a, result in action.results.items() if not board.can_change(a)
        }
        steps: list[Step] = action.puts(dict.fromkeys(action.results, b""))
        steps += action.puts(kept, _anonymous_id(player, len(access.known.shards)))
        steps += [
            Reject(player, score.id) for score in await access.recorded(held.of_player, board.id, player)
        ]
        await action.commit(steps, [Erase(player)])
    return board


def _anonymous_id(player: str, shards: int) -> str:
    """On the player's own shard, so that one script swaps the rows."""
    while True:
        anonymous = wire.ERASED + secrets.token_hex(8)
        if shard_of(anonymous.encode(), shards) == shard_of(player.encode(), shards):
            return anonymous
