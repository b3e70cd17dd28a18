"""Which boards the record gives the janitor, and its changes to many rows."""

from asyncio import Semaphore
from contextlib import closing

from live.ranking.addresses import stored_id
from live.record.migrate import migrate
from live.record.sql.database import Record
from live.record.upkeep import chores
from live.runner import Turn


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


async def test_a_public_copy_is_purged_only_while_its_board_is_unchanged(tmp_path):
    def fill(db):
        columns = "id, name, home, public, decimals, document, due"
        db.run(f"INSERT INTO boards ({columns}) VALUES (1, 'arena', 0, 0, 0, 'thawed', 0)")
        rows = [(board, str(n)) for board in (1, stored_id(1, True)) for n in range(6000)]
        db.run_each("INSERT INTO players (board, player) VALUES (?, ?)", rows)

    with closing(Record(f"sqlite:///{tmp_path}/record.db")) as record:
        migrate(record)
        await record.write(fill)
        for document, copied in ("thawed once before", 6000), ("thawed", 0):
            await chores.purge_copy(record, 1, document, Turn(Semaphore(), Semaphore()))
            counts = dict(
                await record.read(lambda db: db.rows("SELECT board, count(*) FROM players GROUP BY 1"))
            )
            assert (counts[1], counts.get(stored_id(1, True), 0)) == (6000, copied)
