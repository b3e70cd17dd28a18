import random
from bisect import bisect_left

import pytest

from live.ranking.pages import ShardPage, Slice, combine


def near(shard, key, before, after, named):
    """A shard's answer, from its sorted rungs. A rung's first byte is its result."""
    anchor = bisect_left(shard, key)
    start = max(0, anchor - before)
    rungs, above = shard[start : anchor + after], shard[start - 1][:1] if start else b""
    names = [b"name of " + rung for rung in rungs if named]
    return ShardPage(len(shard), anchor, start, rungs, names, above, bisect_left(shard, above))


@pytest.mark.parametrize("count", [1, 2, 5])
def test_the_shards_answers_make_the_page_of_the_sorted_list(count):
    rng = random.Random(count)
    for _ in range(300):
        whole = sorted(bytes([rng.randrange(6), player]) for player in range(rng.randint(1, 40)))
        shards = [[rung for rung in whole if rung[1] % count == own] for own in range(count)]
        place, before, after = rng.randrange(len(whole)), rng.randrange(6), rng.randint(1, 6)
        parts = [near(shard, whole[place], before, after, own == 0) for own, shard in enumerate(shards)]
        start = max(0, place - before)
        rungs = whole[start : place + after]
        rows = [(rung, b"name of " + rung if rung in shards[0] else b"") for rung in rungs]
        shared_rank = 1 + bisect_left(whole, rungs[0][:1])
        for tie, rank in (0, None), (1, shared_rank):
            page = combine(parts, (7,), start, place + after - start, tie)
            assert page == Slice(len(whole), start + 1, rank, rows, (7,))


def test_a_page_past_the_end_is_empty_and_has_the_total():
    parts = [near([b"\1a"], b"\xfe", 0, 5, False), near([], b"\xfe", 0, 5, False)]
    assert combine(parts, (), 1, 5, 1) == Slice(1, 2, 2, [], ())
