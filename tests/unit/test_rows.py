import random
from contextlib import closing
from operator import itemgetter

import pytest

from live.record.sql.database import Bulk, Record
from live.record.sql.rows import in_order


@pytest.mark.parametrize("size", [0, 10, 4001, 30_000])
@pytest.mark.parametrize("kinds", [1, 7, 10**6])
def test_rows_are_sorted_and_those_with_equal_keys_keep_their_order(size, kinds):
    chance = random.Random(size)
    rows = [(chance.randrange(kinds), chance.random()) for _ in range(size)]
    assert in_order(rows) == sorted(rows)
    assert in_order(rows, itemgetter(0)) == sorted(rows, key=itemgetter(0))


@pytest.mark.parametrize("varying", [(), (0,), (1, 2), (0, 1, 2)])
def test_many_rows_are_stored_whichever_of_their_columns_are_all_alike(tmp_path, varying):
    kinds = int, str, lambda number: b"%d" % number
    rows = [tuple(kind(n if at in varying else 7) for at, kind in enumerate(kinds)) for n in range(250)]
    with closing(Record(f"sqlite:///{tmp_path}/record.db")) as record, record.transaction(write=True) as db:
        db.run("CREATE TABLE kept (number BIGINT, word TEXT, data BLOB)")
        db.put(Bulk("kept", "", "number, word, data"), rows)
        assert db.rows("SELECT * FROM kept ORDER BY rowid") == rows
