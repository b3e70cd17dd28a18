from hypothesis import given, settings
from hypothesis import strategies as st

from live.ranking.diffs import Churn
from live.ranking.rungs import Layout, pack
from live.wire import MAX_UNITS

quick = settings(derandomize=True, deadline=None, max_examples=200)
numbers = st.integers(-2, 2) | st.integers(-MAX_UNITS, MAX_UNITS)
players = st.text(st.sampled_from("a\x01é😀"), min_size=1, max_size=3)
results = st.tuples(numbers, numbers, st.integers(0, 2), players, st.sampled_from([b"", b'\0{"a":1}']))
keys = st.binary(min_size=1, max_size=2).map(lambda key: b"\x80" + key)


@quick
@given(st.lists(results, unique_by=lambda result: result[3]))
def test_rungs_sort_as_their_results_do_and_give_them_back(results):
    layout = Layout([(-1, 0), (1, 0)])
    rungs = sorted(
        pack([-score, sub, at]) + player.encode() + meta for score, sub, at, player, meta in results
    )
    expected = sorted(results, key=lambda result: (-result[0], result[1], result[2], result[3].encode()))
    entries = [layout.entry(rung) for rung in rungs]
    assert [(entry.score, *entry.subscores, entry.player, bool(entry.meta)) for entry in entries] == [
        (score, sub, player, bool(meta)) for score, sub, _, player, meta in expected
    ]


@quick
@given(st.sets(keys), st.sets(keys), keys, keys)
def test_churn_tells_how_far_untouched_rows_have_moved(before, after, one, other):
    low, high = sorted([one, other])
    shift = Churn([*(before - after)], [*(after - before)], set()).shift(low, high)
    if any(low <= rung <= high for rung in before ^ after):
        assert shift is None
    else:
        assert shift == sum(rung < low for rung in after) - sum(rung < low for rung in before)
