"""The files that attempts carry. Each is known by its board, its player and the time of its attempt."""

from collections import defaultdict
from collections.abc import Iterable

from live.record.sql.database import Transaction
from live.record.sql.rows import look_up

LEAST_SIZE = 16 * 2**10
"""A smaller file counts as this much, which bounds their number."""
_ONE = "replays WHERE board = ? AND player = ? AND at = ?"


def add(db: Transaction, board: int, player: str, at: int, data: bytes, most_bytes: int) -> bool:
    """False if there is no room. A file that is there already stays as it is."""
    db.run("UPDATE identity SET id = id")  # Uploads take turns, so the bound is exact.
    if db.value(f"SELECT 1 FROM {_ONE}", board, player, at):
        return True
    size = max(len(data), LEAST_SIZE)
    if size + (db.value("SELECT sum(size) FROM replays") or 0) > most_bytes:
        return False
    db.run("INSERT INTO replays VALUES (?, ?, ?, ?, 0, ?)", board, player, at, size, data)
    return True


def copy(db: Transaction, board: int, player: str, to: str, times: Iterable[int]) -> None:
    sql = f"INSERT INTO replays SELECT board, ?, at, size, 0, data FROM {_ONE} ON CONFLICT DO NOTHING"
    db.run_each(sql, [(to, board, player, at) for at in times])


def one(db: Transaction, board: int, player: str, at: int) -> bytes | None:
    data: bytes | None = db.value(f"SELECT data FROM {_ONE}", board, player, at)
    return data


def times(db: Transaction, board: int, player: str) -> set[int]:
    return {at for (at,) in db.rows("SELECT at FROM replays WHERE board = ? AND player = ?", board, player)}


def among(db: Transaction, board: int, attempts: Iterable[tuple[str, int]]) -> set[tuple[str, int]]:
    """Those of these players and times that have one."""
    return {*look_up(db, "replays", "board, player, at", "player, at", ((board, *each) for each in attempts))}


def sort_out(
    db: Transaction, board: int, player: str, dropped: Iterable[int], settled: Iterable[int]
) -> None:
    """One that is settled belongs to a final period, and needs no further look."""
    db.run_each(f"DELETE FROM {_ONE}", [(board, player, at) for at in dropped])
    sql = "UPDATE replays SET settled = 1 WHERE board = ? AND player = ? AND at = ?"
    db.run_each(sql, [(board, player, at) for at in settled])


def unsettle(db: Transaction, board: int, player: str) -> None:
    db.run("UPDATE replays SET settled = 0 WHERE board = ? AND player = ?", board, player)


def unsettle_all(db: Transaction, board: int) -> None:
    db.run("UPDATE replays SET settled = 0 WHERE board = ? AND settled = 1", board)


def unsettled(db: Transaction, board: int) -> dict[str, set[int]]:
    """The times, by player. Those who are banned are left out, as their entries may come back."""
    sql = """SELECT r.player, r.at FROM replays r WHERE r.board = ? AND r.settled = 0 AND NOT EXISTS (
        SELECT 1 FROM players p WHERE p.board = r.board AND p.player = r.player AND p.banned = 1)"""
    found = defaultdict[str, set[int]](set)
    for player, at in db.rows(sql, board):
        found[player].add(at)
    return found
