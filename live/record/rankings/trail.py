"""The trail: every change to an entry, and with it the attempts that were not logged.

Rows are kept for as long as `LIVE_TRAIL_FOR` says. On PostgreSQL the table is partitioned by time, and old
ones go by dropping a partition. Those of attempts that last as long as their board are in `lasting_trail`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from live.clock import SECOND
from live.ranking.addresses import Address, stored_id
from live.ranking.board import Board
from live.ranking.effects import Amended, Origin
from live.ranking.rungs import layout_of, pack
from live.record.sql.database import Bulk, Record, Transaction

TRIMS = 30
"""How many times the trail is trimmed during the time that it keeps a change."""
_TRAIL = Bulk(
    "trail",
    "board, player, recorded_at",
    "period, grp, score, at, result, before, frozen_since, attempt, sent",
)
_PARTITIONED_TRAIL = Bulk("trail", "", _TRAIL.columns)
"""Each partition has an index of its own, since `pg_restore --clean` cannot drop one that is inherited."""
LASTING = _TRAIL._replace(table="lasting_trail")


class Row(NamedTuple):
    """A change to one entry. A row without a period describes an attempt, and has its groups in `before`."""

    recorded_at: int
    address: Address
    result: bytes
    """Empty for a removal. In a row that expires, it is only the columns and the time."""
    before: bytes | None
    """None if version 0.1 wrote it."""
    attempt: int
    """The same number in all the rows of one."""
    sent: str | None
    """An `attempts.Sent`: empty unless an unlogged attempt made the change, and None before version 0.3."""


def part_span(record: Record, trail_for: int) -> int:
    """The time that one partition covers, or 0 where there are none."""
    return max(SECOND, trail_for // TRIMS) if record.postgres else 0


def add(db: Transaction, rows: Sequence[Sequence[Any]], span: int) -> None:
    if rows and span:
        for start in {row[2] // span * span for row in rows}:
            _cover(db, start, start + span)
    db.put(_PARTITIONED_TRAIL if span else _TRAIL, rows)


def add_amendment(
    db: Transaction, origin: Origin, amended: Amended, recorded_at: int, span: int, hidden_by: int = 0
) -> None:
    """For a change that Redis does not tell of. `hidden_by` is a freeze; none hides an archived entry."""
    layout, new = layout_of(origin.columns), amended.new
    key, ranking = (origin.board, amended.player, recorded_at), (amended.period, amended.group)
    score, at = (layout.units(new), layout.time(new)) if new else (None, None)
    results = new[: layout.head], layout.stored(amended.old)
    add(db, [(*key, *ranking, score, at, *results, hidden_by, 0, "")], span)


def _gaps(db: Transaction, start: int, until: int) -> list[tuple[int, int]]:
    gaps = []
    sql = "SELECT start, until FROM trail_parts WHERE until > ? AND start < ? ORDER BY start"
    for begins, ends in [*db.rows(sql, start, until), (until, until)]:
        if start < begins:
            gaps.append((start, begins))
        start = ends
    return gaps


def _cover(db: Transaction, start: int, until: int) -> None:
    """Attaching a partition, unlike creating one in place, does not wait for readers."""
    if _gaps(db, start, until):
        db.run("LOCK TABLE trail IN SHARE UPDATE EXCLUSIVE MODE")
        for begins, ends in _gaps(db, start, until):
            db.run(f"CREATE TABLE trail_{ends} (LIKE trail)")
            db.run(f"CREATE INDEX ON trail_{ends} ({_TRAIL.key})")
            db.run(f"ALTER TABLE trail ATTACH PARTITION trail_{ends} FOR VALUES FROM ({begins}) TO ({ends})")
            db.run("INSERT INTO trail_parts VALUES (?, ?)", begins, ends)


def drop_parts(db: Transaction, oldest: int) -> None:
    db.run("SET LOCAL lock_timeout = '1s'")  # Writers queue behind this, so it gives way to a long read.
    for (until,) in db.rows("DELETE FROM trail_parts WHERE until <= ? RETURNING until", oldest):
        db.run(f"DROP TABLE trail_{until}")


def of_player(db: Transaction, board: Board, player: str, most: int = 2**62) -> list[Row]:
    """The latest so many, oldest first."""
    return _latest(db, board, "board = ? AND player = ?", (board.id, player), most)[::-1]


def history(
    db: Transaction, board: Board, address: Address, player: str, before: int, limit: int, hide: int
) -> list[Row]:
    """Newest first. Changes made under the freeze `hide` give way to those of the public copy."""
    condition = (
        "board = ? AND player = ? AND recorded_at < ? AND period = ? AND grp = ? AND frozen_since <> ?"
    )
    sources = [(board.id, hide), (stored_id(board.id, True), -1)] if hide else [(board.id, -1)]
    values = [(copy, player, before, address.period, address.group, skip) for copy, skip in sources]
    rows = [row for own in values for row in _latest(db, board, condition, own, limit)]
    return sorted(rows, key=_time, reverse=True)[:limit]


def _latest(db: Transaction, board: Board, condition: str, values: Sequence[object], limit: int) -> list[Row]:
    rows = []
    for table in _TRAIL.table, LASTING.table:
        sql = f"""SELECT recorded_at, period, grp, score, at, result, before, attempt, sent FROM {table}
            WHERE {condition} ORDER BY recorded_at DESC LIMIT ?"""
        for recorded_at, period, group, score, at, result, before, ahead, sent in db.rows(
            sql, *values, limit
        ):
            result = whole_result(board, period, score, at, result)
            rows.append(
                Row(recorded_at, Address(period, group), result, before, recorded_at + (ahead or 0), sent)
            )
    return sorted(rows, key=_time, reverse=True)[:limit]


def whole_result(board: Board, period: str, score: int | None, at: int, result: bytes) -> bytes:
    """A row that expires leaves out of its result what has columns of its own."""
    if score is None or len(result) >= board.layout.head:
        return result
    return pack([board.during(period).layout.sign * score]) + result + pack([at])


def _time(row: Row) -> int:
    return row.recorded_at
