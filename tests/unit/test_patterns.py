import itertools

import pytest

from live.ranking import patterns

NAMES = ["".join(letters) for length in (1, 2, 3) for letters in itertools.product("az-9", repeat=length)]
PATTERNS = [*NAMES, *(f"{name}*" for name in NAMES)]


@pytest.mark.parametrize(
    ("name", "reached"),
    [("final", True), ("finals", False), ("round-1", True), ("round-", True), ("round", False)],
)
def test_a_name_matches_only_itself_and_a_prefix_all_that_start_with_it(name, reached):
    assert patterns.reach(["final", "round-*"], name) == reached


def test_a_bare_star_matches_everything_and_no_patterns_match_nothing():
    assert all(patterns.reach(["*"], name) for name in PATTERNS)
    assert not any(patterns.reach([], name) for name in PATTERNS)


@pytest.mark.parametrize(
    ("own", "reached"), [("round*", True), ("round-*", True), ("round-1*", False), ("round-", False)]
)
def test_a_pattern_is_reached_only_by_one_that_matches_all_its_names(own, reached):
    assert patterns.reach([own], "round-*") == reached


def test_prefixes_come_longest_first_and_without_the_bare_star():
    assert patterns.prefixes_of("cup") == ["cup*", "cu*", "c*"]


def test_matching_lists_exactly_the_patterns_that_reach_a_name():
    for name in NAMES:
        assert set(patterns.matching(name)) == {each for each in PATTERNS if patterns.reach([each], name)}


def test_a_span_holds_exactly_the_names_that_match():
    for pattern in PATTERNS:
        first, last = patterns.span(pattern)
        assert [n for n in NAMES if first <= n <= last] == [n for n in NAMES if patterns.reach([pattern], n)]
