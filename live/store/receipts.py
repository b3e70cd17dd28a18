"""Waiting until a log entry is in the journal.

An entry is known by its random ticket, not by its number: a Redis that was rolled back gives the
same numbers to other entries.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from live import metrics
from live.errors import Unavailable
from live.store.connection import Store
from live.store.keys import Partition
from live.store.subscriber import Subscriber

TICKET = 8
"""Bytes in a ticket."""
_PATIENCE = 5.0
_POLL = 0.1

Callback = Callable[[Unavailable | None], None]


class Receipts:
    def __init__(self, store: Store, subscriber: Subscriber) -> None:
        self._store = store
        self._subscriber = subscriber
        self._listening: set[Partition] = set()
        self._waiting: dict[bytes, tuple[Partition, float, list[Callback]]] = {}
        self._early: deque[bytes] = deque(maxlen=64)
        """The last announcements: one can overtake the reply of the script that it is about."""
        self._polling = False

    def when_recorded(self, partition: Partition, ticket: bytes, callback: Callback) -> None:
        """An empty ticket stands for a log with nothing unrecorded."""
        if not ticket or ticket in b"".join(self._early):
            callback(None)
            return
        self._waiting.setdefault(ticket, (partition, time.monotonic(), []))[2].append(callback)
        if not self._polling:
            self._polling = True
            self._store.tasks.spawn(self._poll())

    async def listen(self, partition: Partition) -> None:
        """Call before writing to a partition."""
        if partition not in self._listening:
            self._listening.add(partition)
            lost = partial(self._listening.discard, partition)
            try:
                await self._subscriber.subscribe(partition.receipts, self._announced, lost)
            except Unavailable:
                lost()

    async def recorded(self, partition: Partition, ticket: bytes) -> None:
        done: asyncio.Queue[Unavailable | None] = asyncio.Queue()
        self.when_recorded(partition, ticket, done.put_nowait)
        if error := await done.get():
            raise error

    def _announced(self, tickets: bytes) -> None:
        self._early.append(tickets)
        self._settle(tickets)

    def _settle(self, tickets: bytes) -> None:
        for start in range(0, len(tickets), TICKET):
            if waiting := self._waiting.pop(tickets[start : start + TICKET], None):
                metrics.RECORDER_LAG.observe(time.monotonic() - waiting[1])
                for callback in waiting[2]:
                    callback(None)

    async def _poll(self) -> None:
        """Announcements and the call that wakes the recorder can be lost, and the record can be down."""
        while self._waiting:
            await asyncio.sleep(_POLL)
            now = time.monotonic()
            late = {partition for partition, since, _ in self._waiting.values() if now - since > _POLL}
            await asyncio.gather(*map(self._look_up, late))
            self._give_up(
                [ticket for ticket, (_, since, _) in self._waiting.items() if now - since > _PATIENCE]
            )
        self._polling = False

    async def _look_up(self, partition: Partition) -> None:
        """A ticket leaves the log and enters the receipts in one step, so one that is in neither is lost."""
        asked = [ticket for ticket, waiting in self._waiting.items() if waiting[0] is partition]
        with suppress(Unavailable):
            await self._store.command(partition.wake, "SPUBLISH", partition.wake, "")
            logged, recorded = [
                b"".join(await self._store.command(key, "LRANGE", key, 0, -1))
                for key in (partition.log_keys[2], partition.receipts)
            ]
            self._settle(recorded)
            self._give_up([ticket for ticket in asked if ticket not in logged])

    def _give_up(self, tickets: list[bytes]) -> None:
        for ticket in tickets:
            if waiting := self._waiting.pop(ticket, None):
                for callback in waiting[2]:
                    callback(Unavailable("The record has not confirmed this write; send it again"))
