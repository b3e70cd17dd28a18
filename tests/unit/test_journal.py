from contextlib import closing

import pytest

from live.ranking.effects import DocumentChanged
from live.ranking.encoding import write_entry
from live.record import documents
from live.record.migrate import migrate
from live.record.sql.database import Record
from live.record.writing import applying, journal, trimming
from live.record.writing.backup import backup
from live.record.writing.journal import Checkpoint, CheckpointMoved, LogRun


class Pair:
    """An SQLite record and its journal. Each entry written here revokes one token."""

    def __init__(self, file=None, url=None):
        self.url = url or f"sqlite:///{file}"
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
            batch = LogRun(partition, start, end, entries)
            journal.append(db, [batch])
        return batch

    def waiting(self, most_bytes=2**20):
        with self.tables.transaction(write=False) as db, self.journal.transaction(write=False) as log:
            return journal.after(log, dict(enumerate(journal.cursors(db))), most_bytes).runs

    def apply(self, batches, noted=True):
        with self.tables.transaction(write=True) as db:
            applying.apply(db, batches, [], trail_span=0)
        with self.journal.transaction(write=True) as db:
            trimming.note_taken(db, batches if noted else [])

    async def trim(self, seconds_later=0):
        with self.journal.transaction(write=True) as db:
            db.run("UPDATE journal_taken SET span = span - ?", seconds_later // 5)
        await trimming.trim(self.journal, range(256))

    def since(self, checkpoint, most_bytes=2**20):
        with self.journal.transaction(write=False) as db:
            return journal.since(db, 0, checkpoint, most_bytes)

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
        assert journal.begin_epochs(db, {0: first.end}, afresh=True)[0].epoch > first.end.epoch
    last = pair.write("c")
    assert pair.waiting() == [LogRun(0, first.start, last.end, [*first.entries, *last.entries]), other]


def test_a_long_journal_is_taken_in_bounded_steps(pair):
    written = [pair.write(token) for token in "abc"]
    for batch in written:
        assert pair.waiting(most_bytes=1) == [batch]
        pair.apply([batch])
    assert (pair.waiting(), pair.revoked()) == ([], ["a", "b", "c"])


async def test_what_the_tables_have_is_kept_for_ten_minutes_and_what_they_lack_for_good(pair):
    taken, waiting = pair.write("a"), pair.write("b")
    pair.apply([taken])
    await pair.trim(seconds_later=590)
    assert pair.since(taken.start) == [*taken.entries, *waiting.entries]
    await pair.trim(seconds_later=15)
    assert (pair.since(taken.start), pair.waiting()) == (None, [waiting])


async def test_the_oldest_go_sooner_when_much_is_kept(pair, monkeypatch):
    monkeypatch.setattr(trimming, "KEPT_BYTES", 10)
    monkeypatch.setattr(trimming, "_DROPPED_AT_ONCE", 70)
    old = [pair.write(token) for token in "abcdefg"]
    pair.apply(old)
    await pair.trim(seconds_later=10)
    pair.apply([new := pair.write("z")])
    await pair.trim()
    assert (pair.since(old[-1].start), pair.since(new.start)) == (None, new.entries)


def test_only_a_checkpoint_in_the_chain_since_the_last_rebuild_can_be_caught_up_from(pair):
    first = pair.write("a")
    assert (pair.since(first.end), pair.since(first.start, most_bytes=1)) == ([], None)
    assert pair.since(first.end._replace(ticket=b"another")) is None
    for afresh in False, True:
        with pair.journal.transaction(write=True) as db:
            journal.begin_epochs(db, {0: journal.checkpoints(db)[0]}, afresh)
        assert (pair.since(first.start) is None) == afresh


async def test_a_rival_recorder_can_neither_append_nor_apply_nor_skip_a_batch(pair):
    batch = pair.write("a")
    pair.apply([batch])
    await pair.trim(seconds_later=700)
    pair.write("b")
    with pytest.raises(CheckpointMoved), pair.journal.transaction(write=True) as db:
        journal.append(db, [batch])
    with pytest.raises(CheckpointMoved):
        pair.apply([batch])
    with pytest.raises(CheckpointMoved), pair.journal.transaction(write=False) as db:
        journal.after(db, {0: batch.start}, 2**20)


def test_what_redis_logged_before_a_new_epoch_cannot_enter(pair):
    end = pair.write("a").end
    with pair.journal.transaction(write=True) as db:
        journal.begin_epochs(db, {0: end}, afresh=False)
    with pytest.raises(CheckpointMoved), pair.journal.transaction(write=True) as db:
        journal.append(db, [LogRun(0, end, end._replace(entries=2), [b""])])


@pytest.mark.parametrize("noted", [False, True])
def test_a_restart_keeps_what_the_tables_lack(pair, noted):
    pair.apply([pair.write("a")], noted)
    unapplied = pair.write("b")
    pair.restart()
    assert pair.waiting() == [unapplied]


def test_a_start_keeps_the_journal_while_another_servers_tables_move_on(postgres, monkeypatch):
    with closing(Pair(url=postgres.new_database())) as pair:
        first, second, read_cursors = pair.write("a"), pair.write("b"), journal.cursors

        def overtaken(db):
            found = read_cursors(db)
            pair.apply([first])
            return found

        with monkeypatch.context() as patch:
            patch.setattr(journal, "cursors", overtaken)
            pair.restart()
        assert pair.waiting() == [second]


def test_a_journal_that_does_not_go_on_from_the_tables_starts_afresh(pair, tmp_path):
    kept = pair.write("a")
    backup(pair.url, tmp_path / "backup.db", [])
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
        assert applying.apply(db, [damaged], [], 0, pair.tables.engine.trouble).damaged == {0}
        assert db.value("SELECT entry FROM set_aside") == damaged.entries[1]
    assert pair.revoked() == ["a", "c"]


def test_one_boards_bad_effects_do_not_take_the_rest_of_their_flush_along(pair):
    batch = pair.write("a", "c")
    first, last = batch.entries
    unknown = write_entry(0, ["NoSuchEffect"])
    with pair.tables.transaction(write=True) as db:
        flush = first + unknown[1:] + last[1:]  # The time is one byte here.
        applying.apply(db, [batch._replace(entries=[flush])], [], 0, pair.tables.engine.trouble)
        assert db.value("SELECT entry FROM set_aside") == unknown
    assert pair.revoked() == ["a", "c"]
