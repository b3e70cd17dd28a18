"""What the record knows of players: their entries, history, names, held submissions and lines in the log."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgpack

from live.ranking.items import Address
from live.record.database import Transaction

_LINE = "id, player, action, credential, actor, detail, replay, changes, held, frozen_since, undone"


class Held(NamedTuple):
    id: str
    player: str
    reason: str
    submission: str
    periods: str


class Line(NamedTuple):
    id: str
    player: str
    action: str
    credential: str
    actor: str
    detail: str
    replay: bytes
    packed_changes: bytes
    held: bool
    frozen_since: int
    undone: bool

    @property
    def changes(self) -> dict[Address, tuple[bytes, bytes]]:
        """The stored result in each ranking, before and after."""
        changes = msgpack.unpackb(self.packed_changes)
        return {Address.parse(table.decode(), prefix): (old, new) for table, prefix, old, new in changes}


def entries(db: Transaction, board: int, player: str) -> dict[Address, bytes]:
    """The player's member in each ranking, those of the public copy included."""
    sql = """SELECT e.board, e.period, e.grp, e.member FROM periods p CROSS JOIN entries e
        WHERE p.board IN (?, ?) AND e.board = p.board AND e.period = p.period AND e.player = ?"""
    rows = db.rows(sql, board, -board, player)
    return {Address(period, group, copy < 0): member for copy, period, group, member in rows}


def boards_of(db: Transaction, player: str) -> list[str]:
    """The names of the boards that hold anything on the player."""
    found = [
        f"EXISTS (SELECT 1 FROM {table} t WHERE t.board = b.id AND t.player = ?)"
        for table in ("trail", "players", "held", "actions")
    ]
    found.append(
        """EXISTS (SELECT 1 FROM periods p CROSS JOIN entries e
        WHERE p.board = b.id AND e.board = p.board AND e.period = p.period AND e.player = ?)"""
    )
    sql = f"SELECT name FROM boards b WHERE deleted = 0 AND ({' OR '.join(found)}) ORDER BY name"
    return [row[0] for row in db.rows(sql, *[player] * len(found))]


def trail(db: Transaction, board: int, player: str) -> list[tuple[str, str, int, bytes]]:
    sql = "SELECT period, grp, recorded_at, result FROM trail WHERE board = ? AND player = ?"
    return db.rows(sql + " ORDER BY recorded_at", board, player)


def history(
    db: Transaction, board: int, address: Address, player: str, before: int, limit: int, hide: int
) -> list[tuple[int, bytes]]:
    """Newest first. Changes made under the freeze `hide` give way to those of the public copy."""
    sql = """SELECT recorded_at, result FROM trail WHERE board = ? AND player = ? AND recorded_at < ?
        AND period = ? AND grp = ? AND frozen_since <> ? ORDER BY recorded_at DESC LIMIT ?"""
    sources = [(board, hide), (-board, -1)] if hide else [(board, -1)]
    rows = (db.rows(sql, copy, player, before, *address[:2], skip, limit) for copy, skip in sources)
    return sorted((row for found in rows for row in found), reverse=True)[:limit]


def roster(db: Transaction, board: int, after: str, limit: int, banned: bool) -> list[Any]:
    listed = "banned = 1" if banned else "(name > '' OR banned = 1 OR attempts > 0)"
    sql = f"SELECT player, name, banned, attempts FROM players WHERE board = ? AND player > ? AND {listed}"
    return db.rows(sql + " ORDER BY player LIMIT ?", board, after, limit)


def facts(db: Transaction, board: int, player: str) -> tuple[str, int, int]:
    """The name, whether banned, and the attempts."""
    sql = "SELECT name, banned, attempts FROM players WHERE board = ? AND player = ?"
    return next(iter(db.rows(sql, board, player)), ("", 0, 0))


def held(db: Transaction, board: int, where: str, *values: object) -> list[Held]:
    sql = f"SELECT {', '.join(Held._fields)} FROM held WHERE board = ? AND {where}"
    return [Held(*row) for row in db.rows(sql, board, *values)]


def held_count(db: Transaction, board: int) -> int:
    return int(db.value("SELECT count(*) FROM held WHERE board = ?", board))


def undecided(db: Transaction, board: int) -> set[str]:
    """The periods that held submissions would count in."""
    rows = db.rows("SELECT DISTINCT periods FROM held WHERE board = ?", board)
    return {period for row in rows for period in row[0].split()}


def lines(db: Transaction, board: int, where: str, *values: object) -> list[Line]:
    return [
        Line(*row)
        for row in db.rows(f"SELECT {_LINE} FROM actions WHERE board = ? AND {where}", board, *values)
    ]


def lines_of(db: Transaction, board: int, player: str) -> list[Line]:
    """In the order in which they took effect."""
    return lines(db, board, "player = ? ORDER BY recorded_at", player)


def hidden(db: Transaction, board: int, period: str, group: str) -> list[str]:
    """Players whose true entry is not the public one, from the lowest public place up."""
    sql = """SELECT one.player, one.member, other.member FROM entries one LEFT JOIN entries other
        ON other.board = -one.board AND other.period = one.period AND other.player = one.player
            AND other.grp = one.grp
        WHERE one.board = ? AND one.period = ? AND one.grp = ? AND one.archived = 0 AND ({})"""
    placed = db.rows(sql.format("other.member IS NULL OR other.member <> one.member"), -board, period, group)
    unplaced = db.rows(sql.format("other.member IS NULL"), board, period, group)
    return [
        row[0] for rows in (unplaced, placed) for row in sorted(rows, key=lambda row: row[1], reverse=True)
    ]


def truths(db: Transaction, board: int, players: Sequence[str]) -> list[tuple[dict[Address, bytes], str]]:
    return [(entries(db, board, player), facts(db, board, player)[0]) for player in players]
