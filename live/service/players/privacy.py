"""All that is held on one player: handing it over, and erasing it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import astuple

from live import wire
from live.auth.callers import ADMIN, OWNER
from live.errors import Refusal, Unavailable
from live.ranking import allowance, fields, stand_ins
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.ranking.effects import ERASURE
from live.ranking.player_commands import Ban, Erase, GiveSeat, Reject, Step
from live.record import boards
from live.record.by_player import held, players, seats, whereabouts
from live.record.by_player.audit import REWORK
from live.record.rankings import trail
from live.record.sql.database import Transaction
from live.service import tokens
from live.service.backend import Backend
from live.service.current.access import Access, Call
from live.service.current.locking import locked
from live.service.current.several import on_each
from live.service.families import inheriting, spreading
from live.service.hosting.attempts import AttemptInfo, described, oldest_first
from live.service.hosting.audit import LogLine
from live.service.hosting.bans import PlayerQuery, prepare_for_erased
from live.service.hosting.editing import Dossier
from live.service.hosting.held import HeldScore
from live.service.reads.history import change
from live.store import answers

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
    next_tier: str | None = None
    seats: list[HeldSeat] = []
    scores: list[AttemptInfo] = []
    """The attempts themselves, of which `attempts` is how many count towards `max_attempts` now."""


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
    done = {}

    async def unless_of_groups(access: Access) -> None:
        if not access.board.ranks_groups:
            done[access.board.name] = await job(access)

    await on_each(backend, OWNER, await backend.recorded(whereabouts.holding, player), unless_of_groups)
    return dict(sorted(done.items()))


async def _holdings(player: str, access: Access) -> Holdings:
    return await access.revision.recorded(_read_holdings, access, player)


def _read_holdings(db: Transaction, access: Access, player: str) -> Holdings:
    board, layout, dossier = access.board, access.board.layout, Dossier.read(db, access, player)
    return Holdings(
        **players.exported(db, board.id, player),
        attempts=allowance.used(board, dossier.facts.used, access.backend.clock.now()),
        entries=[
            PlacedEntry(
                *astuple(board.during(period).layout.entry(layout.rung(player.encode(), result))),
                period=period,
                group=group or None,
            )
            for (period, group, public), result in sorted(dossier.results.items())
            if not public
        ],
        changes=[
            PlacedChange(
                *astuple(change(board, row)), period=row.address.period, group=row.address.group or None
            )
            for row in trail.of_player(db, board, player)
            if row.address.period
        ],
        held=[*map(HeldScore.of, dossier.held)],
        log=[LogLine.of(line, access) for line in dossier.lines if line.action != REWORK],
        seats=[HeldSeat(seat.period, seat.cohort) for seat in dossier.seats],
        scores=[*described(access, player, dossier, oldest_first(access, dossier)[::-1])],
    )


class Erased(Struct):
    boards: int


async def erase(call: Call, query: PlayerQuery) -> Erased:
    """Erase a player from every board, the record, the trail and the archive files."""
    caller, player = call.caller, fields.identifier(query.player)
    if not (caller.guest and player == caller.player):
        if caller.guest:
            raise Refusal("forbidden", "A guest can erase only themself")
        caller.require(ADMIN)
    hold = await call.gate.budgets.hold_erasure(caller, call.address)
    try:
        return await _erase_everywhere(call.backend, player)
    finally:
        hold.release()


async def _erase_everywhere(backend: Backend, player: str) -> Erased:
    # If another request has begun it, that one's stand-in holds.
    await backend.documents.put("erasing", player, stand_ins.new().encode(), backend.clock.now(), b"")
    erased_from = await finish_erasing(backend, player, resumed=False)
    deadline = time.monotonic() + _FILING_PATIENCE
    for feature in backend.features:
        await feature.after_erasing(backend, player, erased_from, deadline)
    for board in erased_from if backend.settings.archive_url else ():
        while any(
            period.needs_filing(board) for period in await backend.record.read(boards.periods, board.id)
        ):
            if time.monotonic() > deadline:
                raise Unavailable("The player is erased, but the archive files have yet to be written again")
            await asyncio.sleep(0.1)
    return Erased(sum(not board.is_roster for board in erased_from))


async def finish_erasing(backend: Backend, player: str, resumed: bool) -> list[Board]:
    """An erasure is recorded until it is done, so the recorder resumes one whose worker has died."""
    await tokens.revoke_named(backend, lambda link: link.player == player)
    recorded = (await backend.documents.get("erasing", player)).decode()
    stand_in = recorded if recorded.startswith(wire.ERASED) else stand_ins.new()
    await on_their_boards(backend, player, _prepare)
    erased_from = await on_their_boards(backend, player, partial(_erase, player, stand_in, resumed))
    await answers.forget_all(backend.store)
    # Derived boards read the stand-in from the document when the erasure reaches the tables.
    await backend.tables.wait_for_all()
    await backend.documents.put("erasing", player, b"", 0)
    await backend.tables.wait_for_all()
    return [*erased_from.values()]


async def _prepare(access: Access) -> None:
    # A name that is still on its way to a family's boards must not come after the erasure.
    if access.board.is_roster:
        await spreading.wait(access.revision)
    for feature in access.backend.features:
        await feature.before_erasing(access.revision)


async def _erase(player: str, stand_in: str, resumed: bool, access: Access) -> Board:
    """A final period keeps an anonymous row, so that nobody else's place, and so no reward, changes."""
    board = access.board
    async with locked(access, player) as action:
        if resumed and not await access.backend.documents.get("erasing", player):
            # The erasure has been answered meanwhile, and what the player has sent since is theirs to keep.
            return board
        await _keep_ban(access, player)
        kept = {
            a: result[: board.layout.head] for a, result in action.results.items() if not board.can_change(a)
        }
        steps: list[Step] = action.puts(dict.fromkeys(action.results, b""))
        stand_in = stand_ins.on_shard_of(stand_in, player, len(access.revision.shards))
        steps += action.puts(kept, stand_in)
        seated = await access.revision.recorded(seats.of_player, board.id, player)
        steps += [GiveSeat(stand_in, str(s)) for s in seated if Address(s.period, s.cohort) in kept]
        waiting = await access.revision.recorded(held.of_player, board.id, player)
        steps += [Reject(player, score.id) for score in waiting]
        await action.commit(steps, [*action.revisions(ERASURE), Erase(player)])
    return board


async def _keep_ban(access: Access, player: str) -> None:
    """Under a digest of the id, unless the ban is a family's, which keeps it for all its boards."""
    revision, board = access.revision, access.board
    is_banned = (await inheriting.stored(revision, [player]))[player].banned
    if is_banned and not await inheriting.banning(access.backend, board, player):
        await prepare_for_erased(access)
        await revision.send_regardless([Ban(stand_ins.of_a_ban(player, board.ban_key))])
