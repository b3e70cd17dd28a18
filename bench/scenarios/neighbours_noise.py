"""What one client does to our own server, on loopback, while the probe is timed.

Each function is given the boards, and goes on until it is cancelled or has done its bounded part.
"""

import asyncio
import itertools
import secrets
import socket
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from bench.boards import player_id
from bench.load import HOST, Http

encode = msgspec.json.encode
MIB = 2**20
_UPGRADE = (
    b"GET /v1/ws HTTP/1.1\r\nHost: live\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)
_TEXT, _PING, _FINAL = 0x1, 0x9, 0x80


@dataclass
class Street:
    """The boards are `big`, `archived` (its season S1), `sharded`, `wide` and `bulk`."""

    admin: Http
    viewer: Http
    players: int
    scale: float
    """1 for the full numbers of connections, and less for a trial."""
    statuses: Counter[int] = field(default_factory=Counter)
    _open: list[asyncio.StreamWriter] = field(default_factory=list)

    @property
    def anyone(self) -> Http:
        return Http(self.admin.port)

    def many(self, count: int) -> range:
        return range(max(2, int(count * self.scale)))

    async def connect(self, data: bytes = b"") -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        reader, writer = await asyncio.open_connection(HOST, self.admin.port)
        self._open.append(writer)
        writer.write(data)
        return reader, writer

    async def socket(self) -> asyncio.StreamWriter:
        reader, writer = await self.connect(_UPGRADE)
        await reader.readuntil(b"\r\n\r\n")
        return writer

    def hang_up(self) -> None:
        while self._open:
            self._open.pop().transport.abort()

    async def ask(self, requests: Iterable[bytes], pause: float = 0) -> None:
        """On one connection, whatever the answers. It copies no request, so large ones cost us little."""
        loop = asyncio.get_running_loop()
        with socket.socket() as connection, suppress(ConnectionError):
            connection.setblocking(False)
            await loop.sock_connect(connection, (HOST, self.admin.port))
            for request in requests:
                await loop.sock_sendall(connection, request)
                answer = await loop.sock_recv(connection, MIB)
                head, _, body = answer.partition(b"\r\n\r\n")
                if not head:
                    return
                missing = int(head.partition(b"content-length: ")[2].split()[0]) - len(body)
                while missing > 0 and (data := await loop.sock_recv(connection, MIB)):
                    missing -= len(data)
                self.statuses[int(head.split()[1])] += 1
                await asyncio.sleep(pause)

    async def at_rate(self, per_second: float, requests: Iterable[bytes]) -> None:
        async with asyncio.TaskGroup() as jobs:
            for request in requests:
                jobs.create_task(self.ask([request]))
                await asyncio.sleep(1 / per_second)

    async def pour(self, start: Callable[[], Awaitable[asyncio.StreamWriter]], piece: bytes) -> None:
        """Sends `piece` over and over and reads nothing. When it is thrown out, it comes back."""
        while True:
            with suppress(ConnectionError):
                writer = await start()
                while not writer.is_closing():
                    writer.write(piece)
                    await writer.drain()
                    await asyncio.sleep(0.001)

    def opening(self, data: bytes) -> Callable[[], Awaitable[asyncio.StreamWriter]]:
        async def start() -> asyncio.StreamWriter:
            return (await self.connect(data))[1]

        return start


def _frame(first: int, payload: bytes = b"") -> bytes:
    """Of under 126 bytes, with a mask of zeros."""
    return bytes([first, 0x80 | len(payload), 0, 0, 0, 0]) + payload


def _scores(street: Street, board: str, items: object) -> bytes:
    return street.admin.request("POST", f"/v1/boards/{board}/scores", encode(items))


async def endless_headers(street: Street) -> None:
    await street.pour(street.opening(b"GET / HTTP/1.1\r\n"), b"a: b\r\n" * 10_000)


async def endless_url(street: Street) -> None:
    await street.pour(street.opening(b"GET /"), b"a" * 60_000)


async def pipelining(street: Street) -> None:
    await street.pour(street.opening(b""), street.anyone.request("GET", "/v1/boards/big/top") * 1000)


async def continuations(street: Street) -> None:
    async def start() -> asyncio.StreamWriter:
        writer = await street.socket()
        writer.write(_frame(_TEXT))
        return writer

    await street.pour(start, _frame(0) * 10_000)


async def pings(street: Street) -> None:
    await street.pour(street.socket, _frame(_FINAL | _PING) * 10_000)


async def ping_messages(street: Street) -> None:
    await street.pour(street.socket, _frame(_FINAL | _TEXT, b'{"op":"ping"}') * 3000)


async def slow_bodies(street: Street) -> None:
    for _ in street.many(5000):
        await street.connect(b"POST /v1/guests HTTP/1.1\r\nHost: live\r\nContent-Length: 100\r\n\r\n{")


async def wide_views(street: Street) -> None:
    """The leader changes 20 times a second, so every view has to be read again."""

    async def watch(first: int) -> None:
        reader, writer = await street.connect(_UPGRADE)
        await reader.readuntil(b"\r\n\r\n")
        for start in range(first, first + 100):
            view = {"op": "subscribe", "board": "big", "view": "top", "limit": 1000, "start": start}
            writer.write(_frame(_FINAL | _TEXT, encode(view)))
        with suppress(ConnectionError):
            while await reader.read(MIB):
                pass

    leads = (_scores(street, "big", {"player": n, "score": 10**10 + n}) for n in itertools.count())
    await asyncio.gather(*(watch(100 * n + 1) for n in street.many(100)), street.ask(leads, pause=0.05))


async def wrong_shape(street: Street) -> None:
    request = street.admin.request("POST", "/v1/boards/bulk/scores", b"[" + b"{}," * (5 * MIB) + b"{}]")
    await street.ask(itertools.repeat(request))


async def heavy_arrays(street: Street) -> None:
    item = {"score": 1, "name": "n" * 400, "meta": {"text": "m" * 1000}}
    request = _scores(street, "bulk", [{"player": n, **item} for n in range(10_000)])
    await asyncio.gather(*(street.ask([request]) for _ in street.many(60)))


async def wide_items(street: Street) -> None:
    groups = [f"g{n}" for n in range(8)]
    items = [{"player": n, "score": 1, "groups": groups} for n in range(10_000)]
    await street.ask(itertools.repeat(_scores(street, "wide", items)))


async def many_writers(street: Street) -> None:
    request = _scores(street, "bulk", [{"player": player_id(n), "score": 1} for n in range(10_000)])
    await asyncio.gather(*(street.ask(itertools.repeat(request)) for _ in street.many(150)))


async def archived_reads(street: Street) -> None:
    paths = (f"/v1/boards/archived/rank?period=S1&player={player_id(n)}" for n in range(street.players))
    await street.at_rate(10, (street.anyone.request("GET", path) for path in paths))


async def group_search(street: Street) -> None:
    await street.ask(itertools.repeat(street.anyone.request("GET", "/v1/boards/big/search?group=few&q=0")))


async def sharded_friends(street: Street) -> None:
    def request(first: int) -> bytes:
        friends = encode({"players": [player_id(first + n) for n in range(1000)]})
        return street.anyone.request("POST", "/v1/boards/sharded/friends", friends)

    await street.at_rate(5, map(request, itertools.count()))


async def abandoned_exports(street: Street) -> None:
    while True:
        for _ in range(6):
            await street.connect(street.viewer.request("GET", "/v1/boards/big/export"))
        await asyncio.sleep(0.5)
        street.hang_up()


async def endless_guests(street: Street) -> None:
    bodies = (encode({"secret": secrets.token_hex(16)}) for _ in itertools.count())
    await street.ask(street.anyone.request("POST", "/v1/guests", body) for body in bodies)


async def changing_ports(street: Street) -> None:
    head = "GET /v1/boards/big/top?limit=1000 HTTP/1.1\r\nHost: live\r\nX-Forwarded-For: 192.0.2.1:{}\r\n\r\n"
    requests = (head.format(port).encode() for port in itertools.cycle(range(1024, 65536)))
    await asyncio.gather(*(street.ask(requests) for _ in range(4)))


Noise = Callable[[Street], Coroutine[None, None, None]]

NOISES: dict[str, Noise] = {
    "header lines that never end": endless_headers,
    "an endless URL": endless_url,
    "pipelined requests whose answers are not read": pipelining,
    "empty continuation frames": continuations,
    "ping frames in a loop": pings,
    "ping messages in a loop": ping_messages,
    "one byte of a body on 5,000 connections": slow_bodies,
    "100 sockets with 100 views of 1,000 rows": wide_views,
    "15 MiB arrays of the wrong shape": wrong_shape,
    "sixty 14 MiB arrays at once": heavy_arrays,
    "arrays with 8 groups and 5 windows": wide_items,
    "150 writers of full arrays": many_writers,
    "ten reads a second of an archived period": archived_reads,
    "searches in a group of 20": group_search,
    "five reads a second of 1,000 friends on 100 shards": sharded_friends,
    "exports that are abandoned": abandoned_exports,
    "guests without end": endless_guests,
    "a new port in each X-Forwarded-For": changing_ports,
}
