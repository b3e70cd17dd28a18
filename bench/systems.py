"""The servers under test, and what their processes cost. The accounting is Linux's."""

import itertools
import os
import signal
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx
import redis

from bench.boards import Board, Shape
from bench.load import HOST, PATIENCE, Http, expect
from tests.support.process import Process, running
from tests.support.server import Server
from tests.support.services import Redis
from tests.support.waiting import until

_board_numbers = itertools.count(1)


def say(message: str) -> None:
    print(time.strftime("%H:%M:%S"), message, file=sys.stderr, flush=True)


def cpu_seconds(pids: list[int]) -> dict[int, float]:
    """User and system time of each process, over all its threads."""
    used = {}
    for pid in pids:
        with suppress(OSError):  # PostgreSQL ends processes as it likes.
            used[pid] = time.clock_gettime(~pid << 3 | 2)  # The id that clock_getcpuclockid(3) returns.
    return used


def memory_kib(pid: int, kind: str = "VmRSS") -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{kind}:")[2].split()[0])


def family(pid: int) -> list[int]:
    return [pid, *(child for child, (parent, _) in running().items() if parent == pid)]


class Peer(Process):
    """A server other than live."""

    key = ""
    ready_path = "/readyz"

    def __init__(self, folder: Path, port: int, command: list[object], **env: str) -> None:
        self.port = port
        super().__init__(folder / "server.log", command, env=os.environ | env)

    def ready(self) -> bool:
        with suppress(httpx.TransportError):
            url = f"http://{HOST}:{self.port}{self.ready_path}"
            return httpx.get(url, verify=False, trust_env=False).is_success
        return False


@dataclass
class PrivateRedis:
    """The Redis that `live serve` runs for itself when it is given no other."""

    server: Server

    @property
    def pid(self) -> int:
        return self.server.children()["redis"][0]

    def call(self, *command: object) -> Any:
        folder = os.open(self.server.data_dir, os.O_PATH)  # Its own path may be too long for a socket.
        path = f"/proc/self/fd/{folder}/redis.sock"
        try:
            with redis.Redis(unix_socket_path=path, socket_timeout=PATIENCE) as client:
                return client.execute_command(*command)
        finally:
            os.close(folder)


@dataclass
class Usage:
    seconds: float = 0
    cpu: dict[str, float] = field(default_factory=dict)
    """Seconds, by part of the system."""
    generator: float = 0
    refusals: int = 0
    scripts: float = 0
    """Seconds that Redis spent in scripts, with the commands that they call."""

    def __str__(self) -> str:
        parts = self.cpu | {"load generator": self.generator}
        shares = ", ".join(f"{part} {cpu / self.seconds:.0%}" for part, cpu in parts.items())
        return f"CPU: {shares}" + (f". {self.refusals:,} answers were 503" if self.refusals else "")


@dataclass
class System:
    name: str
    server: Server | Peer
    redis: list[Redis | PrivateRedis] = field(default_factory=list)
    stores: dict[str, Callable[[], list[int]]] = field(default_factory=dict)
    """How to find the processes of Redis and PostgreSQL."""
    profiles: Path | None = None
    new_board: Callable[[Http, str, Shape], Board] = Board
    boards: dict[Shape, Board] = field(default_factory=dict)

    @cached_property
    def http(self) -> Http:
        return Http(self.server.port, self.server.key)

    @property
    def is_live(self) -> bool:
        """This checkout's, or the baseline."""
        return isinstance(self.server, Server)

    def recorded(self, query: str, *parameters: object) -> tuple[int, ...]:
        """The first row of a query of live's SQLite record, or an empty one."""
        file = self.server.data_dir / "record.db"
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as record:
            return record.execute(query, parameters).fetchone() or ()

    def parts(self) -> dict[str, list[int]]:
        """Pids by part. The worker is the one process that holds the clients' connections."""
        own = {"worker": [self.server.pid]}
        if isinstance(self.server, Server):
            children = self.server.children()
            own = {"worker": children["worker"], "recorder": children["recorder"]}
        return own | {name: pids() for name, pids in self.stores.items()}

    def script_seconds(self) -> float:
        stats = (node.call("INFO", "commandstats") for node in self.redis)
        return sum(each.get("cmdstat_evalsha", {}).get("usec", 0) for each in stats) / 1e6

    def worker_kib(self) -> int:
        return memory_kib(self.parts()["worker"][0])

    async def restart(self) -> None:
        """A worker that has run before reuses memory that it has freed, which would hide a socket's cost."""
        await self.stop()
        await self.start()

    async def stop(self) -> None:
        self.server.process.send_signal(self.server.stop_signal)
        await until(lambda: not self.server.alive, self.http.patience)

    async def start(self) -> None:
        """Returns once the first and the last board of each shape have taken a write."""
        self.server.start(wait=False)
        await until(lambda: not self.server.alive or self.server.ready(), self.http.patience)
        for board in self.boards.values():
            writes = [board.single([(index, 0)]) for index in {0, board.shape.boards - 1}]
            await self.http.closed_loop(writes, 1)

    async def empty_board(self, shape: Shape) -> Board:
        """Its model has the scores already, and the caller loads them."""
        self.boards[shape] = self.new_board(self.http, f"board{next(_board_numbers)}", shape)
        await self.boards[shape].create()
        return self.boards[shape]

    async def board(self, shape: Shape) -> Board:
        """Loads a board of this shape, unless an earlier scenario has."""
        if shape not in self.boards:
            run = await (await self.empty_board(shape)).fill()
            say(f"{self.name}: loaded {shape.players:,} players in {run.seconds:.1f} s")
            if shape.tokens:
                await self.boards[shape].warm_up()
        return self.boards[shape]

    @contextmanager
    def metered(self) -> Iterator[Usage]:
        """Fills in the usage when the block ends."""
        parts, usage, refusals = self.parts(), Usage(), self.http.refusals
        scripts = self.script_seconds()
        with self._profiled(parts):
            before = {pid: cpu for pids in parts.values() for pid, cpu in cpu_seconds(pids).items()}
            started, own = time.perf_counter(), time.process_time()
            yield usage
            usage.seconds, usage.generator = time.perf_counter() - started, time.process_time() - own
            usage.refusals, now = self.http.refusals - refusals, self.parts()
            for part, pids in now.items():
                usage.cpu[part] = sum(cpu - before.get(pid, 0) for pid, cpu in cpu_seconds(pids).items())
        usage.scripts = self.script_seconds() - scripts
        for part in parts.keys() - self.stores.keys():
            expect(f"the {part}'s pid, unless it has crashed", now[part], parts[part])

    @contextmanager
    def _profiled(self, parts: dict[str, list[int]]) -> Iterator[None]:
        spies = []
        if self.profiles:
            self.profiles.mkdir(parents=True, exist_ok=True)
            for part in ("worker", "recorder"):
                file = self.profiles / f"{time.strftime('%H%M%S')}-{part}.txt"
                spy = [Path(sys.executable).with_name("py-spy"), "record", "--nonblocking", "--format=raw"]
                spies.append(
                    subprocess.Popen([*spy, f"-p{parts[part][0]}", "-o", file], stdout=subprocess.DEVNULL)
                )
                say(f"profiling into {file}")
        try:
            yield
        finally:
            for process in spies:
                process.send_signal(signal.SIGINT)
                process.wait()
