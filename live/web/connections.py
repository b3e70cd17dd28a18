"""Stands between each connection and uvicorn's protocol for it, so that no client can outweigh the rest.

To the event loop a Connection is the protocol, and to uvicorn it is the transport. It reads a little at
a time, so what a client sends too early stays in the kernel, and it stops reading while the client is
not reading, or has had its share of the processor.
"""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import Any, Protocol, cast

from live import metrics
from live.auth import budgets

SHORT_READ, LONG_READ = 4 * budgets.KIB, 64 * budgets.KIB
_BUFFER = memoryview(bytearray(LONG_READ))
"""One serves all, since each read is copied out of it at once."""
_SHORT_BUFFER = _BUFFER[:SHORT_READ]
_TIMED_READ = budgets.KIB
"""Shorter reads parse too quickly to be worth timing."""
_TURN = 0.001
"""Seconds of parsing after which a connection rests."""
_REST = 3
"""Seconds of rest for each second of parsing."""
_LONGEST_ROW = 24
_TURNS_BETWEEN_ROWS = 3
"""In these, the requests of the last row leave for Redis."""


class Parser(Protocol):
    """An asyncio protocol, with what a Connection asks of it."""

    read_size: int
    """How many bytes it can take next without being swamped."""

    def connection_made(self, transport: Any) -> None: ...
    def connection_lost(self, exc: Exception | None) -> None: ...
    def pause_writing(self) -> None: ...
    def resume_writing(self) -> None: ...

    def take(self, data: bytes) -> int:
        """Parses `data`, and returns how many bytes it holds of an unfinished request or message."""

    def is_behind(self) -> bool:
        """Whether requests that it has read are waiting for earlier ones."""

    def is_expendable(self) -> bool:
        """Whether it waits for the client, who would lose no answer if it closed."""

    def may_close(self) -> bool:
        """If not, it closes the connection itself once it has answered."""


class _Bytes:
    """What connections hold of one kind. Past the limit, those that have held theirs longest are dropped."""

    def __init__(self, most: int, reason: str) -> None:
        self._free = most
        self._reason = reason
        self.sizes: OrderedDict[Connection, int] = OrderedDict()

    def set(self, connection: "Connection", size: int) -> None:
        self._free -= size - self.sizes.get(connection, 0)
        self.sizes[connection] = size
        while self._free < 0:
            oldest = next(iter(self.sizes))
            self.clear(oldest)
            oldest.drop(self._reason)

    def clear(self, connection: "Connection") -> None:
        self._free += self.sizes.pop(connection, 0)


class Stage:
    """Does one kind of work for many connections in a row, once the loop has told of all that are ready.

    A system call empties the processor's caches, so Python runs twice as fast where none comes in between.
    A long row is cut, so that Redis and the recorder work on its first part while the next is being parsed.
    """

    def __init__(self) -> None:
        self._jobs: deque[Callable[[], None]] = deque()

    def add(self, job: Callable[[], None]) -> None:
        if not self._jobs:
            asyncio.get_running_loop().call_soon(self._run)
        self._jobs.append(job)

    def _run(self, turns_to_wait: int = 0) -> None:
        row = [
            self._jobs.popleft() for _ in range(0 if turns_to_wait else min(len(self._jobs), _LONGEST_ROW))
        ]
        if self._jobs:
            asyncio.get_running_loop().call_soon(
                self._run, turns_to_wait - 1 if turns_to_wait else _TURNS_BETWEEN_ROWS
            )
        for job in row:
            job()


class Crowd:
    """All the connections of a worker."""

    def __init__(self, most: int) -> None:
        self.unfinished = _Bytes(budgets.MAX_UNFINISHED_IN_ALL, "unfinished")
        self.unread = _Bytes(budgets.MAX_UNREAD_IN_ALL, "slow")
        self.http: OrderedDict[Connection, None] = OrderedDict()
        """The HTTP connections, in the order in which they are considered for making way."""
        self.reads, self.writes = Stage(), Stage()
        self._room = most
        self._rested_at = 0.0

    def add(self, connection: "Connection") -> None:
        """When there is no room, an idle connection makes way, so that hoarding them keeps nobody out."""
        self._room -= 1
        if self._room < 0:
            leaver = self._find_expendable() or connection
            leaver.drop("full")
            if leaver is connection:
                return
            del self.http[leaver]
        self.http[connection] = None

    def _find_expendable(self) -> "Connection | None":
        """If possible, one that has had no answer since it was last considered."""
        found = None
        for _ in range(min(len(self.http), 100)):
            oldest = next(iter(self.http))
            self.http.move_to_end(oldest)
            answered, oldest.answered = oldest.answered, False
            if oldest.parser.is_expendable():
                if not answered:
                    return oldest
                found = found or oldest
        return found

    def remove(self, connection: "Connection") -> None:
        self._room += 1
        self.http.pop(connection, None)
        self.unfinished.clear(connection)
        self.unread.clear(connection)

    @property
    def is_resting(self) -> bool:
        return self._rested_at > time.monotonic()

    def book_rest(self, seconds: float) -> float:
        """Rests are taken one after another, so many busy connections get no more than one would."""
        now = time.monotonic()
        self._rested_at = max(self._rested_at, now) + seconds
        return self._rested_at - now


class Connection(asyncio.BufferedProtocol):
    __slots__ = (
        "_ending",
        "_parsed_for",
        "_paused",
        "_reading",
        "_resting",
        "_stall",
        "_unparsed",
        "answered",
        "crowd",
        "parser",
        "wire",
    )

    def __init__(self, crowd: Crowd, make_parser: Callable[..., Parser], **arguments: Any) -> None:
        self.parser = make_parser(**arguments)
        self.crowd = crowd
        self.answered = False
        self._reading = True
        self._paused = self._resting = self._ending = False
        self._unparsed: tuple[bytes, ...] = ()
        """Reads that wait for their turn."""
        self._parsed_for = 0.0
        self._stall: asyncio.TimerHandle | None = None

    # What the event loop calls.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.wire = cast(asyncio.Transport, transport)
        self.parser.connection_made(self)
        self.crowd.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self.crowd.remove(self)
        self.parser.connection_lost(exc)
        self._stop_watching()
        del self.parser  # It refers back to us, and only a full collection would free the two.

    def get_buffer(self, sizehint: int) -> memoryview:
        size = self.parser.read_size
        return _SHORT_BUFFER if size == SHORT_READ else _BUFFER[:size]

    def buffer_updated(self, nbytes: int) -> None:
        data = _BUFFER[:nbytes].tobytes()
        if self._unparsed:
            self._unparsed += (data,)
            self.adjust()
        elif nbytes <= _TIMED_READ:
            self._unparsed = (data,)
            self.crowd.reads.add(self._parse_in_turn)
        else:
            self._parse_long(data)

    def _parse_long(self, data: bytes) -> None:
        began = time.thread_time()
        self.parse(data)
        self._parsed_for += time.thread_time() - began
        if self._parsed_for > _TURN or (self.parser.read_size == LONG_READ and self.crowd.is_resting):
            self._rest()

    def _parse_in_turn(self) -> None:
        reads, self._unparsed = self._unparsed, ()
        if reads and not self.wire.is_closing():
            self.parse(reads[0])
        for data in reads[1:]:
            if not self.wire.is_closing():
                self._parse_long(data)
                self.adjust()

    def eof_received(self) -> None:
        self._parse_in_turn()

    def pause_writing(self) -> None:
        self.parser.pause_writing()
        self._watch_reader()
        self.adjust()
        self.count_unread()

    def resume_writing(self) -> None:
        self.crowd.unread.clear(self)
        if not self.wire.is_closing():
            self._stop_watching()
        self.adjust()
        self.parser.resume_writing()

    # What uvicorn calls.

    def write(self, data: bytes) -> None:
        if not (self._ending or self.wire.is_closing()):
            self.wire.write(data)

    def is_closing(self) -> bool:
        return self._ending or self.wire.is_closing()

    def get_extra_info(self, name: str, default: Any = None) -> Any:
        return self.wire.get_extra_info(name, default)

    def set_protocol(self, parser: Parser) -> None:
        """The connection has become a WebSocket."""
        self.parser, self._paused = parser, False
        self.crowd.http.pop(self, None)
        self.adjust()

    def pause_reading(self) -> None:
        self._paused = True
        self.adjust()

    def resume_reading(self) -> None:
        self._paused = False
        self.adjust()

    def close(self) -> None:
        """Closing waits for a flush, which a client that does not read would put off for ever."""
        if not self.is_closing() and self.parser.may_close():
            self.wire.close()
            if self.wire.get_write_buffer_size():
                self._watch_reader()

    def abort(self) -> None:
        self.wire.abort()

    # What our own protocols call.

    @property
    def reading(self) -> bool:
        return self._reading

    def parse(self, data: bytes) -> None:
        if self._ending:
            return
        if size := self.parser.take(data):
            self.crowd.unfinished.set(self, max(size, budgets.MAX_HEAD))
        elif self.crowd.unfinished.sizes:
            self.crowd.unfinished.clear(self)

    def adjust(self) -> None:
        """Reads only while nothing speaks against it."""
        if self.wire.is_closing():
            return
        is_behind = len(self._unparsed) > 1 or self.parser.is_behind()
        wanted = self._ending or not (self._paused or self._stall or is_behind)
        if (wanted and not self._resting) != self._reading:
            self._reading = not self._reading
            self.wire.resume_reading() if self._reading else self.wire.pause_reading()

    def count_unread(self) -> None:
        self.crowd.unread.set(self, self.wire.get_write_buffer_size())

    def drop(self, reason: str) -> None:
        metrics.DROPS.labels(reason).inc()
        self.wire.abort()

    def end(self, last_words: bytes) -> None:
        """Sends `last_words`, and goes on reading for a moment.

        Closing on unread data would reset the connection, and the client would never see them.
        """
        if not self.is_closing():
            self.wire.write(last_words)
            self._ending = True
            self.crowd.unfinished.clear(self)
            self.adjust()
            asyncio.get_running_loop().call_later(1, self.wire.abort)

    def _rest(self) -> None:
        rest = self.crowd.book_rest(_REST * self._parsed_for)
        self._parsed_for, self._resting = 0.0, True
        self.adjust()
        asyncio.get_running_loop().call_later(rest, self._wake)

    def _wake(self) -> None:
        self._resting = False
        self.adjust()

    def _watch_reader(self) -> None:
        if not self._stall:
            self._check_reader(None)

    def _check_reader(self, before: int | None) -> None:
        size = self.wire.get_write_buffer_size()
        if before is None or size < before:
            self._stall = asyncio.get_running_loop().call_later(
                budgets.READ_PATIENCE, self._check_reader, size
            )
        else:
            self.drop("slow")

    def _stop_watching(self) -> None:
        if self._stall:
            self._stall.cancel()
            self._stall = None
