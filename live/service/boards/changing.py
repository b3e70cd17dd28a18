"""Making a board and changing its rules, by itself or together with others."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from live.errors import Unavailable
from live.ranking import checks, updates
from live.ranking.board import Board
from live.record import boards
from live.service.boards import readiness
from live.service.current.access import Call
from live.service.current.revision import PATIENCE, Revision
from live.wire import Rules


class Change(Struct, frozen=True):
    """The fields of one PUT."""

    call: Call
    patch: dict[str, Any]
    is_dry: bool = False
    """Whether it is only checked."""
    partial: bool = False
    """Whether results may be worked out again although some attempts are missing."""
    together: Mapping[str, Rules] = {}
    """The boards and families that change in the same call, with the rules that they will have."""

    async def put(self, name: str) -> Board:
        """Makes the board if there is none."""
        while True:
            if board := await self.put_if_there(name) or await self._create(name):
                return board

    async def put_if_there(self, name: str) -> Board | None:
        board = await self.call.backend.catalog.use_if_there(name, self._change)
        return await self._settled(board) if board else None

    async def _settled(self, board: Board) -> Board:
        """Waits for the steps that the new rules have set off, unless they take long."""
        backend, deadline = self.call.backend, time.monotonic() + PATIENCE
        if self.is_dry:
            return board.reworked
        if backend.clock.now() >= board.freezes_at:
            with suppress(Unavailable):  # The rules stand, and writers wait until the freeze has begun.
                board = (await backend.catalog.use(board.name, backend.catalog.take_steps)).board
        while (board.resharding or board.has_reopened) and time.monotonic() < deadline:
            await asyncio.sleep(0.03)
            if not (current := await backend.catalog.fresh(board.name)):
                break
            board = current.board
        return board

    async def _fit(self, old: Board | None, board: Board, afresh: bool) -> Board:
        backend, new = self.call.backend, board.reworked
        fitted = await backend.features.fit(backend, self.call.caller, old, new, afresh, self.together)
        return (
            fitted
            if new is board
            else replace(
                fitted, rules=board.rules, past_scorings=board.past_scorings, reworking=board.reworking
            )
        )

    async def _create(self, name: str) -> Board | None:
        now = self.call.backend.clock.now()
        new = await self._fit(
            None, updates.created(name, checks.patched(Rules(), self.patch, now), now), True
        )
        if self.is_dry:
            return new
        revision = await self.call.backend.catalog.create(new)
        return await self._settled(revision.board) if revision else None

    async def _change(self, revision: Revision) -> Board:
        board, now = revision.board, self.call.backend.clock.now()
        rules = checks.patched(board.reworked.rules, self.patch, now)
        if rules == board.reworked.rules:
            await revision.settle()
            return board
        if board.reworking:
            revision.start_over()
        if updates.bears_on_scores(board, rules):
            if not (board.frozen_since or await revision.recorded(boards.holds_scores, board.id)):
                return await self._start_afresh(revision, updates.with_rules(board, rules, now, empty=True))
            updates.check_under_scores(board, rules, now)
        changed = updates.with_rules(board, rules, now, empty=False)
        if changed.reworking:
            await readiness.check(revision, changed, self.partial)
        changed = await self._fit(board, changed, afresh=False)
        if self.is_dry:
            return changed
        if changed.reworking:
            revision = await revision.pause()
            await readiness.check_again(revision, changed, self.partial)
        return (await revision.revise(replace(changed, revision=revision.board.revision))).board

    async def _start_afresh(self, revision: Revision, changed: Board) -> Board:
        changed = await self._fit(revision.board, changed, afresh=True)
        if self.is_dry:
            return changed
        paused = await revision.pause()
        if await paused.recorded(boards.holds_scores, changed.id):
            (await paused.resume()).start_over()
        # Writers stay paused until the tables have dropped the past, or their first scores would go too.
        changed = replace(changed, revision=paused.board.revision, paused_until=paused.board.paused_until)
        return (await (await paused.revise(changed, afresh=True)).resume()).board
