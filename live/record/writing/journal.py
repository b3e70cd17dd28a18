"""The journal: log entries that are durable, until the tables have taken them in and for a while after.

A write is answered once its entry is here, which costs one row for a whole flush. The tables follow, in
large batches and in key order. On SQLite the journal is a file of its own, so that such a batch never
delays an answer. What is kept tells where a Redis that has gone back in time differs from the record.
"""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from live.ranking.encoding import write_entry
from live.record.sql.database import Bulk, Record, Transaction

_TABLES = (
    """CREATE TABLE IF NOT EXISTS checkpoints (
        number BIGINT NOT NULL PRIMARY KEY, epoch BIGINT NOT NULL, count BIGINT NOT NULL, ticket BYTEA
        NOT NULL
    )""",
    """CREATE TABLE IF NOT EXISTS journal (
        number BIGINT NOT NULL, epoch BIGINT NOT NULL, count BIGINT NOT NULL, ticket BYTEA NOT NULL,
        follows BYTEA NOT NULL, entries BYTEA NOT NULL, PRIMARY KEY (number, epoch, count)
    )""",
    # How far the tables had got with a partition in each span of time, and how many bytes they took in it.
    """CREATE TABLE IF NOT EXISTS journal_taken (
        number BIGINT NOT NULL, span BIGINT NOT NULL, epoch BIGINT NOT NULL, count BIGINT NOT NULL,
        size BIGINT NOT NULL, PRIMARY KEY (number, span)
    )""",
)
_CHECKPOINTS = Bulk("checkpoints", "number", "epoch, count, ticket")
_PARTITIONS = 256
_IN_USE = "epoch > 0 OR count > 0"
"""Most servers use one or two, and each row that is read has to wait for the interpreter's lock."""
_read_entries = msgspec.msgpack.Decoder(list[bytes]).decode


class Checkpoint(NamedTuple):
    """How far a partition's log has been taken in, by the journal or by the tables."""

    epoch: int
    entries: int
    ticket: bytes
    """Of the last entry."""

    @property
    def place(self) -> tuple[int, int]:
        """What orders the checkpoints of one partition."""
        return self.epoch, self.entries


class LogRun(NamedTuple):
    """Consecutive entries of one partition's log."""

    partition: int
    start: Checkpoint
    end: Checkpoint
    entries: Sequence[bytes]


class Following(NamedTuple):
    runs: list[LogRun]
    has_more: bool


class CheckpointMoved(Exception):
    """Another recorder has moved the checkpoint."""


def open_journal(database_url: str) -> Record:
    url = database_url + ".journal" if database_url.startswith("sqlite:") else database_url
    return Record(url, cache_mib=4)  # Its writer only appends, and drops what is oldest.


def prepare(journal: Record, tables: Record) -> None:
    """Make the journal, or start it afresh if it does not go on from the tables, as after a restore."""
    with journal.transaction(write=True) as db:
        if journal.postgres:
            db.run("SELECT pg_advisory_xact_lock(2)")
        for statement in _TABLES:
            db.run(statement)
        if journal.postgres:
            db.run("LOCK TABLE checkpoints, journal IN EXCLUSIVE MODE")
        # Another server's tables may be moving on, so this must be read before their cursors are.
        taken = db.rows("SELECT number, epoch, count FROM journal_taken")
        with tables.transaction(write=False) as other:
            started = dict(enumerate(cursors(other)))
        have_gone_back = any(started[number].place < (epoch, count) for number, epoch, count in taken)
        heads, is_made = checkpoints(db), db.value("SELECT 1 FROM checkpoints LIMIT 1")
        goes_on = is_made and all(_leads(db, number, at, heads[number]) for number, at in started.items())
        if have_gone_back or not goes_on:
            db.run("DELETE FROM journal")
            db.run("DELETE FROM journal_taken")
            db.put(_CHECKPOINTS, [(number, *cursor) for number, cursor in started.items()])


def _leads(db: Transaction, number: int, start: Checkpoint, end: Checkpoint) -> bool:
    """Whether a partition's entries lead from one checkpoint to the other."""
    sql = """SELECT epoch, count, ticket, follows FROM journal WHERE number = ? AND (epoch, count) > (?, ?)
        ORDER BY epoch, count"""
    for epoch, count, ticket, follows in db.rows(sql, number, *start.place) if start != end else ():
        if follows == start.ticket:
            start = Checkpoint(epoch, count, ticket)
    return start == end


def checkpoints(db: Transaction) -> list[Checkpoint]:
    """How far the journal holds each partition's log."""
    return _by_number(db.rows(f"SELECT number, epoch, count, ticket FROM checkpoints WHERE {_IN_USE}"))


def cursors(db: Transaction) -> list[Checkpoint]:
    """How far the tables hold each partition's log. This one is read from the tables' database."""
    return _by_number(db.rows(f"SELECT number, epoch, count, token FROM partitions WHERE {_IN_USE}"))


def _by_number(rows: Iterable[Sequence[Any]]) -> list[Checkpoint]:
    found = [Checkpoint(0, 0, b"")] * _PARTITIONS
    for number, *checkpoint in rows:
        found[number] = Checkpoint(*checkpoint)
    return found


def append(db: Transaction, batches: Iterable[LogRun]) -> None:
    """Moving the checkpoint by compare-and-swap fences out a rival recorder."""
    for partition, start, end, entries in sorted(batches):
        sql = """UPDATE checkpoints SET epoch = ?, count = ?, ticket = ? WHERE number = ? AND epoch = ?
            AND count = ?"""
        if not db.run(sql, *end, partition, start.epoch, start.entries):
            raise CheckpointMoved
        packed = msgspec.msgpack.encode(entries)
        db.run("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?)", partition, *end, start.ticket, packed)


def begin_epochs(db: Transaction, ended: Mapping[int, Checkpoint], afresh: bool) -> dict[int, Checkpoint]:
    """From here on, nothing that Redis logged before can enter the record.

    `afresh` is for a rebuild, which may be ridding Redis of what no entry names. A run with no entries
    marks that, and no Redis from before it is repaired.
    """
    entries = () if afresh else (write_entry(0),)
    begun = {number: Checkpoint(later_than(old.epoch), 0, os.urandom(8)) for number, old in ended.items()}
    append(db, [LogRun(number, old, begun[number], entries) for number, old in ended.items()])
    return begun


def later_than(epoch: int) -> int:
    """Epochs and terms are times, so they grow even after the record is restored from a backup."""
    return max(epoch + 1, time.time_ns() // 1000)


def after(db: Transaction, reached: Mapping[int, Checkpoint], most_bytes: int) -> Following:
    """What follows each of these cursors, up to about that size in all."""
    heads = checkpoints(db)
    behind = {number: cursor for number, cursor in reached.items() if heads[number].place > cursor.place}
    sql = """SELECT epoch, count, ticket, follows, entries FROM journal
        WHERE number = ? AND (epoch, count) > (?, ?) ORDER BY epoch, count LIMIT 200"""
    batches = []
    for number, start in behind.items():
        end, entries, room = start, [], most_bytes // len(behind)
        while room > 0 and end.place < heads[number].place:
            # If rows are missing, another recorder has applied them since the cursor was read.
            if not (rows := db.rows(sql, number, *end.place)):
                raise CheckpointMoved
            for epoch, count, ticket, follows, packed in rows:
                if follows != end.ticket:
                    raise CheckpointMoved
                end, room = Checkpoint(epoch, count, ticket), room - len(packed)
                entries += _read_entries(packed)
                if room <= 0:
                    break
        batches.append(LogRun(number, start, end, entries))
    return Following(batches, any(run.end.place < heads[run.partition].place for run in batches))


def since(db: Transaction, number: int, start: Checkpoint, most_bytes: int) -> list[bytes] | None:
    """All of a partition's entries after a checkpoint. None unless they are all here, and not too many."""
    sql = """SELECT epoch, count, ticket, follows, entries FROM journal
        WHERE number = ? AND (epoch, count) > (?, ?) ORDER BY epoch, count"""
    found: list[bytes] = []
    with closing(db.batches(sql, (number, *start.place), 100)) as batches:
        for epoch, count, ticket, follows, packed in chain.from_iterable(batches):
            entries, most_bytes = _read_entries(packed), most_bytes - len(packed)
            if follows != start.ticket or not entries or most_bytes < 0:
                return None
            start = Checkpoint(epoch, count, ticket)
            found += entries
    return found if start == checkpoints(db)[number] else None
