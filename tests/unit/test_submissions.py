import random

import pytest

from live.errors import Invalid
from live.ranking.rungs import MISSING
from live.ranking.submissions import REFUSALS, Intake, unbeaten
from live.ranking.times import DAY, moment
from live.wire import Bare, Submission
from tests.unit.boards import NOON, TODAY, WEEK, YESTERDAY, board_with

MINUTE = 60 * 10**6
MIDNIGHT = NOON - DAY // 2


def submitted(board, player="ada", score=5, **given):
    return Intake(board).submit(Submission(player, score, **given), NOON, NOON)[0]


def test_a_score_is_signed_so_that_lower_is_better():
    assert submitted(board_with(decimals=2), score=1.5).score == -150
    assert submitted(board_with(order="asc")).score == 5


def test_a_late_score_counts_in_yesterday_only_during_the_grace():
    intake = Intake(board_with(NOON - DAY, windows=["daily", "weekly"], grace="PT5M"))
    assert intake.target(MIDNIGHT - 1, MIDNIGHT + 5 * MINUTE - 1)[:3] == ((YESTERDAY, WEEK), YESTERDAY, True)
    assert intake.target(MIDNIGHT - 1, MIDNIGHT + 5 * MINUTE)[:3] == ((WEEK,), TODAY, False)


def test_a_remembered_target_is_the_one_that_would_be_worked_out():
    board, rng = board_with(NOON - DAY, windows=["daily", "weekly", "all"], grace="PT5M"), random.Random(1)
    intake, steps = Intake(board), [-DAY, -1, 0, 1, 5 * MINUTE - 1, 5 * MINUTE, DAY, 6 * DAY]
    for _ in range(500):
        at, now = MIDNIGHT + rng.choice(steps), MIDNIGHT + rng.choice(steps)
        remembered, fresh = intake.target(at, now), Intake(board).target(at, now)
        assert (remembered.periods, remembered.whole) == (fresh.periods, fresh.whole)


@pytest.mark.parametrize(
    ("rules", "at", "code"),
    [
        ({"opens_at": moment(NOON).isoformat()}, NOON - 1, "event_not_open"),
        ({"closes_at": moment(NOON).isoformat()}, NOON, "event_closed"),
        ({"windows": ["daily"]}, NOON - DAY, "period_final"),
        (
            {"windows": ["season"], "season": {"every": "P1D", "start": moment(NOON + 1).isoformat()}},
            NOON,
            "season_not_started",
        ),
    ],
)
def test_a_score_at_the_wrong_time_is_refused_for_the_right_cause(rules, at, code):
    assert submitted(board_with(**rules), at=moment(at)).extras.refuse == code
    assert code in REFUSALS


def test_an_id_belongs_to_its_player():
    board = board_with()
    assert submitted(board, id=1).id == submitted(board, id="1").id
    assert (
        len({submitted(board, player, id=id).id for player, id in [("a", "bc"), ("ab", "c"), ("b", "bc")]})
        == 3
    )


@pytest.mark.parametrize(("keep", "lowest_first"), [("best", MISSING), ("latest", MISSING), ("sum", 0)])
def test_a_subscore_that_is_left_out_does_not_win(keep, lowest_first):
    board = board_with(keep=keep, subscores=[{"name": "time", "order": "asc"}])
    assert (
        submitted(board).extras.subscores
        == submitted(board, subscores=[None]).extras.subscores
        == [lowest_first]
    )


@pytest.mark.parametrize("given", [{"source": "phone"}, {"sequence": 1}, {"source": "phone", "sequence": -1}])
def test_a_source_and_a_sequence_come_together(given):
    with pytest.raises(Invalid, match=r"^(source|sequence) is"):
        submitted(board_with(), **given)


@pytest.mark.parametrize(("score", "breaks"), [(1, "min"), (2, ""), (9, ""), (10, "max")])
def test_a_limit_between_two_scores_lets_through_only_those_within_it(score, breaks):
    board = board_with(limits={"min": 1.5, "max": 9.5})
    planned = submitted(board, score=score)
    Intake(board).apply_limits(planned, ["all"], "id", "admin")
    assert (planned.extras.breaks, planned.extras.hold.periods) == (breaks, "all")


def test_a_described_planned_makes_the_same_planned_again():
    board = board_with(decimals=3, subscores=[{"name": "time", "order": "asc"}, {"name": "hits"}])
    given = {
        "name": "Ada",
        "subscores": [None, 4],
        "groups": ["eu"],
        "meta": {"a": 1},
        "at": moment(NOON - 7),
    }
    planned, intake = submitted(board, score=0.125, **given), Intake(board)
    assert intake.submit(intake.describe(planned), NOON, NOON)[0] == planned


@pytest.mark.parametrize("sign", [-1, 1])
def test_only_each_players_first_best_score_is_sent_and_only_if_it_beats_what_is_known(sign):
    rng = random.Random(sign)
    for _ in range(200):
        scores = [Bare(rng.choice("abcd"), rng.randint(-3, 3)) for _ in range(12)]
        indexes, reached = sorted(rng.sample(range(12), rng.randint(0, 12))), {"a": 0, "b": -3}
        best = {}
        for index in sorted(indexes, key=lambda index: sign * scores[index].score):
            best.setdefault(scores[index].player, index)
        expected = [i for player, i in best.items() if sign * scores[i].score < reached.get(player, 99)]
        assert sorted(unbeaten(scores, indexes, sign, reached)) == sorted(expected)
