"""Thousands of WebSocket clients for little CPU.

A sample of the sockets is followed: read as soon as data arrives, with every message kept. The others are
swept about once a second, which counts their messages and answers pings, and parses nothing.
"""

import asyncio
import contextlib
import socket
import struct
from collections.abc import AsyncIterator, Iterable, Sequence
from time import perf_counter

from bench.load import HOST, PATIENCE, Http, Run, Wrong

TEXT, CLOSE, PING, PONG = 0x1, 0x8, 0x9, 0xA
SWEEP_STEPS = 200
QUIET = 0.25
"""Seconds without a message after which a fan-out counts as over."""

Greeting = Sequence[bytes | None]
"""What a client does once connected: a message to send, or None to wait for one."""


class Watcher:
    def __init__(self, greeting: Greeting, followed: bool) -> None:
        self.greeting = greeting
        self.followed = followed
        self.messages = self.bytes = 0
        self.last = b""
        self.heard: list[tuple[float, bytes]] = []
        """When each message came, if followed."""
        self._buffer = b""

    async def connect(self, http: Http, path: str) -> None:
        loop = asyncio.get_running_loop()
        self.socket = socket.socket()
        self.socket.setblocking(False)
        # Closing resets the connection, so that thousands of ports do not sit in TIME_WAIT.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        await loop.sock_connect(self.socket, (HOST, http.port))
        upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        nonce = "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
        self.socket.send(f"GET {path} HTTP/1.1\r\n{http.headers}{upgrade}{nonce}\r\n".encode())
        answer = b""
        while b"\r\n\r\n" not in answer and (data := await loop.sock_recv(self.socket, 4096)):
            answer += data
        if not answer.startswith(b"HTTP/1.1 101"):
            raise Wrong(f"expected a WebSocket, got {answer[:200]!r}")
        self._buffer, awaited = answer.partition(b"\r\n\r\n")[2], 0
        self._parse()
        for step in self.greeting:
            if step:
                self._send(TEXT, step)
                continue
            awaited += 1
            while self.messages < awaited:
                self._take(await loop.sock_recv(self.socket, 1 << 16))
        if b'"error"' in self.last:
            raise Wrong(f"{self.greeting} was refused: {self.last!r}")

    def say_goodbye(self) -> None:
        self._send(CLOSE, (1000).to_bytes(2))

    def drain(self) -> None:
        try:
            self._take(self.socket.recv(1 << 16))
        except BlockingIOError:
            return

    def _take(self, data: bytes) -> None:
        if not data:
            raise Wrong("the server closed a socket")
        self._buffer += data
        self._parse()

    def _parse(self) -> None:
        data, at = self._buffer, 0
        while at + 2 <= len(data):
            opcode, size, start = data[at] & 0xF, data[at + 1], at + 2
            if size >= 126:
                start += 2 if size == 126 else 8
                size = int.from_bytes(data[at + 2 : start])
            if start + size > len(data):
                break
            at = start + size
            payload = data[start:at]
            if opcode == PING:
                self._send(PONG, payload)
            elif opcode == CLOSE:
                raise Wrong(f"the server closed a socket with {int.from_bytes(payload[:2])}")
            elif payload == b"2":  # Socket.IO's own ping.
                self._send(TEXT, b"3")
            else:
                self.messages += 1
                self.bytes += size
                self.last = payload
                if self.followed:
                    self.heard.append((perf_counter(), payload))
        self._buffer = data[at:]

    def _send(self, opcode: int, payload: bytes) -> None:
        size = len(payload)
        length = bytes([0x80 | size]) if size < 126 else struct.pack("!BH", 0x80 | 126, size)
        self.socket.send(
            bytes([0x80 | opcode]) + length + bytes(4) + payload
        )  # A mask of zeros changes nothing.


class Crowd:
    def __init__(self, http: Http, path: str) -> None:
        self._http = http
        self._path = path
        self.watchers: dict[Watcher, None] = {}
        """Oldest first."""

    @property
    def messages(self) -> int:
        return sum(watcher.messages for watcher in self.watchers)

    @property
    def bytes(self) -> int:
        return sum(watcher.bytes for watcher in self.watchers)

    async def join(self, watchers: Iterable[Watcher], at_once: int = 100) -> None:
        async def admit() -> None:
            for watcher in waiting:
                await watcher.connect(self._http, self._path)
                self.watchers[watcher] = None
                if watcher.followed:
                    asyncio.get_running_loop().add_reader(watcher.socket, self._follow, watcher)

        waiting = iter(watchers)
        async with asyncio.timeout(PATIENCE), asyncio.TaskGroup() as group:
            for _ in range(at_once):
                group.create_task(admit())

    def leave(self, watcher: Watcher) -> None:
        del self.watchers[watcher]
        if watcher.followed:
            asyncio.get_running_loop().remove_reader(watcher.socket)
        watcher.socket.close()

    async def settle(self) -> None:
        """Returns once nothing more arrives, so that the counts are complete."""
        async with asyncio.timeout(PATIENCE):
            before = None
            while before != self.messages:
                before = self.messages
                await asyncio.sleep(QUIET)
                for watcher in self.watchers:
                    watcher.drain()

    async def sweep(self, every: float) -> None:
        while True:
            watchers = list(self.watchers)
            for step in range(SWEEP_STEPS):
                await asyncio.sleep(every / SWEEP_STEPS)
                for watcher in watchers[step::SWEEP_STEPS]:
                    if watcher in self.watchers:
                        watcher.drain()

    def _follow(self, watcher: Watcher) -> None:
        try:
            watcher.drain()
        except (Wrong, OSError):  # The sweep meets the closed socket too, and fails the scenario.
            asyncio.get_running_loop().remove_reader(watcher.socket)


@contextlib.asynccontextmanager
async def gathered(http: Http, path: str = "/v1/ws", sweep_every: float = 1) -> AsyncIterator[Crowd]:
    """An empty crowd, swept until the block ends."""
    crowd = Crowd(http, path)
    try:
        async with asyncio.TaskGroup() as group:
            sweeping = group.create_task(crowd.sweep(sweep_every))
            yield crowd
            sweeping.cancel()
    finally:
        for watcher in list(crowd.watchers):
            crowd.leave(watcher)


async def ask_over_sockets(http: Http, messages: Iterable[bytes], sockets: int, seconds: float) -> Run:
    """Each socket sends the next message once it is answered, until the messages or the seconds run out."""
    loop, coming, run = asyncio.get_running_loop(), iter(messages), Run()
    askers = {Watcher((), followed=False): loop.create_future() for _ in range(sockets)}

    def ask(asker: Watcher) -> None:
        if run.seconds < seconds and (message := next(coming, None)):
            asker._send(TEXT, message)
        else:
            askers[asker].set_result(None)

    def hear(asker: Watcher) -> None:
        before = asker.messages
        asker.drain()
        if asker.messages == before:
            return
        if b'"accepted":1' not in asker.last:
            return askers[asker].set_exception(Wrong(f"a submission was answered with {asker.last!r}"))
        run.count, run.seconds = run.count + 1, perf_counter() - started
        ask(asker)

    await asyncio.gather(*(asker.connect(http, "/v1/ws") for asker in askers))
    started = perf_counter()
    try:
        for asker in askers:
            loop.add_reader(asker.socket, hear, asker)
            ask(asker)
        await asyncio.wait_for(asyncio.gather(*askers.values()), seconds + PATIENCE)
    finally:
        for asker in askers:
            loop.remove_reader(asker.socket)
            asker.socket.close()
    return run
