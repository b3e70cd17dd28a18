"""Moves events into the feed, each board's in order.

Two kinds must wait until every shard has heard of the board's new revision: a final period, whose
standings are read then, and a thaw, which lets out what the freeze held back.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from live import codec
from live.auth.callers import OWNER
from live.errors import Refusal
from live.record import events
from live.record.events import Podium, Unpublished
from live.service.access import Access
from live.service.backend import Backend
from live.service.catalog import CachedBoard
from live.service.reads import pages

_AT_ONCE = 500
_BOARDS_AT_ONCE = 32
_PODIUM = 10


class Publisher:
    def __init__(self, backend: Backend, complain: Callable[[Exception], None]) -> None:
        self._backend = backend
        self._complain = complain
        self._turns = asyncio.Semaphore(_BOARDS_AT_ONCE)
        self._failed: list[int] = []
        """Boards that are passed over until all others are done, so that they hold nobody up."""

    async def publish_some(self, homes: range) -> bool:
        """Returns whether there may be more."""
        record, by_board = self._backend.record, defaultdict(list)
        waiting = await record.read(events.unpublished, homes, self._failed, _AT_ONCE)
        for event in waiting:
            by_board[event.board].append(event)
        podiums: dict[str, Podium] = {}
        ready = await asyncio.gather(*(self._prepare(own, podiums) for own in by_board.values()))
        if ids := [event.id for own, is_ready in zip(by_board.values(), ready) if is_ready for event in own]:
            await record.write(events.publish, ids, podiums, self._backend.clock.now())
        if len(waiting) == _AT_ONCE or not all(ready):
            return True
        self._failed = []
        return False

    async def _prepare(self, own: Sequence[Unpublished], podiums: dict[str, Podium]) -> bool:
        """Returns whether one board's events can be published as they were read."""
        thaws = [event for event in own if event.type == "board.thawed" and event.data]
        finals = [event for event in own if event.type == "period.final"]
        if not (thaws or finals):
            return True
        try:
            async with self._turns:
                job = partial(self._settle, own[0].board, thaws, finals, podiums)
                if await self._backend.catalog.use(own[0].board_name, job):
                    return not thaws
        except Exception as error:
            if not (isinstance(error, Refusal) and error.code == "unknown_board"):
                self._complain(error)
                self._failed.append(own[0].board)
                return False
        await self._backend.tables.wait_for_all()  # The board is deleted, and publishing then drops them.
        return True

    async def _settle(
        self,
        board: int,
        thaws: Sequence[Unpublished],
        finals: Sequence[Unpublished],
        podiums: dict[str, Podium],
        known: CachedBoard,
    ) -> bool:
        """Returns whether the name still stands for that board."""
        backend = self._backend
        await backend.catalog.settle(known)
        if known.board.id != board:
            return False
        await backend.tables.wait_for_board(known.tables())
        for thaw in thaws:
            await backend.record.write(events.release, thaw)
        for event in () if thaws else finals:
            podiums[event.id] = await self._podium(known, event.data["period"])
        return True

    async def _podium(self, known: CachedBoard, period: str) -> Podium:
        version = await self._backend.record.read(events.version, known.board.id, period)
        query = pages.TopQuery(period=period, limit=_PODIUM, audience="public")
        page = await pages.top(Access(self._backend, OWNER, known), query)
        return Podium(version, {"total": page.total, "top": codec.from_json(codec.to_json(page.entries))})
