"""What the record knows of boards and their periods, and the janitor's changes to it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from live.ranking.board import Board, Generation, decode_board
from live.record.database import Transaction

_CHUNK = 5000
"""Rows changed in one transaction, so that recording never waits long."""

KEYS = {
    "entries": "board, period, player, grp",
    "trail": "board, player, recorded_at",
    "players": "board, player",
    "seen": "board, digest",
    "held": "board, id",
    "actions": "board, id",
    "periods": "board, period",
}


class Due(NamedTuple):
    board: Board
    nudges: int
    deleted: bool


class Stored(NamedTuple):
    """A period that has had scores."""

    name: str
    version: int
    filed: int
    archived: bool


def listed(db: Transaction, after: str, limit: int, patterns: Sequence[str]) -> list[Board]:
    """Public boards, and those whose names match one of a token's patterns."""
    ranges = [(p[:-1], p[:-1] + "~") if p.endswith("*") else (p, p) for p in patterns]
    allowed = "public = 1" + " OR name BETWEEN ? AND ?" * len(ranges)
    sql = f"SELECT document FROM boards WHERE deleted = 0 AND name > ? AND ({allowed}) ORDER BY name LIMIT ?"
    return [
        decode_board(row[0]) for row in db.rows(sql, after, *(end for ends in ranges for end in ends), limit)
    ]


def documents(db: Transaction) -> list[bytes]:
    return [row[0].encode() for row in db.rows("SELECT document FROM boards WHERE deleted = 0")]


def any_before(db: Transaction, at: int) -> bool:
    return any(decode_board(row[0]).created < at for row in db.rows("SELECT document FROM boards"))


def generation(db: Transaction, board: int) -> Generation | None:
    document = db.value("SELECT document FROM boards WHERE id = ? AND deleted = 0", board)
    return decode_board(document).generation if document else None


def due(db: Transaction, now: int, homes: range) -> list[Due]:
    sql = """SELECT document, nudges, deleted FROM boards WHERE due <= ? AND home >= ? AND home < ?
        ORDER BY due LIMIT 200"""
    return [
        Due(decode_board(document), *rest) for document, *rest in db.rows(sql, now, homes.start, homes.stop)
    ]


def put_off(db: Transaction, job: Due, until: int) -> None:
    db.run("UPDATE boards SET due = ? WHERE id = ? AND nudges = ?", until, job.board.id, job.nudges)


def look_at_all(db: Transaction, now: int) -> None:
    """Have the janitor visit every board with periods, since its settings may have changed."""
    db.run("UPDATE boards SET due = ? WHERE id IN (SELECT board FROM periods WHERE period <> 'all')", now)


def forget(db: Transaction, board: Board) -> None:
    """The last step of deleting. A newer board of that name writes its files again, as they share paths."""
    db.run("DELETE FROM boards WHERE id = ?", board.id)
    db.run("UPDATE periods SET filed = 0 WHERE board IN (SELECT id FROM boards WHERE name = ?)", board.name)
    db.run("UPDATE boards SET due = 0, nudges = nudges + 1 WHERE name = ?", board.name)


def periods(db: Transaction, board: int) -> list[Stored]:
    sql = "SELECT period, version, filed, archived FROM periods WHERE board = ?"
    return [Stored(*row) for row in db.rows(sql, board)]


def note(db: Transaction, board: int, period: str, column: str, value: int) -> None:
    db.run(f"UPDATE periods SET {column} = ? WHERE board = ? AND period = ?", value, board, period)


def size(db: Transaction, board: int, most: int) -> int:
    """How many entries it has that are not archived, counting no further than `most`."""
    sql = """SELECT 1 FROM periods p CROSS JOIN entries e
        WHERE p.board = ? AND p.archived = 0 AND e.board = p.board AND e.period = p.period LIMIT ?"""
    return int(db.value(f"SELECT count(*) FROM ({sql}) AS found", board, most))


def holds_scores(db: Transaction, board: int) -> bool:
    sources = "entries WHERE", "held WHERE", "actions WHERE action = 'ban' AND undone = 0 AND"
    return any(db.value(f"SELECT 1 FROM {source} board = ? LIMIT 1", board) for source in sources)


def sweep(
    db: Transaction, table: str, within: Sequence[object], statement: str, after: Sequence[object] | None
) -> Any:
    """Run `statement` on the next chunk of rows whose key starts with `within`. Returns where to go on.

    The statement ends in WHERE or AND.
    """
    columns = KEYS[table].split(", ")
    rest = columns[len(within) :]
    key, marks = ", ".join(rest), ", ".join("?" * len(rest))
    conditions, values = ["1 = 1", *(f"{column} = ?" for column in columns[: len(within)])], [*within]
    if after:
        conditions.append(f"({key}) > ({marks})")
        values += after
    sql = f"SELECT {key} FROM {table} WHERE {' AND '.join(conditions)} ORDER BY {key} LIMIT 1 OFFSET {_CHUNK}"
    last = next(iter(db.rows(sql, *values)), None)
    if last:
        conditions.append(f"({key}) <= ({marks})")
        values += last
    db.run(f"{statement} {' AND '.join(conditions)}", *values)
    return last
