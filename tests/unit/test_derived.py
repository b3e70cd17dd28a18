import random
from collections import Counter

from live.derived import source_rules
from live.derived.arithmetic import UNPLACED, Formula, Part, countback
from live.ranking import updates
from live.ranking.rungs import pack
from live.wire import MAX_UNITS, Rules, Sources


def made_from(**rule):
    return updates.created("total", Rules(from_=Sources(("round-*",), **rule)), 0)


def test_countback_sorts_as_counting_each_place_in_turn_does():
    rng = random.Random(1)
    shared = [rng.randint(1, 200) for _ in range(30)]
    seasons = [
        Counter(
            shared * rng.choice([0, 1, 1, 20]) + [rng.choice([1, 2, 201, 999, UNPLACED]) for _ in range(n)]
        )
        for n in [1, 2, 3, 5] * 60
    ]

    def plainly(places):
        return [-places[place] for place in range(1, UNPLACED + 1)]

    seasons = [places for places in seasons if max(places.values()) < 20] + [Counter({1: 70_000})]
    assert sorted(seasons, key=lambda places: pack(countback(places))) == sorted(seasons, key=plainly)


def test_a_total_past_the_largest_exact_score_says_so():
    board = made_from()
    formula = Formula(board, {1: "round-1", 2: "round-2"})
    result = formula.result(formula.tally(Part(-MAX_UNITS, 0, source, "ada", 0) for source in (1, 2)))
    entry = board.layout.entry(board.layout.rung(b"ada", result))
    assert (entry.score, entry.overflow) == (2 * MAX_UNITS, True)


def test_more_decimals_leave_a_total_and_its_parts_as_they_read():
    board, finer = made_from(), updates.created("total", Rules(from_=Sources(("round-*",)), decimals=2), 0)
    result = Formula(board, {1: "round-1"}).result_of([Part(-7, 0, 1, "ada", 0)])
    entry = finer.layout.entry(finer.layout.rung(b"ada", board.layout.rescaled(result, 100)))
    assert (entry.score, entry.parts) == (7, {"round-1": 7})


def test_sources_go_as_listed_and_numbers_in_names_count_up():
    names = ["warm-up", "round-1", "round-2", "round-10", "final"]
    boards = [updates.created(name, Rules(), 0) for name in sorted(names)]
    ordered = source_rules.in_order(Sources(("warm-up", "round-*", "final", "round-2")), boards)
    assert [board.name for board in ordered] == names
