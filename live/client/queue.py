"""Scores that wait in a file until the server has answered for them.

The server ignores a `sequence` that is not above the last one from the same `source`. That makes a repeat
harmless at any later time, provided that scores leave in order, one at a time.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from live.client.codec import encode
from live.client.credentials import player_of
from live.client.errors import LiveError
from live.client.queue_file import QueueFile, Waiting
from live.client.transport import Transport, board_path, pause
from live.wire import Number, Outcome

log = logging.getLogger(__name__)


class Settled(Struct, frozen=True):
    """A score that has left the queue. If it was refused, the outcome is `rejected` and `error` says why."""

    board: str
    submission: dict[str, Any]
    outcome: Outcome
    error: LiveError | None = None


class Queue:
    def __init__(self, transport: Transport, file: Path) -> None:
        self._loop = asyncio.get_running_loop()
        self._transport = transport
        self._file = QueueFile(file)
        self.on_settled: Callable[[Settled], object] | None = None
        self._awaited: dict[int, asyncio.Future[Outcome]] = {}
        self._sending = asyncio.Lock()
        self._sender = self._loop.create_task(self._keep_sending())

    def __len__(self) -> int:
        return len(self._file)

    def add(
        self,
        board: str,
        score: Number,
        *,
        player: str | int | None = None,
        name: str | None = None,
        subscores: Sequence[Number | None] | None = None,
        groups: Sequence[str] | None = None,
        meta: dict[str, Any] | None = None,
        at: datetime | str | None = None,
    ) -> asyncio.Future[Outcome]:
        """Save a score, which is on disk when this returns. The future gives its outcome, however late."""
        board_path(board)
        owner = player_of(self._transport.credentials.token) if player is None else str(player)
        if owner is None and self._transport.credentials.token:
            raise LiveError("invalid", "player is missing, and the token is not a player's")
        fields = {"name": name, "subscores": subscores, "groups": groups, "meta": meta, "at": at}
        given = {field: value for field, value in fields.items() if value is not None}
        sequence = self._file.append(board, owner, {"score": score, **given})
        self._awaited[sequence] = self._loop.create_future()
        if self._sender.done():
            self._sender = self._loop.create_task(self._keep_sending())
        return self._awaited[sequence]

    async def flush(self) -> None:
        """Send what waits now. Raises whatever stands in the way, and the scores stay."""
        await self.send_own()
        if not self._file.is_empty():
            raise LiveError("unauthorized", "the queue waits for its player's token")

    async def send_own(self) -> None:
        """Send the scores that the present token can send."""
        async with self._sending:
            while not self._file.is_empty():
                if player := player_of(await self._transport.credentials.current()):
                    self._file.claim(player)
                # A player's token cannot send another player's scores. Those wait for their owner's.
                if not (waiting := self._file.first(player)):
                    return
                settled = await self._send(waiting)
                self._file.remove(waiting.sequence)
                self._report(waiting.sequence, settled)

    def holds(self, player: str) -> bool:
        return self._file.first(player) is not None

    async def discard(self, guest: str) -> None:
        """Reject the scores of a guest who is being erased, and leave no trace of them in the file."""
        error = LiveError("guest_changed", "the guest who made this score has left the device")
        async with self._sending:
            self._file.claim(guest)
            for sequence, board, submission in self._file.purge(guest):
                outcome = Outcome("rejected", guest, code=error.code)
                self._report(sequence, Settled(board, submission, outcome, error))

    async def close(self) -> None:
        """Stop sending. What still waits is sent when the file is next opened."""
        self._sender.cancel()
        await asyncio.gather(self._sender, return_exceptions=True)
        for future in self._awaited.values():
            future.cancel()
        self._file.close()

    async def _keep_sending(self) -> None:
        failures = 0
        while True:
            try:
                return await self.flush()
            except LiveError as error:
                await asyncio.sleep(pause(failures, error.retry_after))
                failures += 1

    async def _send(self, waiting: Waiting) -> Settled:
        _, board, submission = waiting
        try:
            path = board_path(board, "/scores")
            outcome = await self._transport.once(Outcome, "POST", path, {}, encode(submission))
        except LiveError as error:
            if not _is_definite(error):
                raise
            return Settled(
                board, submission, Outcome("rejected", submission["player"], code=error.code), error
            )
        return Settled(board, submission, outcome)

    def _report(self, sequence: int, settled: Settled) -> None:
        if (future := self._awaited.pop(sequence, None)) and not future.done():
            future.set_result(settled.outcome)
        try:
            if self.on_settled:
                self.on_settled(settled)
        except Exception:
            log.exception("on_settled failed")


class Queues:
    """A client's queues. A change of guest may have loaded one before the game opens it."""

    def __init__(self, transport: Transport) -> None:
        self.loaded: dict[Path, Queue] = {}
        self._transport = transport
        self._opened: set[Queue] = set()

    def load(self, file: Path) -> Queue:
        file = file.resolve()
        if file not in self.loaded:
            self.loaded[file] = Queue(self._transport, file)
        return self.loaded[file]

    def open(self, file: Path, on_settled: Callable[[Settled], object] | None) -> Queue:
        if (queue := self.load(file)) in self._opened:
            raise LiveError("conflict", f"{file} cannot be opened as a queue: it is open already")
        self._opened.add(queue)
        queue.on_settled = on_settled
        return queue

    async def close(self) -> None:
        while self.loaded:
            await self.loaded.popitem()[1].close()


def _is_definite(error: LiveError) -> bool:
    """Whether the server has refused the score itself, so that sending it again would not help."""
    return error.status in (403, 409, 413, 422) or (error.status == 404 and error.code == "unknown_board")
