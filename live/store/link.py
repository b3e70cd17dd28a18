"""One connection to one Redis node, shared by many callers.

redis-py's clients take a pooled connection and a round trip for each command, which costs more than
our scripts do, and its PubSub hides the gaps between messages. So commands are pipelined on one of its
`Connection`s, and a link that fails is never reused: whoever depended on it is told.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Any

from hiredis import pack_command
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import ConnectionError, RedisError, ResponseError

from live.batching import Tasks, fail, resolve

_PATIENCE = 3
"""Seconds without a reply after which a node counts as gone."""
_NEWS_PING, _COMMAND_PING = 4, 20
"""Seconds of quiet before a PING, which hosted plans bill.

Only a ping shows that the news has been cut off. A link for commands would learn that from its next command,
and pings just so that no gateway forgets it.
"""


class Link:
    def __init__(
        self,
        connection: AbstractConnection,
        tasks: Tasks,
        on_message: Callable[[bytes, bytes], None] | None = None,
    ) -> None:
        """With `on_message`, the link is for pub/sub."""
        self.alive = True
        self._connection = connection
        self._on_message = on_message
        self._outgoing: list[bytes] = []
        self._sendable = asyncio.Event()
        self._waiting: deque[tuple[str, asyncio.Future[Any]]] = deque()
        self._quiet = self._unanswered = 0
        self._future = asyncio.get_running_loop().create_future
        self.task = tasks.spawn(self._run())

    def send(self, command: str, *args: str | bytes | int) -> asyncio.Future[Any]:
        future = self._future()
        self._waiting.append((command, future))
        self._outgoing.append(pack_command((command, *args)))  # type: ignore[arg-type]
        self._sendable.set()
        return future

    def tell(self, command: str, *args: str) -> None:
        """Send a command whose reply is of no interest."""
        self.send(command, *args).cancel()

    def drop(self, cause: object = "the connection was closed") -> None:
        """Give it up. Whoever waits for a reply gets a ConnectionError."""
        if self.alive:
            self._end(cause)
            self.task.cancel()

    def _end(self, cause: object) -> None:
        self.alive = False
        fail((future for _, future in self._waiting), ConnectionError(str(cause) or "no answer"))

    async def _run(self) -> None:
        cause: BaseException | str = "the connection was closed"
        try:
            async with asyncio.timeout(_PATIENCE):
                await self._connection.connect()  # type: ignore[no-untyped-call]
            async with asyncio.TaskGroup() as jobs:
                for job in self._write, self._read, self._watch:
                    jobs.create_task(job())
        except* (RedisError, OSError) as errors:
            cause = errors.exceptions[0]
        finally:
            self._end(cause)
            await self._connection.disconnect(nowait=True)

    async def _write(self) -> None:
        while await self._sendable.wait():
            self._sendable.clear()
            commands, self._outgoing = self._outgoing, []
            if not self._connection.is_connected:  # redis-py would quietly connect again.
                raise ConnectionError("the connection was closed")
            await self._connection.send_packed_command(commands, check_health=False)

    async def _read(self) -> None:
        while True:
            try:
                reply = await self._connection.read_response()
            except ResponseError as error:
                self._quiet = self._unanswered = 0
                fail([self._waiting.popleft()[1]], error)
                continue
            self._quiet = self._unanswered = 0
            if self._on_message and reply[0] == b"smessage":
                self._on_message(reply[1], reply[2])
            elif self._waiting and not (
                self._on_message and reply[0] == b"sunsubscribe" and self._waiting[0][0] != "SUNSUBSCRIBE"
            ):
                resolve(self._waiting.popleft()[1], reply)
            else:
                raise ConnectionError("a slot moved and took its subscriptions along")

    async def _watch(self) -> None:
        while self._unanswered <= _PATIENCE:
            await asyncio.sleep(1)
            self._quiet += 1
            if not self._waiting and self._quiet >= (_NEWS_PING if self._on_message else _COMMAND_PING):
                self.tell("PING")
            self._unanswered += bool(self._waiting)
        raise ConnectionError(f"no answer for {_PATIENCE} seconds")
