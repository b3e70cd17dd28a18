"""Which boards the record gives the janitor."""

from contextlib import closing

from live.record.migrate import migrate
from live.record.sql.database import Record
from live.record.upkeep import chores


def test_a_board_counts_as_woken_until_a_look_at_it_has_succeeded(tmp_path):
    with closing(Record(f"sqlite:///{tmp_path}/record.db")) as record:
        migrate(record)
        with record.transaction(write=True) as db:
            columns = "id, name, home, public, decimals, document, due"
            db.run(f"INSERT INTO boards ({columns}) VALUES (1, 'arena', 0, 0, 0, '', 0)")
            woken = []
            for now, has_failed in enumerate([True, True, False, True, False], 1):
                (due,) = chores.waiting(db, now, range(256), 0).boards
                woken.append(due.woken)
                chores.put_off(db, due, now + 1, has_failed)
    assert woken == [True, True, True, False, False]
