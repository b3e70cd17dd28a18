"""What the record knows of boards and their periods, and dropping what belongs to one."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from live.ranking.addresses import stored_id
from live.ranking.board import Board, Generation, decode_board
from live.record.database import Transaction

KEYS = {
    "entries": "board, period, player, grp",
    "signposts": "board, period, grp, member",
    "trail": "board, player, recorded_at",
    "players": "board, player",
    "words": "board, word, player",
    "seen_ids": "board, expires, first",
    "held": "board, id",
    "actions": "board, id",
    "jobs": "board, player",
    "seats": "board, player, start",
    "seated": "board, route, counter",
    "surveys": "board, period",
    "periods": "board, period",
}
"""Every table that holds rows of a board, with its key."""
BY_PLAYER = ("trail", "players", "held", "actions", "seats")
"""Those that hold rows on a player who has no entry and no name."""


class Stored(NamedTuple):
    """A period that has had scores."""

    name: str
    version: int
    filed: int
    archived: bool
    signposted: bool

    def needs_filing(self, board: Board) -> bool:
        return self.filed < self.version and board.is_final(board.calendar.named(self.name))


def listed(db: Transaction, after: str, limit: int, patterns: Sequence[str]) -> list[Board]:
    """Public boards, and those whose names match one of a token's patterns."""
    allowed, ends = _readable(patterns)
    sql = f"SELECT document FROM boards WHERE deleted = 0 AND name > ? AND ({allowed}) ORDER BY name LIMIT ?"
    return [decode_board(row[0]) for row in db.rows(sql, after, *ends, limit)]


def starting_with(db: Transaction, prefix: str, limit: int, patterns: Sequence[str] = ("*",)) -> list[str]:
    """The names with this prefix, among those of the boards that `listed` gives."""
    allowed, ends = _readable(patterns)
    sql = f"""SELECT name FROM boards WHERE deleted = 0 AND name BETWEEN ? AND ? AND ({allowed})
        ORDER BY name LIMIT ?"""
    return [row[0] for row in db.rows(sql, prefix, prefix + "~", *ends, limit)]


def _readable(patterns: Sequence[str]) -> tuple[str, list[str]]:
    """A condition, and its parameters."""
    ranges = [(p[:-1], p[:-1] + "~") if p.endswith("*") else (p, p) for p in patterns]
    return "public = 1" + " OR name BETWEEN ? AND ?" * len(ranges), [end for ends in ranges for end in ends]


def documents(db: Transaction, after: int, limit: int) -> list[bytes]:
    """In the order of their ids."""
    sql = "SELECT document FROM boards WHERE deleted = 0 AND id > ? ORDER BY id LIMIT ?"
    return [row[0].encode() for row in db.rows(sql, after, limit)]


def count(db: Transaction) -> int:
    return int(db.value("SELECT count(*) FROM boards WHERE deleted = 0"))


def names(db: Transaction, ids: Collection[int]) -> list[str]:
    sql = "SELECT name FROM boards WHERE id = ? AND deleted = 0"
    return [row[0] for board in ids for row in db.rows(sql, board)]


def generation(db: Transaction, board: int) -> Generation | None:
    document = db.value("SELECT document FROM boards WHERE id = ? AND deleted = 0", board)
    return decode_board(document).generation if document else None


def periods(db: Transaction, board: int) -> list[Stored]:
    sql = "SELECT period, version, filed, archived, signposted FROM periods WHERE board = ?"
    return [Stored(*row) for row in db.rows(sql, board)]


def note_filed(db: Transaction, board: int, period: Stored) -> None:
    db.run("UPDATE periods SET filed = ? WHERE board = ? AND period = ?", period.version, board, period.name)


def note_archived(db: Transaction, board: int, period: str) -> None:
    db.run("UPDATE periods SET archived = 1 WHERE board = ? AND period = ?", board, period)


def note_reopened(db: Transaction, board: int, period: str) -> None:
    sql = "UPDATE periods SET archived = 0, signposted = 0, filed = 0 WHERE board = ? AND period = ?"
    db.run(sql, board, period)


def holds_scores(db: Transaction, board: int) -> bool:
    sources = "entries WHERE", "held WHERE", "actions WHERE action = 'ban' AND undone = 0 AND"
    return any(db.value(f"SELECT 1 FROM {source} board = ? LIMIT 1", board) for source in sources)


def erase(db: Transaction, board: int, player: str) -> None:
    for table in BY_PLAYER:
        db.run(
            f"DELETE FROM {table} WHERE board IN (?, ?) AND player = ?", board, stored_id(board, True), player
        )


def drop_copy(db: Transaction, board: int) -> None:
    for table in KEYS:
        db.run(f"DELETE FROM {table} WHERE board = ?", stored_id(board, True))


def clear_past(db: Transaction, board: int) -> None:
    for table in "periods", "signposts", "trail", "actions":
        db.run(f"DELETE FROM {table} WHERE board = ?", board)


def mark_deleted(db: Transaction, board: int, nudge: int) -> None:
    db.run("UPDATE boards SET deleted = 1, due = 0, nudges = ? WHERE id = ?", nudge, board)


def forget(db: Transaction, board: Board) -> None:
    """The last step of deleting. A newer board of that name writes its files again, as they share paths."""
    db.run("DELETE FROM boards WHERE id = ?", board.id)
    db.run("UPDATE periods SET filed = 0 WHERE board IN (SELECT id FROM boards WHERE name = ?)", board.name)
    db.run("UPDATE boards SET due = 0, nudges = -abs(nudges) - 1 WHERE name = ?", board.name)
