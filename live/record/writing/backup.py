"""A copy of an SQLite record in one file, with all that its journal held."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from live.record.sql.database import Record
from live.record.writing import applying, journal


def backup(database_url: str, file: Path, note_takers: Sequence[applying.NoteTaker]) -> None:
    """The record may be in use. The journal is read as it stood before the tables are copied."""
    with closing(Record(database_url)) as record:
        if not Path(database_url.removeprefix("sqlite:///") + ".journal").exists():
            return record.backup(file)
        with closing(journal.open_journal(database_url)) as log, log.transaction(write=False) as waiting:
            journal.checkpoints(waiting)  # The first read fixes the snapshot.
            record.backup(file)
            with closing(Record(f"sqlite:///{file}")) as copy, copy.transaction(write=True) as db:
                while batches := journal.after(waiting, dict(enumerate(journal.cursors(db))), 2**24).runs:
                    applying.apply(db, batches, note_takers, trail_span=0)
