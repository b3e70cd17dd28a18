"""Submissions that wait for a host's decision."""

from collections.abc import Collection
from typing import NamedTuple

from live import codec
from live.ranking import fields
from live.ranking.commands import Score
from live.ranking.patterns import span
from live.ranking.submissions import Intake
from live.ranking.times import NEVER
from live.record.sql.database import Transaction
from live.record.sql.rows import look_up, of_one
from live.wire import Submission

OVERFLOW = "overflow"
"""The reason that only a host may learn of during a freeze: see `Manner.discreet`."""
_COLUMNS = "id, player, reason, submission, periods, digest, sender"
_SELECT = f"SELECT {_COLUMNS} FROM held WHERE board = ? AND "


class HeldRow(NamedTuple):
    id: str
    player: str
    reason: str
    submission: str
    periods: str
    digest: bytes
    sender: str

    @property
    def at(self) -> int:
        return fields.time(codec.from_json(self.submission.encode())["at"], NEVER)

    def as_score(self, intake: Intake) -> Score:
        submission: Submission = codec.decode(self.submission.encode(), Submission, False)
        groups, submission.groups = submission.groups, None  # With the lasting ones, more than may be named.
        score = intake.score(submission, 0, NEVER)
        score.own_extras().groups = groups or ()
        return score


def one(db: Transaction, board: int, held_id: str) -> HeldRow | None:
    return next((HeldRow(*row) for row in db.rows(_SELECT + "id = ?", board, held_id)), None)


def page(db: Transaction, board: int, after: str, limit: int, player: str | None) -> list[HeldRow]:
    theirs, whose = of_one(player)
    sql = f"{_SELECT} id > ? {theirs} ORDER BY id LIMIT ?"
    return [HeldRow(*row) for row in db.rows(sql, board, after, *whose, limit)]


def every(db: Transaction, board: int) -> list[HeldRow]:
    return [HeldRow(*row) for row in db.rows(_SELECT + "1 = 1", board)]


def of_player(db: Transaction, board: int, player: str) -> list[HeldRow]:
    return sorted(HeldRow(*row) for row in db.rows(_SELECT + "player = ?", board, player))


def of_players(db: Transaction, board: int, players: Collection[str]) -> list[HeldRow]:
    keys = ((board, player) for player in players)
    return [HeldRow(*row) for row in look_up(db, "held", "board, player", _COLUMNS, keys)]


def by_digest(db: Transaction, board: int, players: Collection[str]) -> dict[bytes, HeldRow]:
    """These players' submissions that were answered as held, by the digests of their ids."""
    return {row.digest: row for row in of_players(db, board, players) if row.reason != OVERFLOW}


def count(db: Transaction, board: int, player: str | None = None) -> int:
    theirs, whose = of_one(player)
    return int(db.value(f"SELECT count(*) FROM held WHERE board = ? {theirs}", board, *whose))


class Queue(NamedTuple):
    """The submissions that are held on one board."""

    total: int
    first: str | None
    """The id of the first that comes after the one given."""


def on_each(db: Transaction, prefix: str, after: str, player: str | None) -> dict[str, Queue]:
    """By name, for those of a family's boards that hold any."""
    theirs, whose = of_one(player)
    sql = f"""SELECT b.name, count(*), min(CASE WHEN h.id > ? THEN h.id END) FROM boards b CROSS JOIN held h
        WHERE b.deleted = 0 AND b.name BETWEEN ? AND ? AND h.board = b.id {theirs} GROUP BY b.name"""
    return {name: Queue(*queue) for name, *queue in db.rows(sql, after, *span(prefix), *whose)}


def undecided(db: Transaction, board: int) -> set[str]:
    """The periods that held submissions would count in."""
    rows = db.rows("SELECT DISTINCT periods FROM held WHERE board = ?", board)
    return {period for row in rows for period in row[0].split()}
