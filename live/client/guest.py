"""The guest whose secret is in a file: signing in, giving way to another, and being erased.

The secret of a guest who is being erased waits in a second file until the server has confirmed the erasure.
So nothing more is sent as that guest, and an erasure whose answer was lost is finished at the next sign-in.
A third file lists the game's queues, so that a change of guest also finds those that are not open.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from live import wire
from live.client.codec import decode, encode
from live.client.credentials import guest_secret, save
from live.client.errors import LiveError
from live.client.queue import Queue, Queues
from live.client.recovery import secret_in
from live.client.transport import Transport
from live.client.writer import Writer


class Guest:
    def __init__(self, file: Path, transport: Transport, writer: Writer, queues: Queues) -> None:
        self._file = file
        self._erasing_file = file.with_name(f"{file.name}.erasing")
        self._queues_file = file.with_name(f"{file.name}.queues")
        self._transport = transport
        self._queues = queues
        self._writer = writer
        self._changing = asyncio.Lock()
        self._erasing = asyncio.Lock()
        self._load()

    def note_queue(self, file: Path) -> None:
        """A path within the guest's folder is saved from there, since that folder may be moved."""
        file, folder = file.resolve(), self._file.parent.resolve()
        path = str(file.relative_to(folder) if file.is_relative_to(folder) else file)
        if path not in (noted := self._noted_queues()):
            save(self._queues_file, encode([*noted, path]).decode())

    def _noted_queues(self) -> list[str]:
        return decode(self._queues_file.read_bytes(), list[str]) if self._queues_file.exists() else []

    async def recover(self, code: str) -> str:
        secret, retrying = secret_in(code), self._transport.retrying
        async with self._changing:
            await retrying(self._finish_erasing)
            recovered = await retrying(partial(self._sign_in, secret))
            await self._clear(lambda queue, _: retrying(queue.send_own))
            save(self._file, secret)
            self._load()
        return recovered.player

    async def erase(self) -> None:
        async with self._changing:
            await self._transport.retrying(self._finish_erasing)
            await self._clear(Queue.discard)
            # Another program may have changed the file. The guest to erase is the one who plays here.
            save(self._file, self.secret)
            self._file.replace(self._erasing_file)
            self._load()
            await self._transport.retrying(self._finish_erasing)

    def _load(self) -> None:
        self.secret = guest_secret(self._file)
        self._transport.credentials.change_player(partial(self._token, self.secret))

    async def _clear(self, clear: Callable[[Queue, str], Awaitable[None]]) -> None:
        """Returns at a moment when no score of this guest waits or is on its way."""
        player, queues = str(await self._transport.player()), self._queues.loaded.values()
        for path in self._noted_queues():
            if (file := self._file.parent / path).exists():
                self._queues.load(file)
        uncleared = [*queues]
        while True:
            for queue in uncleared:
                await clear(queue, player)
            await self._writer.flush()
            if not (uncleared := [queue for queue in queues if queue.holds(player)]):
                return

    async def _token(self, secret: str) -> str:
        token = (await self._sign_in(secret)).token
        with suppress(LiveError):  # An erasure that cannot be finished yet must not keep the new guest out.
            await self._finish_erasing()
        return token

    async def _sign_in(self, secret: str) -> wire.Guest:
        response = await self._transport.open_as("", "POST", "/v1/guests", {}, encode({"secret": secret}))
        return await self._transport.read(wire.Guest, response)

    async def _finish_erasing(self) -> None:
        async with self._erasing:
            if not self._erasing_file.exists():
                return
            guest, transport = await self._sign_in(guest_secret(self._erasing_file)), self._transport
            answer = await transport.open_as(
                guest.token, "DELETE", "/v1/players", {"player": guest.player}, None
            )
            await transport.read(dict, answer)
            self._erasing_file.unlink(missing_ok=True)
