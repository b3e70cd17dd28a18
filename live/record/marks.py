"""What ties the record to one Redis: its identity, its recorders, and how far it holds each log."""

import os
import time
from collections.abc import Iterable
from typing import NamedTuple

from live.record.database import Bulk, Transaction


class Mark(NamedTuple):
    epoch: int
    entries: int
    token: bytes
    """Of the last entry."""


class Overtaken(Exception):
    """Another recorder has moved the mark."""


def identity(db: Transaction) -> tuple[str, str]:
    """The record's id, and its secret."""
    return tuple(db.rows("SELECT id, secret FROM identity")[0])


def read(db: Transaction) -> list[Mark]:
    return [Mark(*row) for row in db.rows("SELECT epoch, count, token FROM partitions ORDER BY number")]


def move(db: Transaction, partition: int, old: Mark, new: Mark) -> None:
    sql = "UPDATE partitions SET epoch = ?, count = ?, token = ? WHERE number = ? AND epoch = ? AND count = ?"
    if not db.run(sql, *new, partition, old.epoch, old.entries):
        raise Overtaken


def begin_epochs(db: Transaction, marks: Iterable[tuple[int, Mark]]) -> dict[int, Mark]:
    """From here on, nothing that Redis logged before can enter the record."""
    begun = {}
    for partition, old in sorted(marks):
        begun[partition] = Mark(later_than(old.epoch), 0, os.urandom(8))
        move(db, partition, old, begun[partition])
    return begun


def later_than(epoch: int) -> int:
    """Epochs and terms are times, so they grow even after the record is restored from a backup."""
    return max(epoch + 1, time.time_ns() // 1000)


def beat(db: Transaction, recorder: str, until: int) -> None:
    """Only on PostgreSQL, where there can be several."""
    _end_stalled(db)
    db.put(Bulk("recorders", "name", "until"), [(recorder, until)])


def _end_stalled(db: Transaction) -> None:
    """A recorder that hangs in mid-commit would keep its locks from whoever takes over."""
    db.rows(
        """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE application_name = 'live' AND usename = current_user AND wait_event = 'ClientRead'
            AND state_change < now() - interval '3 seconds' AND pid IN (
                SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity
                WHERE application_name = 'live' AND datname = current_database() AND wait_event_type = 'Lock'
            )"""
    )


def leave(db: Transaction, recorder: str) -> None:
    db.run("DELETE FROM recorders WHERE name = ?", recorder)


def recorders(db: Transaction, now: int) -> dict[str, int]:
    return dict(db.rows("SELECT name, until FROM recorders WHERE until > ?", now))
