"""The steps that a board takes by the clock or on a host's word: freezing, thawing and sealing periods.

A freeze needs a public copy. While that is filled, a little at a time, every write goes to both, so
the freeze itself is only a new revision and stalls nothing.
"""

import asyncio
from functools import partial

from msgspec.structs import replace

from live.errors import Unavailable
from live.ranking import updates
from live.ranking.addresses import table_name
from live.ranking.board import Board
from live.ranking.commands import Command, Copy, DropCopy
from live.ranking.times import DAY
from live.record import boards, held
from live.service import derived
from live.service.backend import Backend
from live.service.catalog import PATIENCE, PAUSE, CachedBoard
from live.service.sending import to_shards
from live.store.connection import Stale
from live.wire import Limits, Window

_HELD_DELAY = DAY
_COPIES_AT_ONCE = 16


async def check_writable(backend: Backend, known: CachedBoard) -> None:
    """Call before planning a write. Raises Stale while the writer should wait."""
    if backend.clock.now() not in known.board.writable:
        await wait_until_writable(backend, known)


async def wait_until_writable(backend: Backend, known: CachedBoard) -> None:
    """Always raises: Stale once it is worth planning again."""
    if not known.board.resharding:
        await catch_up(backend, known)
    elif (current := await backend.catalog.fresh(known.board.name)) and current.document == known.document:
        raise Unavailable("The board is being resharded")
    raise Stale


async def catch_up(backend: Backend, known: CachedBoard, patience: float | None = PATIENCE) -> CachedBoard:
    """Take every step that is due, but for sealing. The steps go on after `patience` has run out."""
    try:
        async with asyncio.timeout(patience):
            return await backend.board_steps.ask(known, partial(_take_steps, backend, known))
    except TimeoutError:
        raise Unavailable("The board is still being copied for its freeze") from None


async def _take_steps(backend: Backend, known: CachedBoard) -> CachedBoard:
    while (following := await _next_step(backend, known)) is not None:
        known = await backend.catalog.put(known, following)
    return known


async def _next_step(backend: Backend, known: CachedBoard) -> Board | None:
    board, now = known.board, backend.clock.now()
    if board.paused_until:
        return None if now < board.paused_until <= now + 2 * PAUSE else replace(board, paused_until=0)
    if board.resharding:
        return None
    if now < board.earliest_now:
        return updates.reopened(board, now)
    if board.copy == "dropping":
        await _drop_copy(backend, known)
        return replace(board, copy="")
    if board.frozen_since:
        return None
    if not board.needs_copy(now):
        return replace(board, copy="dropping") if board.copy else None
    if not board.copy:
        return replace(board, copy="filling")
    if board.copy == "filling":
        await _fill_copy(backend, known)
        return replace(board, copy="full")
    if board.freezing or board.freezes_at <= now:
        await backend.catalog.settle(known)  # A host's action that is under way belongs before the freeze.
        return replace(board, copy="", freezing=False, frozen_since=backend.clock.stamp())
    return None


async def _stored_periods(backend: Backend, known: CachedBoard) -> list[str]:
    await backend.catalog.settle(known)
    await backend.tables.wait_for_board(known.tables())
    stored = await backend.record.read(boards.periods, known.board.id)
    return [p.name for p in stored if not known.board.is_archived(known.board.calendar.named(p.name))]


async def _fill_copy(backend: Backend, known: CachedBoard) -> None:
    """A period that gets its first score from now on is in the copy from the start."""
    periods = await _stored_periods(backend, known)
    tables = [table_name(period, grouped, False) for period in periods for grouped in (False, True)]
    for shard in range(len(known.shards)):
        parts, repeats = [*tables, "names", "bans", "attempts"], 1
        while parts:
            commands: list[Command] = [Copy(part) for part in parts for _ in range(repeats)]
            results = (await to_shards(backend, known, {shard: commands}))[shard]
            parts = [
                part for part, last in zip(parts, results[repeats - 1 :: repeats]) if last.status == "more"
            ]
            repeats = 1 + _COPIES_AT_ONCE // max(1, len(parts))


async def _drop_copy(backend: Backend, known: CachedBoard) -> None:
    dropping = [DropCopy(await _stored_periods(backend, known))]
    shards = [*range(len(known.shards))]
    while shards:
        results = await to_shards(backend, known, dict.fromkeys(shards, dropping))
        shards = [shard for shard in shards if results[shard][0].status == "more"]


async def seal(backend: Backend, known: CachedBoard) -> CachedBoard:
    """Make final the periods that are past their grace and wait for nothing."""
    board = known.board
    if (
        board.frozen_since
        or board.paused_until
        or backend.clock.now() < board.next_end(board.sealed) + board.grace
    ):
        return known
    await backend.tables.wait_for_board(known.tables())
    sealed = await _sealable(backend, board)
    if sealed == board.sealed:
        return known
    if board.rules.limits != Limits() and not board.rules.from_:
        # A score that will be held may be on its way.
        known = await backend.catalog.pause(known)
        sealed = await _sealable(backend, board)
    return await backend.catalog.put(known, replace(known.board, sealed=sealed, paused_until=0))


async def _sealable(backend: Backend, board: Board) -> dict[Window, int]:
    until = backend.clock.now() - board.grace
    sealed = board.advanced(board.sealed, until)
    if board.rules.from_:
        return await derived.sealable(backend, board, sealed)
    for period in map(board.calendar.named, await backend.record.read(held.undecided, board.id)):
        if not board.is_final(period) and until < period.end + _HELD_DELAY:
            sealed[period.window] = max(board.sealed[period.window], min(sealed[period.window], period.start))
    return sealed
