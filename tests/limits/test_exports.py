"""Long exports: whole, from one snapshot, and no burden once their client stalls or leaves."""

import asyncio
import json
import socket
import sqlite3
from contextlib import closing

import pytest

from tests.support.waiting import until

PLAYERS = 8000


@pytest.fixture
async def long(admin):
    """Its export is larger than the kernel's buffers."""
    board = await admin.create(ties="shared")
    await board.fill({f"p{n}": n // 7 for n in range(PLAYERS)}, meta={"padding": "x" * 900})
    return board


async def stalled_export(server, board):
    """The connection of a download that has begun and is read no further."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**12)
    connection.connect(("127.0.0.1", server.port))
    reader, writer = await asyncio.open_connection(sock=connection)
    writer.write(f"GET {board.path}/export HTTP/1.1\r\nAuthorization: Bearer {server.key}\r\n\r\n".encode())
    assert (await reader.readuntil(b"padding")).startswith(b"HTTP/1.1 200")
    return reader, writer


async def test_stalled_exports_hold_no_snapshot_keep_no_short_one_waiting_and_end_with_their_clients(
    admin, server, long
):
    def no_snapshot_is_open():
        """A snapshot from before the last write would keep a checkpoint from copying the whole log."""
        with closing(sqlite3.connect(server.data_dir / "record.db", timeout=20)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            with closing(sqlite3.connect(server.data_dir / "record.db")) as other:
                busy, frames, copied = other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        return not busy and frames == copied

    (reader, first), (_, second) = [await stalled_export(server, long) for _ in range(2)]
    await long.submit("latecomer", 10**6)
    await until(no_snapshot_is_open)

    short = await admin.create()
    await short.submit("A", 1)
    assert json.loads(await short.export("jsonl"))["player"] == "A"

    second.transport.abort()  # A caller may run two, so the next one needs its place.
    entries = [json.loads(line) for line in (await long.export("jsonl")).splitlines()]
    assert entries[:1000] == await long.entries()
    ranks = {}
    for place, entry in enumerate(entries, 1):
        assert entry["rank"] == ranks.setdefault(entry["score"], place)
    assert len(entries) == PLAYERS + 1

    rest = b""
    while not rest.endswith(b"\r\n0\r\n\r\n"):
        rest += await reader.read(2**20)
    first.close()
    assert rest.count(b"padding") == PLAYERS - 1 and b"latecomer" not in rest
    assert "Traceback" not in server.log
