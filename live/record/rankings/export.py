"""A whole ranking, or all the groups of a period, from one snapshot of the record."""

import asyncio
import fcntl
import os
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import IO

from live.ranking import leagues
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.record.rankings.export_formats import Formatter, Rows
from live.record.sql.database import Record, Transaction

SHORT = 2000
"""An export of at most this many entries is read in one go."""
_LONGEST_GAP = 3.0
"""Seconds. The recorder checkpoints more often than this."""

_RANKING = """
    SELECT e.member, coalesce(p.name, '') FROM entries e
    LEFT JOIN players p ON p.board = ? AND p.player = e.player
    WHERE e.board = ? AND e.period = ? AND e.grp = ? ORDER BY e.member
"""
_WITH_SEATS = """
    SELECT e.member, coalesce(p.name, ''), e.grp, s.seat FROM entries e
    LEFT JOIN players p ON p.board = ? AND p.player = e.player
    LEFT JOIN seats s ON s.board = ? AND s.player = e.player AND s.start = ?
    WHERE e.board = ? AND e.period = ? AND e.grp {} ? ORDER BY e.grp, e.member
"""


async def export(record: Record, board: Board, address: Address, all_groups: bool, file: IO[bytes]) -> None:
    """As JSON Lines."""
    text = Formatter(board.during(address.period), "jsonl", all_groups)

    async def write(rows: Rows) -> None:
        for piece in text.pieces(rows):
            file.write(piece)
            await asyncio.sleep(0)

    if (rows := await record.read(short_ranking, board, address, all_groups)) is not None:
        return await write(rows)
    async with aclosing(long_ranking(record, board, address, all_groups)) as batches:
        async for batch in batches:
            await write(batch)


def _query(board: Board, address: Address, all_groups: bool) -> tuple[str, tuple[object, ...]]:
    names, entries = board.stored_as(address)
    ranking = entries, address.period, address.group
    if not (all_groups or address.group):
        return _RANKING, (names, *ranking)
    seats = board.id if leagues.shows_places(board, address) else None
    start = board.calendar.named(address.period).start
    return _WITH_SEATS.format(">" if all_groups else "="), (names, seats, start, *ranking)


def short_ranking(db: Transaction, board: Board, address: Address, all_groups: bool) -> Rows | None:
    """None if it is not short."""
    _, entries = board.stored_as(address)
    sql = f"""SELECT count(*) FROM (SELECT 1 FROM entries
        WHERE board = ? AND period = ? AND grp {">" if all_groups else "="} ? LIMIT ?) AS few"""
    if db.value(sql, entries, address.period, address.group, SHORT + 1) > SHORT:
        return None
    sql, parameters = _query(board, address, all_groups)
    return db.rows(sql, *parameters)


async def long_ranking(
    record: Record, board: Board, address: Address, all_groups: bool
) -> AsyncGenerator[Rows, None]:
    """Holds a snapshot open until it ends, so take the rows as fast as they come."""
    sql, parameters = _query(board, address, all_groups)
    async with _turn_for_a_snapshot(record), aclosing(record.stream(sql, *parameters)) as batches:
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
