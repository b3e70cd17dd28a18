"""The recorder's work on events: publishing them, sending them to webhooks, and dropping the old."""

from collections.abc import Hashable
from functools import partial

from live.clock import SECOND
from live.events.publishing import publish
from live.events.tables import feed_rows, notes, rate_rows, unnaming
from live.events.webhooks.delivering import deliver
from live.runner import Chore, Duty, Turn
from live.service.backend import Backend

_EXPIRE_EVERY = 60 * SECOND


class Dispatcher(Duty):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._expired_at = backend.clock.now()

    async def look(self) -> dict[Hashable, Chore]:
        backend, now, found = self._backend, self._backend.clock.now(), dict[Hashable, Chore]()
        work = await backend.record.read(feed_rows.work, now, self.share)
        for waiting, has_some in (False, work.has_plain), (True, work.has_waiting):
            if has_some:
                found["publishing", waiting] = partial(publish, backend, self.share, waiting, self.wanted.set)
        for name in work.webhooks:
            found["webhook", name] = partial(deliver, backend, name, lambda: self.share)
        found |= {("erased", player): partial(self._unname, player) for player in work.erased}
        found |= {("list", board): partial(self._tell_list, board) for board in work.open_lists}
        if 0 in self.share and abs(now - self._expired_at) >= _EXPIRE_EVERY:
            found["expiry"] = partial(self._expire, now)
        return found

    async def _unname(self, player: str, turn: Turn) -> None:
        while await self._backend.record.write(unnaming.go_on, player):
            await turn.again()

    async def _tell_list(self, board: int, _: Turn) -> None:
        await self._backend.record.write(notes.tell_open_list, board)

    async def _expire(self, now: int, turn: Turn) -> None:
        record, oldest = self._backend.record, now - int(self._backend.settings.events_for * SECOND)
        while await record.write(feed_rows.expire, oldest) or await record.write(rate_rows.expire, now):
            await turn.again()
        self._expired_at = now
