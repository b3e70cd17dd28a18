"""The steps that a board takes by the clock or on a host's word: freezing, thawing and sealing periods."""

from msgspec.structs import replace

from live.errors import Refusal, Unavailable
from live.ranking.board import Board
from live.ranking.times import DAY
from live.record import boards, players
from live.service.backend import Backend
from live.service.catalog import CachedBoard
from live.store.connection import Stale
from live.wire import Limits, Window

MOST_FROZEN = 250_000
"""Entries. Redis does nothing else while it copies them."""
_HELD_DELAY = DAY


async def check_writable(backend: Backend, known: CachedBoard) -> None:
    """Call before planning a write. Raises Stale while the writer should wait."""
    board = known.board
    if board.resharding:
        if await backend.catalog.fresh(board.name) is known:
            raise Unavailable("The board is being resharded")
        raise Stale
    if board.paused_until or board.changes_at <= backend.clock.now():
        await catch_up(backend, known)
        raise Stale


async def catch_up(backend: Backend, known: CachedBoard) -> CachedBoard:
    """End a pause that has run out, and begin a freeze that is due."""
    if known.board.paused_until:
        if known.board.paused_until > backend.clock.now():
            return known
        known = await backend.catalog.resume(known)
    return await freeze(backend, known) if known.board.changes_at <= backend.clock.now() else known


async def check_freezable(backend: Backend, board: Board) -> None:
    if board.rules.shards > 1 or board.resharding:
        raise Refusal(
            "conflict", f"shards is {board.rules.shards}: only a board with one shard can be frozen"
        )
    if await backend.record.read(boards.size, board.id, MOST_FROZEN + 1) > MOST_FROZEN:
        raise Refusal("conflict", f"Only a board with at most {MOST_FROZEN:,} entries can be frozen")


async def freeze(backend: Backend, known: CachedBoard) -> CachedBoard:
    known = await backend.catalog.pause(known)
    stored = await backend.record.read(boards.periods, known.board.id)
    frozen = replace(known.board, frozen_since=backend.clock.stamp(), paused_until=0)
    return await backend.catalog.put(known, frozen, "freeze", [p.name for p in stored if not p.archived])


async def thaw(backend: Backend, known: CachedBoard) -> CachedBoard:
    known = await backend.catalog.pause(known)
    copies = await backend.record.read(boards.periods, -known.board.id)
    rules = replace(known.board.rules, freeze_at=None)
    thawed = replace(known.board, rules=rules, frozen_since=0, paused_until=0)
    return await backend.catalog.put(known, thawed, "thaw", [period.name for period in copies])


async def seal(backend: Backend, known: CachedBoard) -> CachedBoard:
    """Make final the periods that are past their grace and wait for nothing."""
    board = known.board
    if (
        board.frozen_since
        or board.paused_until
        or backend.clock.now() < board.next_end(board.sealed) + board.grace
    ):
        return known
    sealed = await _sealable(backend, board)
    if sealed == board.sealed:
        return known
    if board.rules.limits != Limits():  # A score that will be held may be on its way.
        known = await backend.catalog.pause(known)
        sealed = await _sealable(backend, board)
    return await backend.catalog.put(known, replace(known.board, sealed=sealed, paused_until=0))


async def _sealable(backend: Backend, board: Board) -> dict[Window, int]:
    until = backend.clock.now() - board.grace
    sealed = board.advanced(board.sealed, until)
    for period in map(board.calendar.named, await backend.record.read(players.undecided, board.id)):
        if not board.is_final(period) and until < period.end + _HELD_DELAY:
            sealed[period.window] = max(board.sealed[period.window], min(sealed[period.window], period.start))
    return sealed
