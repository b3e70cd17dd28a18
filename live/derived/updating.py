"""The recorder's work on derived boards: which have work, and which recorder may do it.

A recorder claims a board by making a new revision of it and noting the claim in the record. Redis then
refuses whatever a slower recorder still sends, and the record whatever it still writes.
"""

from collections.abc import Hashable
from functools import partial

from msgspec.structs import replace

from live.derived.reviewing import review
from live.derived.stepping import Left, SourceChanged, step
from live.derived.tables import link_rows, work_queue
from live.derived.tables.work_queue import BoardWithWork, Ousted
from live.runner import Chore, Duty, Turn
from live.service.backend import Backend
from live.service.current.revision import Revision
from live.store.keys import PLACES

_AFTER_A_CHANGE, _AFTER_BEING_OUSTED, _FOR_OTHERS_WORK = 0.02, 0.5, 0.1
"""Seconds until the next look."""


class Updater(Duty):
    at_once = 2

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._claims: dict[int, int] = {}

    async def look(self) -> dict[Hashable, Chore]:
        record, share = self._backend.record, self.share
        now = self._backend.clock.now()
        if overdue := await record.read(work_queue.overdue, share, now):
            await record.write(work_queue.ask_for_overdue_reviews, overdue, now)
        # Another recorder may hold a source, and its news does not wake this one.
        follows_others = len(share) < PLACES and await record.read(work_queue.has_boards, share)
        self.look_every = _FOR_OTHERS_WORK if follows_others else Duty.look_every
        return {each.id: partial(self._attend, each) for each in await record.read(work_queue.waiting, share)}

    async def _attend(self, waiting: BoardWithWork, turn: Turn) -> None:
        share = self.share
        try:
            while self.share == share and (left := await self._take_a_step(waiting)) != Left.NOTHING:
                # One guest can keep an aftermath going for good, and must not get all of the processor.
                await turn.again(turn.used if left == Left.AFTERMATH else 0)
        except SourceChanged:
            await turn.again(_AFTER_A_CHANGE)
        except Exception as error:
            self._claims.pop(waiting.id, None)  # What was sent may yet arrive, and a new claim shuts it out.
            if not isinstance(error, Ousted):
                raise
            await turn.again(_AFTER_BEING_OUSTED)

    async def _take_a_step(self, waiting: BoardWithWork) -> Left:
        backend = self._backend
        revision = await backend.catalog.fresh(waiting.name)
        if not (revision and revision.board.id == waiting.id and revision.board.rules.from_):
            self._claims.pop(waiting.id, None)
            return (
                Left.BACKLOG if await backend.record.write(link_rows.drop_some, waiting.id) else Left.NOTHING
            )
        if revision.board.resharding:
            raise SourceChanged
        left = Left.NOTHING

        async def take(revision: Revision) -> None:
            nonlocal left
            left = await step(await review(await self._claimed(revision)))

        await backend.catalog.attempt(revision, take)
        return left

    async def _claimed(self, revision: Revision) -> Revision:
        board = revision.board
        revision.check_writable()
        if self._claims.get(board.id) != board.claim:
            claim = board.revision + 1
            revision = await revision.revise(replace(board, claim=claim))
            await self._backend.record.write(work_queue.hold, board.id, claim)
            self._claims[board.id] = claim
        return revision
