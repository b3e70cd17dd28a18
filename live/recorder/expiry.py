"""Drops what has run out: old rows of the trail, submission ids, named tokens and revocations."""

from collections.abc import Hashable
from functools import partial

from live.clock import SECOND
from live.ranking.commands import Trim
from live.ranking.times import DAY
from live.record import boards, documents
from live.record.rankings import trail
from live.record.upkeep import chores
from live.record.writing import seen
from live.runner import Chore, Duty, Turn
from live.service.backend import Backend

_CLOCK_ERROR = 30 * DAY
"""Revocations outlast their tokens by this much, or a clock that ran ahead for a while would undo them."""


class Expiry(Duty):
    look_every = 0.5

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._trail_for = int(backend.settings.trail_for * SECOND)
        self._every = min(60 * SECOND, self._trail_for // trail.TRIMS)
        self._expired_at = self._trimmed_at = 0

    async def look(self) -> dict[Hashable, Chore]:
        now = self._backend.clock.now()
        if not self._expired_at:  # A server that has just started has more urgent work.
            self._expired_at = now - self._every * 9 // 10
        if 0 not in self.share or abs(now - self._expired_at) < self._every:
            return {}
        return {"expiry": partial(self._expire, now)}

    async def _expire(self, now: int, turn: Turn) -> None:
        backend, record, self._expired_at = self._backend, self._backend.record, now
        while expired := await record.write(seen.expire, now):
            for name in await record.read(boards.names, expired):
                await backend.catalog.use_if_there(name, lambda revision: revision.repeat_until_done(Trim()))
                await turn.again()
            await turn.again(0.05)
        for kind, name in await record.read(documents.expired, now - _CLOCK_ERROR):
            await backend.documents.put(kind, name, b"", 0)
            await turn.again()
        if abs(now - self._trimmed_at) >= self._trail_for // trail.TRIMS:
            await chores.trim_trail(record, now - self._trail_for, turn)
            self._trimmed_at = now
