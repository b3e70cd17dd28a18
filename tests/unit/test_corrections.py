import pytest

from live.errors import Refusal
from live.ranking.addresses import Address
from live.ranking.corrections import Past, corrected, withdrawn
from live.wire import MAX_UNITS
from tests.unit.boards import NOON, TODAY, WEEK, board_with

ALL, R1, R2 = Address("all"), Address("all", "R1"), Address("all", "R2")
BEST, SUM = board_with(), board_with(keep="sum")


def result(score, second=0, meta=b""):
    return BEST.layout.build([-score], NOON + second * 10**6, meta)


def test_a_correction_reaches_the_rankings_that_hold_the_same_result_and_no_others():
    results = {ALL: result(9), R1: result(9), R2: result(9, second=1)}
    assert corrected(BEST, results, R1, result(4)) == {ALL: result(4), R1: result(4)}


def test_a_correction_where_there_is_no_result_stays_in_its_ranking():
    assert corrected(BEST, {ALL: result(9)}, R1, result(4)) == {R1: result(4)}


def test_a_total_moves_by_as_much_as_its_part_and_keeps_its_time_and_meta():
    results = {ALL: result(43, 1, b"{}"), R1: result(25), R2: result(18, 1)}
    assert corrected(SUM, results, R1, result(10)) == {R1: result(10), ALL: result(28, 1, b"{}")}


def test_longer_periods_follow_a_corrected_sum_and_shorter_ones_do_not():
    board = board_with(keep="sum", windows=["all", "weekly", "daily"])
    results = {ALL: result(100), Address(WEEK): result(30), Address(TODAY): result(5)}
    assert corrected(board, results, Address(WEEK), result(20)) == {
        Address(WEEK): result(20),
        ALL: result(90),
    }


def test_a_total_that_would_overflow_is_refused():
    with pytest.raises(Refusal, match="largest"):
        corrected(SUM, {ALL: result(MAX_UNITS, 1), R1: result(1)}, R1, result(2))


def test_a_withdrawal_returns_each_ranking_to_its_own_result_before():
    first, cheat = result(5, meta=b"{}"), result(900, 1)
    trail = [Past(ALL, 1, result(5), b""), Past(ALL, 2, cheat, first), Past(R1, 3, cheat, b"")]
    assert withdrawn(BEST, {ALL: cheat, R1: cheat}, ALL, trail, True) == {ALL: first, R1: b""}


def test_a_ban_and_its_lifting_do_not_count_as_the_result_before():
    first, cheat = result(5), result(900, 1)
    trail = [Past(ALL, 1, cheat, first), Past(ALL, 2, b"", cheat), Past(ALL, 3, cheat, b"")]
    assert withdrawn(BEST, {ALL: cheat}, ALL, trail, True) == {ALL: first}


def test_a_trail_from_the_first_version_tells_the_result_before_by_its_order():
    trail = [Past(ALL, 1, result(5), None), Past(ALL, 2, result(900, 1), None)]
    assert withdrawn(BEST, {ALL: result(900, 1)}, ALL, trail, False) == {ALL: result(5)}


@pytest.mark.parametrize("trail", [[], [Past(ALL, 1, result(900), None)]])
def test_a_withdrawal_is_refused_where_the_trail_no_longer_tells(trail):
    with pytest.raises(Refusal, match="set a score instead"):
        withdrawn(BEST, {ALL: result(900)}, ALL, trail, False)


@pytest.mark.parametrize("second", [0, 1], ids=["same time", "later"])
def test_withdrawing_one_round_of_a_sum_leaves_the_other(second):
    results = {ALL: result(43, second), R1: result(25), R2: result(18, second)}
    trail = [
        *(Past(address, 1, result(25), b"") for address in (ALL, R1)),
        Past(ALL, 2, results[ALL], result(25)),
        Past(R2, 2, results[R2], b""),
    ]
    assert withdrawn(SUM, results, R1, trail, True) == {R1: b"", ALL: result(18, second)}


def test_withdrawing_one_round_of_a_sum_keeps_the_correction_of_another():
    results = {ALL: result(28, 1), R1: result(10), R2: result(18, 1)}
    trail = [
        Past(ALL, 2, result(43, 1), result(25)),
        Past(R2, 2, results[R2], b""),
        Past(ALL, 3, results[ALL], result(43, 1)),
        Past(R1, 3, results[R1], result(25)),
    ]
    assert withdrawn(SUM, results, R2, trail, True) == {R2: b"", ALL: result(10, 1)}
