import random
from operator import itemgetter

import pytest

from live.record.sql.rows import in_order


@pytest.mark.parametrize("size", [0, 10, 4001, 30_000])
@pytest.mark.parametrize("kinds", [1, 7, 10**6])
def test_rows_are_sorted_and_those_with_equal_keys_keep_their_order(size, kinds):
    chance = random.Random(size)
    rows = [(chance.randrange(kinds), chance.random()) for _ in range(size)]
    assert in_order(rows) == sorted(rows)
    assert in_order(rows, itemgetter(0)) == sorted(rows, key=itemgetter(0))
