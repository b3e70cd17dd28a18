"""Sends to a peer through plain ASGI, where the server offers no direct way."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from live.auth.budgets import READ_PATIENCE
from live.auth.callers import Caller
from live.push.peers import Peer

_HIGH_WATER = 2**16


class Outbox:
    def __init__(
        self, caller: Caller, address: str, form: int, send: Callable[[bytes], Awaitable[None]]
    ) -> None:
        self.peer = Peer(caller, address, form, self._write, lambda: self._size, self._abort)
        self._send = send
        self._queue: deque[bytes] = deque()
        self._size = 0
        self._finishing = False
        self._wake = asyncio.Event()

    def _write(self, data: bytes) -> None:
        self._queue.append(data)
        self._size += len(data)
        self.peer.stalled = self.peer.stalled or self._size > _HIGH_WATER
        self._wake.set()

    def _abort(self) -> None:
        self._queue.clear()
        self.finish()

    def finish(self) -> None:
        self._finishing = True
        self._wake.set()

    async def run(self) -> None:
        """Returns once it has finished, or the client has stopped reading."""
        try:
            with suppress(OSError):
                while not self._finishing or self._queue:
                    await self._wake.wait()
                    while self._queue:
                        data = self._queue.popleft()
                        async with asyncio.timeout(READ_PATIENCE):
                            await self._send(data)
                        self._size -= len(data)
                    if not self._finishing:
                        self._wake.clear()
                    if self.peer.stalled:
                        self.peer.drained()
        finally:
            self.peer.stalled = True
