from datetime import UTC, datetime

import pytest
from msgspec import to_builtins
from msgspec.structs import replace

from live.errors import Invalid
from live.ranking import league_rules, leagues
from live.ranking.addresses import Address
from live.ranking.leagues import OPEN, UNPLACED, Seat
from live.ranking.rungs import pack
from live.ranking.times import micros
from live.wire import League, LeagueRules, Rules, Sources
from tests.unit.boards import TODAY, board_with

LEAGUE = LeagueRules(size=5, tiers=("bronze", "silver", "gold"), promote=2, relegate=1)
RULES = Rules(windows=("all", "weekly", "daily"), league=LEAGUE)


def test_a_seat_is_read_back_even_if_its_tier_has_spaces():
    seat = Seat(17, "2027-W01", UNPLACED, "league/top flight/3")
    assert str(seat) == "17 2027-W01 -1 league/top flight/3"
    assert Seat.parse(str(seat)) == seat


def zones(tier, order="desc", **league):
    rules = to_builtins(LEAGUE) | league
    return leagues.Zones(board_with(windows=["daily"], order=order, league=rules), f"league/{tier}/2")


def scoring(score, sign=-1):
    return pack([sign * score, 0])


def test_only_a_place_in_a_closed_cohort_overrules_the_counted_rank():
    seats = [None, *(Seat(0, TODAY, place, "league/gold/1") for place in (OPEN, UNPLACED, 4))]
    assert [zones("gold").standing(scoring(1), 2, seat).rank for seat in seats] == [2, 2, 2, 4]


def test_a_score_worse_than_min_score_does_not_go_up():
    highest, lowest = zones("bronze", min_score=9.5), zones("bronze", "asc", min_score=9.5)
    assert [highest.standing(scoring(score), 1).zone for score in (9, 10)] == ["stay", "promote"]
    assert [lowest.standing(scoring(score, 1), 1).zone for score in (9, 10)] == ["promote", "stay"]


def test_a_seat_remembers_that_its_score_fell_short():
    seat = Seat.parse(str(Seat(0, TODAY, 1, "league/bronze/2", is_short=True)))
    assert zones("bronze", min_score=5).standing(scoring(100), 1, seat).zone == "stay"


def test_each_tier_can_have_its_own_zones():
    rules = {"promote": [3, 1, 0], "relegate": [0, 2, 4]}
    found = [
        [zones(tier, **rules).standing(scoring(1), place).zone[0] for place in range(1, 6)]
        for tier in LEAGUE.tiers
    ]
    assert [*map("".join, found)] == ["pppss", "pssrr", "srrrr"]


def test_a_public_copy_shows_places_only_once_its_period_is_final():
    board = board_with(windows=["daily"])
    assert leagues.shows_places(board, Address(TODAY))
    assert not leagues.shows_places(board, Address(TODAY, public=True))
    assert leagues.shows_places(board, Address("2026-12-01", public=True))


def test_a_league_is_played_in_the_first_window_that_ends():
    assert leagues.window_in(RULES) == "weekly"
    assert leagues.window(board_with(windows=["weekly"])) is None


def test_a_new_league_has_no_period_in_redis_before_its_first():
    board = board_with(windows=["all", "weekly"], league={"size": 2, "tiers": ["only"]})
    assert leagues.archived_before(board) == micros(datetime(2027, 1, 4, tzinfo=UTC))


@pytest.mark.parametrize(
    ("tier", "expected"),
    [
        ("bronze", "promote promote stay stay stay"),
        ("silver", "promote promote stay stay relegate"),
        ("gold", "stay stay stay stay relegate"),
    ],
)
def test_nobody_goes_above_the_top_tier_or_below_the_lowest(tier, expected):
    assert [zones(tier).standing(scoring(1), place).zone for place in range(1, 6)] == expected.split()


def test_a_cohorts_name_gives_its_tier_even_if_that_has_a_slash():
    assert [*map(leagues.tier_of, ["league/gold/12", "league/a/b/1", "europe"])] == ["gold", "a/b", None]
    assert zones("silver").standing(scoring(1), 5) == League("silver", "league/silver/2", 5, "relegate")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"windows": ("all",)}, "needs periods that end"),
        ({"from_": Sources(("round-*",))}, "made from others"),
        ({"league": replace(LEAGUE, promote=5)}, "promote and relegate together"),
        ({"league": replace(LEAGUE, tiers=("gold", "gold"))}, "each tier once"),
        ({"league": replace(LEAGUE, promote=(1, 1))}, "one for each of the 3 tiers"),
        ({"league": replace(LEAGUE, relegate=(0, 4, 0))}, "promote and relegate together"),
        ({"league": replace(LEAGUE, merged={"wood": "iron"})}, "one that is in tiers"),
        ({"league": replace(LEAGUE, merged={"gold": "silver"})}, "a tier that has been dropped"),
        ({"league": None, "open_groups": ("league/gold/1",)}, "kept for cohorts"),
    ],
)
def test_a_league_that_cannot_work_is_refused_with_the_cause(change, cause):
    with pytest.raises(Invalid, match=cause):
        league_rules.check(replace(RULES, **change))
