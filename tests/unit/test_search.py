from contextlib import closing

from live.ranking.addresses import Address
from live.ranking.searching import Wanted
from live.record.migrate import migrate
from live.record.rankings import search
from live.record.sql.database import Bulk, Record


def test_a_search_does_not_walk_the_names_that_come_before_its_own(tmp_path):
    with closing(Record(f"sqlite:///{tmp_path}/record.db")) as record:
        migrate(record)
        with record.transaction(write=True) as db:
            names = [(1, f"p{n}", f"name{n:05}", f"id{n}") for n in range(5000)]
            db.put(Bulk("players", "board, player", "name_key, id_key"), names)
            entry = 1, "all", "p4999", "", 0, 0, b"member"
            db.put(Bulk("entries", "board, period, player, grp", "score, at, member"), [entry])
            steps = []
            db._connection.set_progress_handler(lambda: steps.append(1), 1)
            found = search.matches(db, 1, 1, Address("all"), Wanted.typed("name04999"))
        assert found.matches == [(False, b"member")]
        assert len(steps) < 1000
