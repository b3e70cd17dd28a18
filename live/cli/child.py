"""The processes that `live serve` starts: `worker SOCKET_FD` and `recorder NAME`.

Each does its imports while the supervisor is still checking Redis and the record, and then reads
its settings from stdin, which keeps secrets off the command line.
"""

import asyncio
import gc
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import msgspec
import uvloop

from live.cli import logs
from live.settings import Settings


def worker(socket_fd: str) -> None:
    from live.web.server import make_server

    settings = _receive_settings()
    _when_lifeline_ends(lambda: os._exit(1))
    make_server(settings).run(sockets=[socket.socket(fileno=int(socket_fd))])


def recorder(name: str) -> None:
    # Some process managers signal every process at once, but draining workers need the recorder.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    from live.recorder.process import keep

    async def run(settings: Settings) -> None:
        task = asyncio.create_task(keep(settings, name))

        def stop() -> None:
            signal.alarm(2)  # Ends the process even if the database hangs and the supervisor is gone.
            task.get_loop().call_soon_threadsafe(task.cancel)

        _when_lifeline_ends(stop)
        with suppress(asyncio.CancelledError):
            await task

    uvloop.run(run(_receive_settings()))


def _receive_settings() -> Settings:
    gc.freeze()  # The imports are done, and no collection, the one at exit included, need walk them.
    line = sys.stdin.buffer.readline()
    if not line:
        sys.exit()
    settings = msgspec.json.decode(line, type=Settings)
    logs.hide(settings.api_key, settings.token_secret, settings.metrics_token or "")
    return settings


def _when_lifeline_ends(action: Callable[[], object]) -> None:
    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        action()

    threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the supervisor too.
    role, argument = sys.argv[1:]
    logs.configure(role)
    {"worker": worker, "recorder": recorder}[role](argument)
