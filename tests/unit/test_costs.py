"""What a read is charged before it runs."""

from live.derived.listing import PartsQuery
from live.web import costs


def test_a_deep_page_of_parts_pays_for_the_rows_that_it_skips():
    cost = costs.of("GET /v1/boards/{board}/parts", PartsQuery)
    charged = [cost.rows(PartsQuery(player="red", limit=1, after=n), None) for n in (0, 5000, 10**12)]
    assert charged == [1, 101, 2001]
