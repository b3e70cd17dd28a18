"""The journal: log entries that are durable, until the tables have taken them in.

A write is answered once its entry is here, which costs one row for a whole flush. The tables follow, in
large batches and in key order. On SQLite the journal is a file of its own, so that such a batch never
delays an answer.
"""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from live.record.database import Bulk, Record, Transaction

_TABLES = (
    """CREATE TABLE IF NOT EXISTS checkpoints (
        number BIGINT NOT NULL PRIMARY KEY, epoch BIGINT NOT NULL, count BIGINT NOT NULL, ticket BYTEA
        NOT NULL
    )""",
    """CREATE TABLE IF NOT EXISTS journal (
        number BIGINT NOT NULL, epoch BIGINT NOT NULL, count BIGINT NOT NULL, ticket BYTEA NOT NULL,
        follows BYTEA NOT NULL, entries BYTEA NOT NULL, PRIMARY KEY (number, epoch, count)
    )""",
)
_CHECKPOINTS = Bulk("checkpoints", "number", "epoch, count, ticket")
_read_entries = msgspec.msgpack.Decoder(list[bytes]).decode


class Checkpoint(NamedTuple):
    """How far a partition's log has been taken in, by the journal or by the tables."""

    epoch: int
    entries: int
    ticket: bytes
    """Of the last entry."""


class Batch(NamedTuple):
    """Consecutive entries of one partition's log."""

    partition: int
    start: Checkpoint
    end: Checkpoint
    entries: Sequence[bytes]


class Overtaken(Exception):
    """Another recorder has moved the checkpoint."""


def open_journal(database_url: str) -> Record:
    return Record(database_url + ".journal" if database_url.startswith("sqlite:") else database_url)


def prepare(journal: Record, tables: Record) -> None:
    """Make the journal, or start it afresh if it does not go on from the tables, as after a restore."""
    with journal.transaction(write=True) as db:
        if journal.postgres:
            db.run("SELECT pg_advisory_xact_lock(2)")
        for statement in _TABLES:
            db.run(statement)
        if journal.postgres:
            db.run("LOCK TABLE checkpoints, journal IN EXCLUSIVE MODE")
        with tables.transaction(write=False) as other:
            reached = dict(enumerate(cursors(other)))
        started = dict(reached)
        sql = "SELECT number, epoch, count, ticket, follows FROM journal ORDER BY number, epoch, count"
        for number, epoch, count, ticket, follows in db.rows(sql):
            if follows == reached[number].ticket:
                reached[number] = Checkpoint(epoch, count, ticket)
        if [*reached.values()] != checkpoints(db):
            db.run("DELETE FROM journal")
            db.put(_CHECKPOINTS, [(number, *cursor) for number, cursor in started.items()])


def checkpoints(db: Transaction) -> list[Checkpoint]:
    """How far the journal holds each partition's log."""
    return [
        Checkpoint(*row) for row in db.rows("SELECT epoch, count, ticket FROM checkpoints ORDER BY number")
    ]


def cursors(db: Transaction, partitions: range = range(256)) -> list[Checkpoint]:
    """How far the tables hold each partition's log. This one is read from the tables' database."""
    sql = "SELECT epoch, count, token FROM partitions WHERE number >= ? AND number < ? ORDER BY number"
    return [Checkpoint(*row) for row in db.rows(sql, partitions.start, partitions.stop)]


def append(db: Transaction, batches: Iterable[Batch]) -> None:
    """Moving the checkpoint by compare-and-swap fences out a rival recorder."""
    for partition, start, end, entries in sorted(batches):
        sql = """UPDATE checkpoints SET epoch = ?, count = ?, ticket = ? WHERE number = ? AND epoch = ?
            AND count = ?"""
        if not db.run(sql, *end, partition, start.epoch, start.entries):
            raise Overtaken
        packed = msgspec.msgpack.encode(entries)
        db.run("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?)", partition, *end, start.ticket, packed)


def begin_epochs(db: Transaction, ended: Mapping[int, Checkpoint]) -> dict[int, Checkpoint]:
    """From here on, nothing that Redis logged before can enter the record."""
    begun = {number: Checkpoint(later_than(old.epoch), 0, os.urandom(8)) for number, old in ended.items()}
    append(db, [Batch(number, old, begun[number], ()) for number, old in ended.items()])
    return begun


def later_than(epoch: int) -> int:
    """Epochs and terms are times, so they grow even after the record is restored from a backup."""
    return max(epoch + 1, time.time_ns() // 1000)


def after(db: Transaction, reached: Mapping[int, Checkpoint], most_bytes: int) -> list[Batch]:
    """What follows each of these cursors, up to about that size in all."""
    heads = checkpoints(db)
    behind = {number: cursor for number, cursor in reached.items() if heads[number][:2] > cursor[:2]}
    sql = """SELECT epoch, count, ticket, follows, entries FROM journal
        WHERE number = ? AND (epoch, count) > (?, ?) ORDER BY epoch, count LIMIT 200"""
    batches = []
    for number, start in behind.items():
        end, entries, room = start, [], most_bytes // len(behind)
        while room > 0 and end[:2] < heads[number][:2]:
            for epoch, count, ticket, follows, packed in db.rows(sql, number, *end[:2]) or [(0,) * 5]:
                if follows != end.ticket:  # Another recorder has applied them since the cursor was read.
                    raise Overtaken
                end, room = Checkpoint(epoch, count, ticket), room - len(packed)
                entries += _read_entries(packed)
                if room <= 0:
                    break
        batches.append(Batch(number, start, end, entries))
    return batches


def trim(db: Transaction, reached: Mapping[int, Checkpoint]) -> None:
    sql = "DELETE FROM journal WHERE number = ? AND (epoch, count) <= (?, ?)"
    db.run_each(sql, [(number, *cursor[:2]) for number, cursor in reached.items()])
