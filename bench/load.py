"""HTTP load from prebuilt requests, cheap enough to share a machine with the server it measures."""

import asyncio
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, cast

import httptools
import msgspec

HOST = "127.0.0.1"
PATIENCE = 60
"""Seconds that a server may take over anything before the scenario fails."""
RETRY_AFTER = 0.1
SAMPLE_EVERY = 97
MOST_SAMPLES = 200


class Wrong(Exception):
    """A server refused a request, or its answer differs from the model's."""


def expect(what: str, got: object, wanted: object) -> None:
    if got != wanted:
        raise Wrong(f"{what}: expected {wanted!r:.500}, got {got!r:.500}")


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def steady(rate: float, seconds: float) -> list[float]:
    """A schedule: when each request is due, in seconds from the start."""
    return [number / rate for number in range(math.ceil(rate * seconds))]


class Connection(asyncio.Protocol):
    """One request at a time on a kept-alive connection."""

    refusal = b""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []
        self.on_body = self._chunks.append
        self._parser = httptools.HttpResponseParser(cast(Any, self))
        self._answer: asyncio.Future[bytes | None] = asyncio.Future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def ask(self, request: bytes) -> asyncio.Future[bytes | None]:
        """The answer's body, or None if the server was unavailable or has closed the connection."""
        self._answer = asyncio.Future()
        self._request = request
        if self.transport.is_closing():
            self._answer.set_result(None)
        else:
            self.transport.write(request)
        return self._answer

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_message_complete(self) -> None:
        status, body = self._parser.get_status_code(), b"".join(self._chunks)
        self._chunks.clear()
        if self._answer.cancelled():
            return
        if status < 300:
            self._answer.set_result(body)
        elif status == 503:
            self.refusal = body
            self._answer.set_result(None)
        else:
            self._answer.set_exception(Wrong(f"{status} {body[:500]!r} for {self._request[:80]!r}"))

    def connection_lost(self, exc: Exception | None) -> None:
        if not self._answer.done():
            self._answer.set_result(None)


@dataclass
class Run:
    """Every request that was sent has been answered, so the first `count` are the ones that took effect."""

    count: int = 0
    seconds: float = 0
    samples: dict[int, bytes] = field(default_factory=dict)
    """Some of the answers, by the number of their request."""
    begun: dict[int, float] = field(default_factory=dict)
    """When each request's clock started, by its number. Only on a schedule."""
    answered: dict[int, float] = field(default_factory=dict)
    """When each answer came, by its number. Only on a schedule."""
    latencies: list[float] = field(default_factory=list)
    """In milliseconds. Only on a schedule."""

    @property
    def rate(self) -> float:
        return self.count / self.seconds

    def latency(self, share: float) -> float:
        return percentile(self.latencies, share)


@dataclass
class Http:
    port: int
    key: str = ""
    refusals: int = 0
    """How many requests were answered with 503, and sent again."""
    last_refusal: bytes = b""
    patience: float = PATIENCE

    @property
    def headers(self) -> str:
        credential = f"Authorization: Bearer {self.key}\r\n" if self.key else ""
        return f"Host: {HOST}:{self.port}\r\n{credential}"

    def request(self, method: str, path: str, body: bytes = b"", encoding: str = "json") -> bytes:
        head = f"{method} {path} HTTP/1.1\r\n{self.headers}Accept: application/{encoding}\r\n"
        if body:
            head += f"Content-Type: application/{encoding}\r\nContent-Length: {len(body)}\r\n"
        return f"{head}\r\n".encode() + body

    async def call(self, method: str, path: str, body: object = None) -> Any:
        return await self.answer(
            self.request(method, path, b"" if body is None else msgspec.json.encode(body))
        )

    async def answer(self, request: bytes) -> Any:
        return msgspec.json.decode((await self.closed_loop([request], 1)).samples[0])

    async def closed_loop(self, requests: Iterable[bytes], connections: int, seconds: float = 0) -> Run:
        """Each connection asks again once it is answered, until the requests or the `seconds` run out."""
        return await self._drive(requests, connections, seconds or math.inf, schedule=())

    async def open_loop(self, requests: Iterable[bytes], schedule: Sequence[float]) -> Run:
        """Sends each request when it is due, and counts any wait for a free connection as latency."""
        two_seconds_worth = sum(due < 2 for due in schedule)
        requests = itertools.islice(requests, len(schedule))
        return await self._drive(requests, min(two_seconds_worth, 256), math.inf, schedule)

    async def _connect(self) -> Connection:
        return (await asyncio.get_running_loop().create_connection(Connection, HOST, self.port))[1]

    async def _retry(self, connection: Connection) -> Connection:
        """Every request here is idempotent. Servers also close connections that have been idle."""
        if connection.refusal:
            self.refusals, self.last_refusal, connection.refusal = self.refusals + 1, connection.refusal, b""
            await asyncio.sleep(RETRY_AFTER)
        return await self._connect() if connection.transport.is_closing() else connection

    async def _drive(
        self, requests: Iterable[bytes], connections: int, seconds: float, schedule: Sequence[float]
    ) -> Run:
        async def work(connection: Connection) -> None:
            try:
                for number, request in numbered:
                    if schedule:
                        run.begun[number] = await _turn(started + schedule[number])
                    while (body := await connection.ask(request)) is None:
                        connection = await self._retry(connection)
                    run.count += 1
                    run.seconds = perf_counter() - started
                    if schedule:
                        run.answered[number] = perf_counter()
                        run.latencies.append((run.answered[number] - run.begun[number]) * 1000)
                    if number % SAMPLE_EVERY == 0 and number < SAMPLE_EVERY * MOST_SAMPLES:
                        run.samples[number] = body
                    if run.seconds > seconds:
                        return
            finally:
                connection.transport.close()

        numbered = enumerate(requests)
        opened = await asyncio.gather(*(self._connect() for _ in range(connections)))
        run, started = Run(), perf_counter()
        async with asyncio.TaskGroup() as group:
            working = [group.create_task(work(connection)) for connection in opened]
            answered = 0
            while (await asyncio.wait(working, timeout=self.patience))[1]:
                if run.count == answered:
                    raise Wrong(f"no answer for {self.patience} s. The last 503: {self.last_refusal!r}")
                answered = run.count
        return run


async def _turn(due: float) -> float:
    """Waits until a request is due, and returns when its clock starts.

    If it had to wait for a free connection, that is the server's doing and counts. A late timer is not.
    """
    if (early := due - perf_counter()) <= 0:
        return due
    await asyncio.sleep(early)
    return perf_counter()
