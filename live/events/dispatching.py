"""The recorder's work on events: publishing them, sending them to webhooks, and dropping the old."""

import asyncio
from collections.abc import Callable

from live.clock import SECOND
from live.events.delivering import deliver
from live.events.publishing import Publisher
from live.record import events
from live.service.backend import Backend

_EXPIRE_EVERY = 60 * SECOND


class Dispatcher:
    def __init__(self, backend: Backend, complain: Callable[[Exception], None]) -> None:
        self.wanted = asyncio.Event()
        """Set when there is work that should not wait for the next look."""
        self._backend = backend
        self._complain = complain
        self._publisher = Publisher(backend, complain)
        self._share = range(0)
        self._sending: set[str] = set()
        self._expired_at = backend.clock.now()

    async def look(self, share: range) -> None:
        """Called every two seconds, and when `wanted` is set. `share` is the homes this recorder has."""
        self._share, backend, now = share, self._backend, self._backend.clock.now()
        if not share:
            return
        work = await backend.record.read(events.work, now, share)
        if work.has_unpublished:
            self._start_sending(work.webhooks)
            if await self._publisher.publish_some(share):
                self.wanted.set()
            work = await backend.record.read(events.work, now, share)
        self._start_sending(work.webhooks)
        if 0 in share and abs(now - self._expired_at) >= _EXPIRE_EVERY:
            if await backend.record.write(events.expire, now - int(backend.settings.events_for * SECOND)):
                self.wanted.set()
            else:
                self._expired_at = now

    def _start_sending(self, webhooks: list[str]) -> None:
        """Each webhook has a task of its own, so a slow receiver delays no other."""
        for name in set(webhooks) - self._sending:
            self._sending.add(name)
            self._backend.tasks.spawn(self._send(name))

    async def _send(self, name: str) -> None:
        try:
            await deliver(self._backend, name, lambda: self._share)
        except Exception as error:
            self._complain(error)
        finally:
            self._sending.discard(name)
