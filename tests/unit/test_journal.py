from contextlib import closing

import pytest

from live.ranking.effects import DocumentChanged
from live.ranking.encoding import write_entry
from live.record import documents, journal, tables
from live.record.backup import backup
from live.record.database import Record
from live.record.journal import Batch, Checkpoint, Overtaken
from live.record.migrate import migrate


class Pair:
    """An SQLite record and its journal. Each entry written here revokes one token."""

    def __init__(self, file):
        self.url = f"sqlite:///{file}"
        self.tables, self.journal = Record(self.url), journal.open_journal(self.url)
        migrate(self.tables)
        self.restart()

    def close(self):
        self.tables.close()
        self.journal.close()

    def restart(self):
        journal.prepare(self.journal, self.tables)

    def write(self, *tokens, partition=0):
        entries = [write_entry(0, DocumentChanged("revoked", token, "1", 0)) for token in tokens]
        with self.journal.transaction(write=True) as db:
            start = journal.checkpoints(db)[partition]
            end = Checkpoint(start.epoch, start.entries + len(tokens), tokens[-1].encode())
            batch = Batch(partition, start, end, entries)
            journal.append(db, [batch])
        return batch

    def waiting(self, most_bytes=2**20):
        with self.tables.transaction(write=False) as db, self.journal.transaction(write=False) as log:
            return journal.after(log, dict(enumerate(journal.cursors(db))), most_bytes)

    def apply(self, batches, trim=True):
        with self.tables.transaction(write=True) as db:
            tables.apply(db, batches, trail_span=0)
        with self.journal.transaction(write=True) as db:
            journal.trim(db, {batch.partition: batch.end for batch in batches if trim})

    def revoked(self):
        with self.tables.transaction(write=False) as db:
            return sorted(token for _, token, _ in documents.every(db))


@pytest.fixture
def pair(tmp_path):
    with closing(Pair(tmp_path / "record.db")) as pair:
        yield pair


def test_entries_come_back_in_order_by_partition_and_across_epochs(pair):
    first, other = pair.write("a", "b"), pair.write("x", partition=128)
    with pair.journal.transaction(write=True) as db:
        assert journal.begin_epochs(db, {0: first.end})[0].epoch > first.end.epoch
    last = pair.write("c")
    assert pair.waiting() == [Batch(0, first.start, last.end, [*first.entries, *last.entries]), other]


def test_a_long_journal_is_taken_in_bounded_steps(pair):
    written = [pair.write(token) for token in "abc"]
    for batch in written:
        assert pair.waiting(most_bytes=1) == [batch]
        pair.apply([batch])
    assert (pair.waiting(), pair.revoked()) == ([], ["a", "b", "c"])
    with pair.journal.transaction(write=False) as db:
        assert db.value("SELECT count(*) FROM journal") == 0


def test_a_rival_recorder_can_neither_append_nor_apply_nor_skip_a_batch(pair):
    batch = pair.write("a")
    pair.apply([batch])
    pair.write("b")
    with pytest.raises(Overtaken), pair.journal.transaction(write=True) as db:
        journal.append(db, [batch])
    with pytest.raises(Overtaken):
        pair.apply([batch])
    with pytest.raises(Overtaken), pair.journal.transaction(write=False) as db:
        journal.after(db, {0: batch.start}, 2**20)


def test_what_redis_logged_before_a_new_epoch_cannot_enter(pair):
    end = pair.write("a").end
    with pair.journal.transaction(write=True) as db:
        journal.begin_epochs(db, {0: end})
    with pytest.raises(Overtaken), pair.journal.transaction(write=True) as db:
        journal.append(db, [Batch(0, end, end._replace(entries=2), [b""])])


@pytest.mark.parametrize("trim", [False, True])
def test_a_restart_keeps_what_the_tables_lack(pair, trim):
    pair.apply([pair.write("a")], trim)
    unapplied = pair.write("b")
    pair.restart()
    assert pair.waiting() == [unapplied]


def test_a_journal_that_does_not_go_on_from_the_tables_starts_afresh(pair, tmp_path):
    kept = pair.write("a")
    backup(pair.url, tmp_path / "backup.db")
    pair.write("b")
    pair.apply(pair.waiting())
    pair.write("c")
    pair.tables.close()
    pair.tables = Record(f"sqlite:///{tmp_path}/backup.db")
    pair.restart()
    assert pair.waiting() == []
    assert pair.write("d").start == kept.end
    pair.apply(pair.waiting())
    assert pair.revoked() == ["a", "d"]


def test_an_entry_that_cannot_be_read_is_set_aside_and_its_neighbours_apply(pair):
    batch = pair.write("a", "b", "c")
    damaged = batch._replace(entries=[batch.entries[0], batch.entries[1][:-3], batch.entries[2]])
    with pair.tables.transaction(write=True) as db:
        assert tables.apply(db, [damaged], 0, pair.tables.engine.trouble).damaged == {0}
        assert db.value("SELECT entry FROM set_aside") == damaged.entries[1]
    assert pair.revoked() == ["a", "c"]


def test_one_boards_bad_effects_do_not_take_the_rest_of_their_flush_along(pair):
    batch = pair.write("a", "c")
    first, last = batch.entries
    unknown = write_entry(0, ["NoSuchEffect"])
    with pair.tables.transaction(write=True) as db:
        flush = first + unknown[1:] + last[1:]  # The time is one byte here.
        tables.apply(db, [batch._replace(entries=[flush])], 0, pair.tables.engine.trouble)
        assert db.value("SELECT entry FROM set_aside") == unknown
    assert pair.revoked() == ["a", "c"]
