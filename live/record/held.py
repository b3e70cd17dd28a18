"""Submissions that wait for a host's decision."""

from collections.abc import Collection
from typing import NamedTuple

from live.record.database import Transaction

_SELECT = "SELECT id, player, reason, submission, periods, digest FROM held WHERE board = ? AND "


class Waiting(NamedTuple):
    id: str
    player: str
    reason: str
    submission: str
    periods: str
    digest: bytes


def one(db: Transaction, board: int, held_id: str) -> Waiting | None:
    return next((Waiting(*row) for row in db.rows(_SELECT + "id = ?", board, held_id)), None)


def page(db: Transaction, board: int, after: str, limit: int) -> list[Waiting]:
    return [Waiting(*row) for row in db.rows(_SELECT + "id > ? ORDER BY id LIMIT ?", board, after, limit)]


def of_player(db: Transaction, board: int, player: str) -> list[Waiting]:
    return sorted(Waiting(*row) for row in db.rows(_SELECT + "player = ?", board, player))


def digests(db: Transaction, board: int, players: Collection[str]) -> set[bytes]:
    """Of the ids of these players' held submissions."""
    sql = "SELECT digest FROM held WHERE board = ? AND player = ?"
    return {row[0] for player in players for row in db.rows(sql, board, player)}


def count(db: Transaction, board: int) -> int:
    return int(db.value("SELECT count(*) FROM held WHERE board = ?", board))


def undecided(db: Transaction, board: int) -> set[str]:
    """The periods that held submissions would count in."""
    rows = db.rows("SELECT DISTINCT periods FROM held WHERE board = ?", board)
    return {period for row in rows for period in row[0].split()}
