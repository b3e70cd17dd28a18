"""The trail: every change to an entry, for as long as `LIVE_TRAIL_FOR` says.

On PostgreSQL it is partitioned by time, and old changes go by dropping a partition.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from live.clock import SECOND
from live.ranking.addresses import Address, stored_id
from live.ranking.corrections import Past
from live.ranking.effects import Amended, Origin
from live.ranking.rungs import layout_of
from live.record.sql.database import Bulk, Record, Transaction

TRIMS = 30
"""How many times the trail is trimmed during the time that it keeps a change."""
_TRAIL = Bulk("trail", "board, player, recorded_at", "period, grp, score, at, result, before, frozen_since")
_PARTITIONED_TRAIL = Bulk("trail", "", _TRAIL.columns)
"""Each partition has an index of its own, since `pg_restore --clean` cannot drop one that is inherited."""


class Change(NamedTuple):
    recorded_at: int
    result: bytes


def part_span(record: Record, trail_for: int) -> int:
    """The time that one partition covers, or 0 where there are none."""
    return max(SECOND, trail_for // TRIMS) if record.postgres else 0


def add(db: Transaction, rows: Sequence[Sequence[Any]], span: int) -> None:
    if rows and span:
        for start in {row[2] // span * span for row in rows}:
            _cover(db, start, start + span)
    db.put(_PARTITIONED_TRAIL if span else _TRAIL, rows)


def add_removal(db: Transaction, origin: Origin, amended: Amended, recorded_at: int, span: int) -> None:
    """For an archived entry, whose removal Redis has no change to tell of."""
    key = origin.board, amended.player, recorded_at
    before = layout_of(origin.columns).stored(amended.old)
    add(db, [(*key, amended.period, amended.group, None, None, b"", before, origin.frozen_since)], span)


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


def of_player(db: Transaction, board: int, player: str) -> list[Past]:
    """Oldest first."""
    sql = "SELECT period, grp, recorded_at, result, before FROM trail WHERE board = ? AND player = ?"
    rows = db.rows(sql + " ORDER BY recorded_at", board, player)
    return [Past(Address(period, group), *rest) for period, group, *rest in rows]


def history(
    db: Transaction, board: int, address: Address, player: str, before: int, limit: int, hide: int
) -> list[Change]:
    """Newest first. Changes made under the freeze `hide` give way to those of the public copy."""
    sql = """SELECT recorded_at, result FROM trail WHERE board = ? AND player = ? AND recorded_at < ?
        AND period = ? AND grp = ? AND frozen_since <> ? ORDER BY recorded_at DESC LIMIT ?"""
    sources = [(board, hide), (stored_id(board, True), -1)] if hide else [(board, -1)]
    rows = (
        db.rows(sql, copy, player, before, address.period, address.group, skip, limit)
        for copy, skip in sources
    )
    return sorted((Change(*row) for found in rows for row in found), reverse=True)[:limit]
