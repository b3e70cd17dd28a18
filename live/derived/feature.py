"""How derived boards meet the core: mostly by making it wait until they have followed their sources."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

from live.derived import adjusting, fitting
from live.derived.tables import link_rows, part_rows, work_queue
from live.derived.tables.notes import DerivedNotes
from live.derived.updating import Updater
from live.errors import Unavailable
from live.ranking.board import Board
from live.ranking.periods import Period
from live.record.sql.database import Transaction
from live.service.backend import Backend
from live.service.current.revision import PAUSE, Revision
from live.service.features import Feature
from live.wire import Window

_PATIENCE = 15


class Derived(Feature):
    notes = DerivedNotes
    duty = Updater
    hurries_tables = True
    lua = (Path(__file__).with_name("commands.lua"),)
    fit = staticmethod(fitting.fitted)
    merge = staticmethod(adjusting.merge)
    check_family = staticmethod(fitting.check_family)

    async def fed_by(self, backend: Backend, sources: Sequence[Board]) -> list[Board]:
        return await backend.record.read(link_rows.fed_by, sources)

    async def catch_up(self, revision: Revision) -> None:
        if revision.board.rules.from_ and not await _catches_up(revision.backend, revision.board, _PATIENCE):
            raise Unavailable("The board is still being worked out from its sources")

    async def sealable(self, revision: Revision, due: dict[Window, int]) -> dict[Window, int]:
        """Those that are final on every source and have been followed to the end."""
        backend, board = revision.backend, revision.board
        if not board.rules.from_:
            return due
        if (sources := await backend.record.read(_settled_sources, board)) is None:
            return board.sealed
        sealed = dict(board.sealed)
        for window, until in due.items():
            while (period := board.calendar.at(window, sealed[window])).end <= until:
                if not all(_is_through_with(board, source, period) for source in sources):
                    break
                sealed[window] = period.end
        if sealed == board.sealed or not await _catches_up(backend, board, patience=1):
            return board.sealed
        if await backend.record.read(part_rows.is_being_erased, board):
            return board.sealed
        # An erasure that has only just ended may have left work.
        return sealed if await _catches_up(backend, board, patience=1) else board.sealed

    async def before_erasing(self, revision: Revision) -> None:
        """A period must not become final while only some of its sources have erased the player.

        Sealing that begins from now on waits for the erasure, and a new revision ends any that has begun.
        """
        board, now = revision.board, revision.backend.clock.now()
        if board.rules.from_ and now + PAUSE >= board.next_end(board.sealed) + board.grace:
            await revision.revise(board)

    async def after_erasing(
        self, backend: Backend, player: str, boards: Sequence[Board], deadline: float
    ) -> None:
        for board in await backend.record.read(link_rows.following, boards):
            if not await _catches_up(backend, board, deadline - time.monotonic()):
                raise Unavailable(
                    "The player is erased, but a board that is made from others has yet to follow"
                )


def _settled_sources(db: Transaction, board: Board) -> list[Board] | None:
    return None if link_rows.is_being_carried(db, board) else link_rows.of(db, board)


def _is_through_with(board: Board, source: Board, period: Period) -> bool:
    """A board that closes before its source does not wait for it."""
    if board.rolls:
        theirs = source.calendar.at(source.rules.windows[0], period.end - 1)
    else:
        theirs = source.calendar.named(period.name)
    return source.is_final(theirs) or board.closes < theirs.end


async def _catches_up(backend: Backend, board: Board, patience: float) -> bool:
    """Waits until a derived board shows all that its sources have acknowledged. False if it is too slow."""
    deadline = time.monotonic() + patience
    for source in await backend.record.read(link_rows.of, board):
        if source.rules.from_ and not await _catches_up(backend, source, deadline - time.monotonic()):
            return False
    if board.rolls:
        await backend.record.write(work_queue.ask_for_overdue_reviews, [board.id], backend.clock.now())
    owed = await backend.recorded(work_queue.span, board.id)
    while owed and (left := await backend.record.read(work_queue.span, board.id)) and left.start < owed.stop:
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(0.02)
    return True
