"""Which attempts a ledger gives each ranking, where some are missing or a host has acted."""

import pytest

from live.ranking.addresses import Address
from live.ranking.attempts import Attempt, Transition
from live.ranking.ledger import HostAction, Ledger, Removal
from tests.unit.boards import NOON, board_with

ALL, RED, BLUE = Address("all"), Address("all", "red"), Address("all", "blue")
LAYOUT = board_with().layout


def result(score, second=0, meta=b""):
    return LAYOUT.build([-score], NOON + second * 10**6, meta)


def came(serial, score, old, new, rankings=(ALL,), kind="score"):
    transitions = [Transition(address, old, new) for address in rankings]
    return Attempt(f"a{serial}", serial, kind, LAYOUT.time(new), [-score], None, "", [*rankings], transitions)


def counted(ledger, address=ALL):
    return [(attempt.id, attempt.kind, -attempt.columns[0]) for attempt in ledger.counted(address)]


def test_missing_amounts_are_carried_as_the_difference_that_they_made():
    kept = came(1, 5, result(10), result(15, 1))
    ledger = Ledger(board_with(keep="sum"), [kept], [], {ALL: result(18, 2)})
    assert counted(ledger) == [("", "score", 10), ("a1", "score", 5), ("", "score", 3)]


@pytest.mark.parametrize(("standing", "kind"), [(9, "score"), (2, "result")])
def test_a_result_that_no_score_could_have_led_to_replaces_those_before(standing, kind):
    ledger = Ledger(board_with(), [came(1, 5, b"", result(5))], [], {ALL: result(standing, 1)})
    assert counted(ledger)[-1] == ("", kind, standing)


def test_an_attempt_gets_its_meta_from_whatever_met_its_result():
    first, second = came(1, 5, b"", result(5)), came(2, 9, result(5, meta=b"[1]"), result(9, 1))
    Ledger(board_with(), [first, second], [], {ALL: result(9, 1, b"[2]")})
    assert (first.meta, second.meta) == (b"[1]", b"[2]")


def test_a_ban_takes_no_attempt_away():
    ban = HostAction(2, [Transition(ALL, result(5), b"")])
    assert counted(Ledger(board_with(), [came(1, 5, b"", result(5))], [ban], {})) == [("a1", "score", 5)]


def test_a_removal_takes_the_attempts_out_of_its_rankings_alone():
    removal = HostAction(2, (), removal=Removal("red", None))
    ledger = Ledger(board_with(), [came(1, 5, b"", result(5), (ALL, RED))], [removal], {ALL: result(5)})
    assert ledger.rankings() == {"a1": [ALL]}


def test_a_move_gives_the_new_team_the_attempts_of_the_whole_board():
    move = HostAction(2, [Transition(RED, result(5), b""), Transition(BLUE, b"", result(5))], regroups=True)
    standing = dict.fromkeys((ALL, BLUE), result(5))
    ledger = Ledger(board_with(), [came(1, 5, b"", result(5), (ALL, RED))], [move], standing)
    assert ledger.rankings() == {"a1": [ALL, BLUE]}


def test_a_result_that_is_set_again_replaces_the_first():
    twice = [came(1, 7, b"", result(7), kind="result"), came(2, 7, result(7), result(7, 1), kind="result")]
    assert [*Ledger(board_with(), twice, [], {ALL: result(7, 1)}).attempts] == ["a2"]
