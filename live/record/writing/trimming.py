"""How long the journal keeps what the tables have taken in. It holds erased players, so that is short."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from live.record.sql.database import Record, Transaction
from live.record.writing.journal import LogRun

KEPT_FOR = 600
"""Seconds."""
KEPT_BYTES = 64 * 2**20
"""For each recorder: about a million changes. Repairing more would take as long as a large rebuild."""
_SPAN = 5
_DROPPED_AT_ONCE = 2**20
"""Bytes. Writes wait for the journal meanwhile."""


class _Taken(NamedTuple):
    """A row of `journal_taken`."""

    number: int
    span: int
    epoch: int
    entries: int
    size: int


def note_taken(db: Transaction, runs: Iterable[LogRun]) -> None:
    sql = """INSERT INTO journal_taken VALUES (?, ?, ?, ?, ?) ON CONFLICT (number, span)
        DO UPDATE SET epoch = excluded.epoch, count = excluded.count,
            size = journal_taken.size + excluded.size"""
    span = int(time.time() // _SPAN)
    db.run_each(sql, [(run.partition, span, *run.end.place, sum(map(len, run.entries))) for run in runs])


async def trim(journal: Record, share: range) -> None:
    for taken in await journal.read(_expired, share):
        steps = 1 + taken.size // _DROPPED_AT_ONCE
        for steps_left in range(steps, 0, -1):
            await journal.write(_drop_some, taken, steps_left)


def _expired(db: Transaction, share: range) -> list[_Taken]:
    """Oldest first. A span that lies in the future counts as old once the clock is far enough from it."""
    sql = "SELECT * FROM journal_taken WHERE number >= ? AND number < ? ORDER BY span DESC"
    expired, room = [], KEPT_BYTES
    for taken in map(_Taken._make, db.rows(sql, share.start, share.stop)):
        if room < 0 or abs(time.time() - taken.span * _SPAN) > KEPT_FOR:
            expired.append(taken)
        room -= taken.size
    return expired[::-1]


def _drop_some(db: Transaction, taken: _Taken, steps_left: int) -> None:
    older = "FROM journal WHERE number = ? AND (epoch, count) <= (?, ?)"
    values = taken.number, taken.epoch, taken.entries
    if steps_left == 1:
        db.run(f"DELETE {older}", *values)
        db.run("DELETE FROM journal_taken WHERE number = ? AND span = ?", taken.number, taken.span)
    else:
        share = db.value(f"SELECT count(*) {older}", *values) // steps_left
        sql = f"SELECT epoch, count {older} ORDER BY epoch, count LIMIT 1 OFFSET ?"
        for edge in db.rows(sql, *values, share):
            db.run(f"DELETE {older}", taken.number, *edge)
