"""A whole ranking as a file, from one snapshot of the record."""

import asyncio
import csv
import fcntl
import io
import os
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager
from decimal import Decimal
from typing import IO, Literal

from live import codec
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.record.database import Record, Transaction
from live.spreadsheet import guard
from live.wire import Entry, Number

Format = Literal["csv", "jsonl"]
Rows = Sequence[tuple[bytes, str]]
"""Members and their players' names, best first."""

SHORT = 2000
"""A ranking of at most this many entries is read in one go."""
_ROWS_IN_A_PIECE = 200
_LONGEST_GAP = 3.0
"""Seconds. The recorder checkpoints more often than this."""

_RANKING = """
    SELECT e.member, coalesce(p.name, '') FROM entries e
    LEFT JOIN players p ON p.board = ? AND p.player = e.player
    WHERE e.board = ? AND e.period = ? AND e.grp = ? ORDER BY e.member
"""
_SIZE = (
    "SELECT count(*) FROM (SELECT 1 FROM entries WHERE board = ? AND period = ? AND grp = ? LIMIT ?) AS few"
)


async def export(record: Record, board: Board, address: Address, form: Format, file: IO[bytes]) -> None:
    text = Formatter(board, form)
    file.write(text.heading())

    async def write(rows: Rows) -> None:
        for piece in text.pieces(rows):
            file.write(piece)
            await asyncio.sleep(0)

    if (rows := await record.read(short_ranking, board, address)) is not None:
        return await write(rows)
    async with aclosing(long_ranking(record, board, address)) as batches:
        async for batch in batches:
            await write(batch)


def short_ranking(db: Transaction, board: Board, address: Address) -> Rows | None:
    """None if it is not short."""
    names, entries = board.stored_as(address)
    if db.value(_SIZE, entries, address.period, address.group, SHORT + 1) > SHORT:
        return None
    return db.rows(_RANKING, names, entries, address.period, address.group)


async def long_ranking(record: Record, board: Board, address: Address) -> AsyncGenerator[Rows, None]:
    """Holds a snapshot open until it ends, so take the rows as fast as they come."""
    parameters = *board.stored_as(address), address.period, address.group
    async with _turn_for_a_snapshot(record), aclosing(record.stream(_RANKING, *parameters)) as batches:
        async for batch in batches:
            yield batch


@asynccontextmanager
async def _turn_for_a_snapshot(record: Record) -> AsyncIterator[None]:
    """SQLite can start its write-ahead log afresh only while no old snapshot is open.

    So the processes that share a file take their long snapshots one at a time, by a lock on its folder,
    and leave a gap after each for a checkpoint.
    """
    if record.postgres:
        yield
        return
    path = await record.read(lambda db: db.value("SELECT file FROM pragma_database_list WHERE name = 'main'"))
    folder, gap = os.open(os.path.dirname(path), os.O_RDONLY), 0.0
    try:
        while not _lock(folder):
            await asyncio.sleep(0.05)
        began = time.monotonic()
        try:
            yield
        finally:
            gap = min(2 * (time.monotonic() - began), _LONGEST_GAP)
    finally:
        asyncio.get_running_loop().call_later(gap, os.close, folder)


def _lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class Formatter:
    """Turns the rows of one ranking into text. Give it all of them, in order."""

    def __init__(self, board: Board, form: Format) -> None:
        self._board = board
        self._form = form
        self._place = 1
        self._last_rank, self._last_result = 1, b"\xff"

    def heading(self) -> bytes:
        if self._form != "csv":
            return b""
        subscores = (guard(subscore.name) for subscore in self._board.rules.subscores)
        return "\ufeff".encode() + _csv([("rank", "player", "name", "score", *subscores, "at", "meta")])

    def pieces(self, rows: Rows) -> Iterator[bytes]:
        """Each takes about a millisecond to make."""
        for start in range(0, len(rows), _ROWS_IN_A_PIECE):
            entries = self._ranked(rows[start : start + _ROWS_IN_A_PIECE])
            yield _csv([*map(_cells, entries)]) if self._form == "csv" else codec.to_json_lines(entries)

    def _ranked(self, rows: Rows) -> list[Entry]:
        layout = self._board.layout
        rank = self._last_rank if rows[0][0].startswith(self._last_result) else self._place
        named = [(member, name.encode()) for member, name in rows]
        entries = layout.ranked(named, self._place, rank if self._board.shared else None)
        self._place += len(rows)
        self._last_rank, self._last_result = entries[-1].rank or 0, rows[-1][0][: layout.result]
        return entries


def _cells(entry: Entry) -> tuple[object, ...]:
    return (
        entry.rank,
        guard(entry.player),
        entry.name and guard(entry.name),
        _digits(entry.score),
        *map(_digits, entry.subscores or ()),
        codec.to_json(entry.at)[1:-1].decode(),
        None if entry.meta is None else codec.to_json(entry.meta).decode(),
    )


def _digits(number: Number | None) -> str:
    """Without an exponent."""
    text = "" if number is None else str(number)
    return f"{Decimal(text):f}" if "e" in text.lower() else text


def _csv(rows: Sequence[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def as_time(seconds: Number, decimals: int) -> str:
    """As the pages show it: `1:21.500`, `0:09` or `2:03:59`."""
    whole, point, fraction = f"{abs(Decimal(str(seconds))):.{decimals}f}".partition(".")
    minutes, rest = divmod(int(whole), 60)
    head = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{'-' * (seconds < 0)}{head}:{rest:02}{point}{fraction}"
