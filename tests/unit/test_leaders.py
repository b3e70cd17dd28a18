"""Leaders hold only the top of a ranking. Here they are compared with a sorted list of all of it."""

import random

import pytest

from live.ranking.leaders import Change, Leaders, Passed, newcomers, passed, rank_among
from live.ranking.rungs import pack
from tests.unit.boards import board_with

TOP, ROOM = 4, 7


def rung(player, score, at=0):
    return pack([-score, at]) + player.encode()


def random_moves(seed):
    """Each move's old and new rung, with the whole ranking before and after it. Ties are common."""
    chance, standing = random.Random(seed), {}
    for at in range(400):
        player, before = f"p{chance.randrange(16)}", sorted(standing.values())
        old = standing.pop(player, b"")
        if not old or chance.random() > 0.15:
            standing[player] = rung(player, chance.randrange(8), at)
        yield old, standing.get(player, b""), before, sorted(standing.values())


def first_of(ranking):
    return Leaders(ranking[:ROOM], whole=len(ranking) <= ROOM)


def plain_ranks(board, ranking):
    if not board.shared:
        return {each: place for place, each in enumerate(ranking, 1)}
    score = board.layout.units
    return {each: 1 + sum(score(other) > score(each) for other in ranking) for each in ranking}


@pytest.mark.parametrize("seed", range(5))
def test_leaders_stay_the_top_of_the_ranking_for_as_long_as_they_can_follow(seed):
    leaders, reloads = Leaders([], whole=True), 0
    for old, new, before, after in random_moves(seed):
        if not leaders.can_follow(old, TOP):
            leaders, reloads = first_of(before), reloads + 1
        leaders.move(old, new)
        leaders.trim(ROOM)
        assert leaders.rungs == (after if leaders.whole else after[: len(leaders.rungs)])
        assert leaders.rungs[:TOP] == after[:TOP]
    assert reloads < 40


@pytest.mark.parametrize("ties", ["earliest", "shared"])
@pytest.mark.parametrize("seed", range(5))
def test_those_passed_are_those_of_the_top_whose_rank_got_worse(seed, ties):
    board = board_with(ties=ties)
    for old, new, before, after in random_moves(seed):
        was, now = plain_ranks(board, before), plain_ranks(board, after)
        lower = [r for r in before if r != old and was[r] <= TOP and now[r] > was[r]]
        expected = [Passed(board.layout.player(r), now[r], new) for r in lower]
        changes = {board.layout.player(old or new): Change(old, new)}
        assert [*passed(board, before, after, changes, TOP)] == expected


def test_after_several_changes_each_is_passed_by_the_nearest_who_was_behind():
    a, b, c, d = rung("a", 90), rung("b", 80), rung("c", 70), rung("d", 60)
    changes = {
        b"a": Change(a, rung("a", 91)),
        b"c": Change(c, rung("c", 5)),
        b"d": Change(d, rung("d", 85)),
        b"x": Change(b"", rung("x", 99)),
    }
    after = sorted([b, *(change.new for change in changes.values())])
    expected = [Passed(b"a", 2, rung("x", 99)), Passed(b"b", 4, rung("d", 85))]
    assert [*passed(board_with(), [a, b, c, d], after, changes, TOP)] == expected


@pytest.mark.parametrize("ties", ["earliest", "shared"])
def test_a_rank_is_one_more_than_the_number_ahead(ties):
    board = board_with(ties=ties)
    for *_, ranking in random_moves(0):
        assert {r: rank_among(ranking, board.rank_key(r)) for r in ranking} == plain_ranks(board, ranking)


@pytest.mark.parametrize("seed", range(5))
def test_rewinding_several_moves_gives_the_top_as_it_was(seed):
    rankings = [after for *_, after in random_moves(seed)]
    for earlier, later in zip(rankings, rankings[5:]):
        leaders = first_of(later)
        leaders.rewind(standing={*later} - {*earlier}, earlier={*earlier} - {*later})
        assert leaders.rungs == [r for r in earlier if leaders.whole or r <= later[ROOM - 1]]


def test_leaders_that_lack_a_rung_which_they_should_hold_cannot_follow_its_move():
    leaders = Leaders([rung("a", 9), rung("b", 5)], whole=False)
    assert not leaders.can_follow(rung("x", 7), top=1)
    assert leaders.can_follow(rung("x", 3), top=1)


def test_a_player_who_only_moves_within_the_first_places_is_no_newcomer():
    before = [rung("a", 9), rung("b", 8), rung("c", 7)]
    after = [rung("b", 12), rung("c", 10), rung("a", 9)]
    assert [newcomers(board_with(), before, after, places) for places in (1, 2, 3)] == [[0], [1], []]
