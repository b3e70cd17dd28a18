"""The Redis that a server runs for itself when REDIS_URL is unset.

It listens only on a Unix socket in the data dir. It starts from its last snapshot, which is made at a clean
stop and by `live/recorder/saving.py`. The recorder then puts right whatever that lacks.
"""

import asyncio
import logging
import os
import shutil
import socket
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from live.cli.datadir import DataDir
from live.cli.supervisor import Child, running
from live.errors import Misconfigured

logger = logging.getLogger(__name__)

SOCKET = "redis.sock"
LONGEST_SOCKET_PATH = 100
SAVED_WITHIN = 8.5
"""Seconds from the signal to stop until saving is given up, so that the whole stop stays under 10."""
BYTES_A_SECOND = 40 * 2**20
"""A large Redis gets more time, at this rate, since rebuilding it would take far longer."""
_USED_MEMORY = b"""EVAL "return tonumber(redis.call('INFO', 'memory'):match('used_memory:(%d+)'))" 0"""

# Redis does not watch its stdin, so a shell does, and kills their process group when the lifeline ends.
WITH_LIFELINE = 'exec 3<&0; (read -r _ <&3; kill -9 0) & exec "$@"'


@asynccontextmanager
async def started(data_dir: Path) -> AsyncIterator[str]:
    """Runs it for the length of the block, and gives its URL. The caller holds the data dir's lock."""
    log_file, snapshot = data_dir / "redis.log", DataDir(data_dir).snapshot
    snapshot.parent.mkdir(mode=0o700, exist_ok=True)
    options = ["--port", "0", "--unixsocket", f"../{SOCKET}", "--unixsocketperm", "600"]
    options += ["--save", "", "--rdbcompression", "no"]
    command = ["/bin/sh", "-c", WITH_LIFELINE, "sh", _link_program(data_dir), *options]
    with _socket_path(data_dir) as path, log_file.open("w") as log:
        _stop_orphan(path)

        def tidy(status: int) -> None:
            """Redis leaves a file that it was writing, and exits with 1 if it cannot read its snapshot."""
            for file in snapshot.parent.glob("*"):
                if file != snapshot or status == 1:
                    file.unlink()

        tidy(0)
        had_snapshot = snapshot.exists()
        # In a session of its own, Ctrl-C does not stop it before the workers have finished.
        redis = Child(
            "redis",
            command,
            on_exit=tidy,
            cwd=snapshot.parent,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            async with running(redis):
                answers = await _comes_up(redis, path)
                if had_snapshot and not answers:
                    logger.warning("the private Redis cannot load its snapshot, and will be rebuilt")
                    snapshot.unlink(missing_ok=True)
                    answers = await _comes_up(redis, path)
                if not answers:
                    raise Misconfigured(f"the private Redis did not start: see {log_file}, or set REDIS_URL")
                stop_began = asyncio.create_task(_time_of_cancelling(asyncio.current_task()))
                try:
                    yield _url(path)
                except asyncio.CancelledError:
                    redis.may_exit = True
                    if not await _save(path, snapshot, await stop_began + SAVED_WITHIN - time.monotonic()):
                        snapshot.unlink(missing_ok=True)  # An older one may hold players who are erased.
                    raise
                finally:
                    stop_began.cancel()
        finally:
            path.unlink(missing_ok=True)


async def _comes_up(redis: Child, path: Path) -> bool:
    """Waits until Redis has loaded its snapshot, if there is one, or has exited."""
    exits = redis.exits
    while redis.exits == exits:
        if await _ask(path, b"PING") == b"+PONG":
            return True
        await asyncio.sleep(0.005)
    return False


async def _time_of_cancelling(task: asyncio.Task[object] | None) -> float:
    """The workers may take seconds to stop before the cancellation reaches the block that holds Redis."""
    while task and not task.cancelling():
        await asyncio.sleep(0.1)
    return time.monotonic()


async def _save(path: Path, snapshot: Path, seconds: float) -> bool:
    """Unlike SAVE, SHUTDOWN does not have to wait for a save that is under way. It answers only failure."""
    with suppress(OSError):  # Which TimeoutError is too.
        async with asyncio.timeout(seconds) as limit:
            if (size := (await _ask(path, _USED_MEMORY))[1:]).isdigit():
                limit.reschedule((limit.when() or 0) + int(size) / BYTES_A_SECOND)
                asked = time.time() - 1
                if not await _ask(path, b"SHUTDOWN SAVE") and snapshot.stat().st_mtime > asked:
                    return True
    logger.warning("the private Redis was not saved, and will be rebuilt at the next start")
    return False


async def _ask(path: Path, command: bytes) -> bytes:
    """The first line of the reply, or nothing if Redis is not there."""
    with suppress(OSError):
        reader, writer = await asyncio.open_unix_connection(path)
        with closing(writer):
            writer.write(command + b"\r\n")
            return (await reader.readline()).strip()
    return b""


@contextmanager
def of_running_server(data_dir: Path) -> Iterator[str]:
    """The URL of the private Redis that a server is running in this data dir."""
    with _socket_path(data_dir) as path:
        if not _listening(path):
            raise Misconfigured(
                f"no server is running a private Redis in {data_dir}: "
                "start `live serve`, or give the same --data-dir or REDIS_URL as the server has"
            )
        yield _url(path)


def _link_program(data_dir: Path) -> str:
    # Debian's redis-tools starts no service, and its redis-check-rdb is the server under another name.
    names = ("redis-server", "valkey-server", "redis-check-rdb")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        raise Misconfigured(
            "Redis is not installed. Get it with `sudo apt install redis-tools` (Debian, Ubuntu) or "
            "`brew install redis` (macOS), or set REDIS_URL to a Redis or Valkey 7.0 or later"
        )
    if Path(program).name != "redis-check-rdb":
        return os.path.abspath(program)
    link = data_dir / "redis-server"
    link.unlink(missing_ok=True)
    link.symlink_to(os.path.abspath(program))
    return str(link)


@contextmanager
def _socket_path(data_dir: Path) -> Iterator[Path]:
    """A path to the socket that is short enough to connect to: through a link, if need be."""
    if len(bytes(data_dir / SOCKET)) <= LONGEST_SOCKET_PATH:
        yield data_dir / SOCKET
        return
    with tempfile.TemporaryDirectory(prefix="live-", dir="/tmp") as folder:
        link = Path(folder, "data")
        link.symlink_to(data_dir)
        yield link / SOCKET


def _url(path: Path) -> str:
    return f"unix://{quote(bytes(path))}"


def _listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as connection:
        return connection.connect_ex(bytes(path)) == 0


def _stop_orphan(path: Path) -> None:
    """A Redis is left behind if the shell that watches its lifeline was killed along with the server."""
    with socket.socket(socket.AF_UNIX) as connection, suppress(OSError):
        connection.settimeout(5)
        connection.connect(bytes(path))
        logger.warning("stopping the private Redis that an earlier server left running")
        connection.sendall(b"SHUTDOWN NOSAVE\r\n")
        connection.recv(1)  # Returns once it has gone.
    path.unlink(missing_ok=True)
