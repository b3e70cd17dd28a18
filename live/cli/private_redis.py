"""The Redis that a server runs for itself when REDIS_URL is unset.

It listens only on a Unix socket in the data dir. It saves nothing, since it is rebuilt from the record.
"""

import asyncio
import logging
import os
import shutil
import socket
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from live.cli.supervisor import Child, running
from live.errors import Misconfigured

logger = logging.getLogger(__name__)

SOCKET = "redis.sock"
LONGEST_SOCKET_PATH = 100

# Redis does not watch its stdin, so a shell does, and kills their process group when the lifeline ends.
WITH_LIFELINE = 'exec 3<&0; (read -r _ <&3; kill -9 0) & exec "$@"'


@asynccontextmanager
async def started(data_dir: Path) -> AsyncIterator[str]:
    """Runs it for the length of the block, and gives its URL. The caller holds the data dir's lock."""
    log_file = data_dir / "redis.log"
    options = ["--port", "0", "--unixsocket", SOCKET, "--unixsocketperm", "600", "--save", ""]
    options += ["--dbfilename", "never-saved.rdb"]  # Or it would load another Redis' dump.rdb.
    command = ["/bin/sh", "-c", WITH_LIFELINE, "sh", _link_program(data_dir), *options]
    with _socket_path(data_dir) as path, log_file.open("w") as log:
        _stop_orphan(path)
        # In a session of its own, Ctrl-C does not stop it before the workers have finished.
        redis = Child("redis", command, cwd=data_dir, stdout=log, stderr=log, start_new_session=True)
        try:
            async with running(redis):
                while not _listening(path):
                    if redis.exits:
                        raise Misconfigured(
                            f"the private Redis did not start: see {log_file}, or set REDIS_URL"
                        )
                    await asyncio.sleep(0.005)
                yield _url(path)
        finally:
            path.unlink(missing_ok=True)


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
