"""Servers that broadcast what they are given. Nchan and Socket.IO are installed on first use."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from string import Template
from typing import NamedTuple

from bench.crowd import Greeting
from bench.report import BARE_LOOP, NCHAN, SOCKET_IO
from bench.systems import Peer
from tests.support.process import free_port

HERE = Path(__file__).parent


def install(peer: str) -> Path:
    subprocess.run([HERE / "install", peer], stdout=sys.stderr, check=True, timeout=240)
    return HERE / "installed" / peer


def nchan(folder: Path, watchers: int) -> Peer:
    home, port = install("nchan"), free_port()
    template = Template((HERE / "nchan.conf").read_text())
    (folder / "nginx.conf").write_text(
        template.substitute(installed=home, port=port, connections=watchers + 1000)
    )
    return Peer(folder, port, [home / "usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"])


def socket_io(folder: Path, watchers: int) -> Peer:
    modules, port = str(install("socket.io") / "node_modules"), free_port()
    return Peer(folder, port, ["node", HERE / "socketio.cjs", port], NODE_PATH=modules, NODE_ENV="production")


def bare_loop(folder: Path, watchers: int) -> Peer:
    port = free_port()
    return Peer(folder, port, [sys.executable, HERE / "bare_loop.py", port])


class Broadcaster(NamedTuple):
    name: str
    server: Callable[[Path, int], Peer]
    path: str
    greeting: Greeting


BROADCASTERS = [
    Broadcaster(NCHAN, nchan, "/watch", []),
    Broadcaster(SOCKET_IO, socket_io, "/socket.io/?EIO=4&transport=websocket", [None, b"40", None]),
    Broadcaster(BARE_LOOP, bare_loop, "/watch", []),
]
