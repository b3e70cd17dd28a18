"""The arithmetic of a series, held to the rules that sports have published."""

import random
from collections import Counter

import pytest

from live.derived import source_rules
from live.derived.arithmetic import UNPLACED, Entrant, Field, Formula, Part, Placing, Round
from live.errors import Invalid
from live.ranking import checks, tiebreaks, updates
from live.wire import MAX_UNITS, Rules, Sources

FORMULA_ONE = (25, 18, 15, 12, 10, 8, 6, 4, 2, 1)
LOW_POINT = {"points": "place", "missing": "last", "split": True, "tiebreak": ("countback", "latest")}
SAILING = {"order": "asc", "decimals": 1, "ties": "shared"}


def made_from(rules=(), **rule):
    return updates.created("total", Rules(from_=Sources(("round-*",), **rule), **dict(rules)), 0)


def standings(results, rules=(), adjustments=(), **rule):
    """`results` are each entrant's places, or without points their scores. None is a missed round."""
    board, rounds = made_from(rules, **rule), range(1, 1 + max(map(len, results.values())))
    formula = Formula(board, {number: f"round-{number}" for number in rounds})
    field = Field(len(results), {Round(number, "all") for number in rounds})
    taken, rungs = Counter(each for own in results.values() for each in enumerate(own, 1)), []
    for player, own in results.items():
        parts = []
        for number, result in enumerate(own, 1):
            part = result and Part(board.layout.sign * result, number, number, player, 0, "all")
            if part and "points" in rule:
                part = formula.placed(part, Placing(result, taken[number, result] if "split" in rule else 1))
            parts += [part] if part else []
        result = formula.result(Entrant(parts, dict(adjustments).get(player)), field)
        rungs.append((board.layout.rung(player.encode(), result), b""))
    return board.layout.entries(sorted(rungs))


def told(entries):
    return [(entry.player, entry.score, entry.ahead_by) for entry in entries]


def test_a_worse_total_that_is_ahead_says_why():
    entries = standings({"A": [5, 6], "B": [4, None], "C": [7, None]}, {"order": "asc"})
    assert told(entries) == [("A", 11, "parts"), ("B", 4, None), ("C", 7, None)]


def test_in_sailing_most_firsts_among_the_counted_races_win_and_then_the_last_race():
    """Rules A8.1 and A8.2 of the Racing Rules of Sailing, with the worked example that race officers get."""
    races = {"A": [3, 4, 1, 6, 2, 7], "B": [4, 3, 2, 1, 6, 6], "C": [1, 2, 7, 3, 3, 14]}
    assert told(standings(races, SAILING, drop=1, **LOW_POINT)) == [
        ("C", 16, "countback"),
        ("B", 16, "latest"),
        ("A", 16, None),
    ]


def test_in_sailing_the_last_race_breaks_a_tie_even_if_it_is_excluded():
    races = {"A": [3, 4, 5, 10], "B": [11, 3, 4, 5], "C": [5, 15, 3, 4], "D": [4, 5, 6, 3]}
    entries = standings(races, SAILING, drop=1, **LOW_POINT)
    assert told(entries) == [("D", 12, "latest"), ("C", 12, "latest"), ("B", 12, "latest"), ("A", 12, None)]
    assert [entry.dropped for entry in entries] == [["round-3"], ["round-2"], ["round-1"], ["round-4"]]


def test_in_sailing_an_excluded_score_is_not_counted_back():
    races = {"A": [4, 2, 1], "B": [9, 1, 2]}
    entries = standings(races, SAILING, points="place", drop=1)
    assert told(entries) == [("A", 3, None), ("B", 3, None)]


def test_in_sailing_boats_that_tie_in_a_race_share_the_points_of_their_places():
    """Rule A7."""
    race = {"A": [1], "B": [2], "C": [2], "D": [4], "E": [4], "F": [4], "G": [7]}
    assert [entry.score for entry in standings(race, SAILING, **LOW_POINT)] == [1, 2.5, 2.5, 5, 5, 5, 7]


def test_in_sailing_a_boat_that_does_not_start_scores_the_entrants_plus_one():
    races = {"A": [1, 1, None], "B": [2, 3, 2], "C": [3, 2, 3], "D": [4, 4, 1]}
    a, *_ = entries = standings(races, SAILING, **LOW_POINT)
    assert told(entries) == [("A", 7, "countback"), ("B", 7, None), ("C", 8, None), ("D", 9, None)]
    assert (a.parts, a.missed) == ({"round-1": 1, "round-2": 1, "round-3": 5}, ["round-3"])
    a, *_ = standings(races, SAILING, drop=1, **LOW_POINT)
    assert (a.score, a.dropped) == (2, ["round-3"])


def test_in_motor_racing_most_wins_decide_and_then_most_seconds_down_to_places_without_points():
    races = {"wins": [1, 10, 12], "further": [1, 10, 13], "steady": [2, 6, 11]}
    assert told(standings(races, points=FORMULA_ONE)) == [
        ("wins", 26, "countback"),
        ("further", 26, "countback"),
        ("steady", 26, None),
    ]


def test_a_dead_heat_shares_the_points_of_the_places_that_it_covers():
    race = {"A": [1], "B": [1], "C": [3], "D": [10], "E": [10], "F": [10]}
    entries = standings(race, {"decimals": 2}, points=FORMULA_ONE, split=True)
    assert [entry.score for entry in entries] == [21.5, 21.5, 15, 0.33, 0.33, 0.33]


def test_countback_works_on_scores_too():
    rounds = {"A": [3, 4, 5], "B": [6, 3, 3]}
    assert told(standings(rounds, {"order": "asc"}, tiebreak=("countback",)))[0] == ("B", 12, "countback")
    assert told(standings(rounds, tiebreak=("countback",)))[0] == ("B", 12, "countback")


@pytest.mark.parametrize(
    ("tiebreak", "first"),
    [
        (None, ("wins", 4, "countback")),
        (("latest",), ("late", 4, "latest")),
        (("latest", "countback"), ("late", 4, "latest")),
        (("countback", "latest"), ("wins", 4, "countback")),
        ((), ("late", 4, None)),
    ],
)
def test_tiebreaks_apply_in_the_order_given(tiebreak, first):
    assert told(standings({"wins": [1, 3], "late": [2, 2]}, points=(3, 2, 1), tiebreak=tiebreak))[0] == first


def test_what_is_left_equal_goes_to_more_parts_where_the_lowest_wins_and_then_to_the_earliest():
    entries = standings({"two": [1, 2], "early": [3], "late": [None, 3]}, {"order": "asc"})
    assert told(entries) == [("two", 3, "parts"), ("early", 3, "earliest"), ("late", 3, None)]


@pytest.mark.parametrize(("rule", "score"), [({"drop": 1}, 9), ({"drop": 9}, 5), ({"drop": 1, "best": 1}, 5)])
def test_the_worst_parts_are_dropped_but_one_always_counts(rule, score):
    assert standings({"A": [4, 1, 5]}, **rule)[0].score == score


def test_a_penalty_is_never_dropped_and_leaves_countback_alone():
    races = {"A": [2, 2, 4], "B": [1, 3, 4], "D": [3, 1, 1]}
    *_, d = entries = standings(races, adjustments={"D": -5}, points=(4, 3, 2, 1), drop=1)
    assert told(entries) == [("B", 6, "countback"), ("A", 6, None), ("D", 3, None)]
    assert (d.parts["total"], d.dropped) == (-5, ["round-1"])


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

    def packed(places):
        return tiebreaks.columns({"countback": tiebreaks.countback_of_places(places)})

    seasons = [places for places in seasons if max(places.values()) < 20] + [Counter({1: 70_000})]
    assert sorted(seasons, key=packed) == sorted(seasons, key=plainly)


def test_scores_of_any_size_and_sign_sort_as_they_compare():
    rng, worst = random.Random(1), 2 * MAX_UNITS
    values = [-MAX_UNITS, -81_500, -1000, -1, 0, 1, 2, 1000, 81_499, 10**6, 10**6 + 1, MAX_UNITS]
    rounds = [[rng.choice([*values, worst]) for _ in range(2)] for _ in range(300)]

    def countback(own):
        key = tiebreaks.countback_of_costs(Counter(each for each in own if each < worst))
        return tiebreaks.columns({"countback": key})

    def latest(own):
        key = tiebreaks.latest((back, each) for back, each in enumerate(own, 1) if each < worst)
        return tiebreaks.columns({"latest": key})

    assert sorted(rounds, key=countback) == sorted(rounds, key=sorted)
    assert sorted(rounds, key=latest) == sorted(rounds)


def test_a_total_past_the_largest_exact_score_says_so():
    (entry,) = standings({"ada": [MAX_UNITS, MAX_UNITS]})
    assert (entry.score, entry.overflow) == (2 * MAX_UNITS, True)


def test_more_decimals_leave_a_total_and_its_parts_as_they_read():
    board, finer = made_from(), made_from({"decimals": 2})
    result = Formula(board, {1: "round-1"}).result(Entrant([Part(-7, 0, 1, "ada", 0, "all")]), Field())
    entry = finer.layout.entry(finer.layout.rung(b"ada", board.layout.rescaled(result, 100)))
    assert (entry.score, entry.parts) == (7, {"round-1": 7})


@pytest.mark.parametrize(
    ("rule", "rules", "cause"),
    [
        ({"points": "place"}, {}, "expected asc"),
        ({"points": "places"}, {"order": "asc"}, "place"),
        ({"missing": "last"}, {}, "from.points to be 'place'"),
        ({"missing": 0.5}, {}, "from.missing is 0.5: expected a whole number"),
        ({"split": True}, {"decimals": 1}, "expected from.points"),
        ({"split": True, "points": [25, 18]}, {}, "decimals is 0"),
        ({"tiebreak": ["latest", "latest"]}, {}, "at most once"),
        ({"tiebreak": ["coin"]}, {}, "countback, latest"),
        ({"drop": -1}, {}, "from.drop"),
        ({"last": 7}, {"windows": ["daily"]}, "expected only all"),
        ({"last": 367}, {}, "366"),
    ],
)
def test_a_rule_that_cannot_work_is_refused_with_its_cause(rule, rules, cause):
    with pytest.raises(Invalid, match=cause):
        checks.patched(Rules(), {"from": {"boards": ["round-*"], **rule}, **rules}, 0)


def test_sources_go_as_listed_and_numbers_in_names_count_up():
    names = ["warm-up", "round-1", "round-2", "round-10", "final"]
    boards = [updates.created(name, Rules(), 0) for name in sorted(names)]
    ordered = source_rules.in_order(Sources(("warm-up", "round-*", "final", "round-2")), boards)
    assert [board.name for board in ordered] == names
