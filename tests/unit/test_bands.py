import random
import struct
from bisect import bisect_left, bisect_right
from collections import Counter

import pytest

from live.ranking.bands import EdgeFinder, Spread
from live.ranking.rungs import pack

SHAPES = {
    "uniform": lambda rng: rng.randrange(10**9),
    "heavy-tailed": lambda rng: -int(10 * rng.paretovariate(0.8)),
    "lap times": lambda rng: 81_000_000 + int(rng.gauss(0, 40_000)),
    "clusters": lambda rng: rng.choice([0, 10**6, 10**12]) + int(rng.expovariate(0.001)),
}


def spread_of(scores, edges_from=None):
    finder = EdgeFinder()
    finder.add(sorted(Counter(edges_from or scores).items()))
    edges = Spread.unpack_edges(finder.packed())
    shards = [[0] * (len(edges) + 1) for _ in range(3)]
    for index, score in enumerate(scores):
        shards[index % 3][bisect_right(edges, score)] += 1
    return Spread(edges, [struct.pack(f">{len(counts)}I", *counts) for counts in shards], max(scores))


@pytest.mark.parametrize("shape", SHAPES)
def test_an_estimate_is_within_one_percent_and_its_range_holds_the_rank(shape):
    rng = random.Random(1)
    scores = sorted(SHAPES[shape](rng) for _ in range(60_000))
    spread = spread_of(scores, edges_from=rng.sample(scores, 30_000))
    assert not spread.is_coarse(leaders=5000)
    for score in rng.sample(scores[5000:], 2000):
        first, last = bisect_left(scores, score) + 1, bisect_right(scores, score)
        rank, low, high = spread.estimate(pack([score, 0]), shared=False)
        assert low <= first <= last <= high
        assert first - max(50, first / 100) <= rank <= last + max(50, last / 100)


def test_bands_that_the_scores_have_moved_out_of_are_coarse_but_a_tie_is_not():
    assert spread_of(range(50_000, 70_000), edges_from=range(20_000)).is_coarse(leaders=5000)
    assert not spread_of([*range(6000), *[6000] * 50_000]).is_coarse(leaders=5000)
