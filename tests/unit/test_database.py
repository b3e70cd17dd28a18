import sqlite3
from contextlib import closing

import pytest

from live.record.sql import database
from live.record.sql.database import Record, has_wal_reset_bug


@pytest.fixture
def record(tmp_path):
    with closing(Record(f"sqlite:///{tmp_path}/record.db")) as record:
        with record.transaction(write=True) as db:
            db.run("CREATE TABLE numbers (number)")
        yield record


def test_the_versions_with_the_wal_reset_bug_are_known():
    assert all(map(has_wal_reset_bug, [(3, 40, 1), (3, 44, 5), (3, 45, 0), (3, 50, 6), (3, 51, 2)]))
    assert not any(map(has_wal_reset_bug, [(3, 44, 6), (3, 50, 7), (3, 51, 3), (3, 52, 0)]))


def test_no_commit_from_any_process_overlaps_a_checkpoint(record, tmp_path, monkeypatch):
    refusals = []

    def commit_meanwhile():
        with closing(sqlite3.connect(tmp_path / "record.db", timeout=0)) as other:
            try:
                other.executescript("INSERT INTO numbers VALUES (1)")
            except sqlite3.OperationalError as error:
                refusals.append(str(error))

    monkeypatch.setattr(database, "has_wal_reset_bug", lambda _: True)
    monkeypatch.setattr(record, "_copy_log", commit_meanwhile)
    record.checkpoint()
    assert refusals == ["database is locked"]


@pytest.mark.parametrize("write", [False, True])
def test_no_connection_checkpoints_by_itself_and_each_syncs_fully(record, write):
    with record.transaction(write) as db:
        assert (db.value("PRAGMA wal_autocheckpoint"), db.value("PRAGMA fullfsync")) == (0, 1)


def test_the_log_is_reused_after_a_checkpoint(record, tmp_path):
    sizes = []
    for _ in range(4):
        with record.transaction(write=True) as db:
            db.run("INSERT INTO numbers VALUES (zeroblob(500000))")
        record.checkpoint()
        sizes.append((tmp_path / "record.db-wal").stat().st_size)
    assert sizes[-1] < 1.5 * sizes[0]
