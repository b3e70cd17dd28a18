from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from live.errors import Invalid, Refusal
from live.ranking import leagues
from live.ranking.addresses import Address
from live.ranking.leagues import OPEN, UNPLACED, Seat
from live.ranking.times import micros
from live.wire import League, LeagueRules, Rules, Sources
from tests.unit.boards import TODAY, board_with

LEAGUE = LeagueRules(size=5, tiers=("bronze", "silver", "gold"), promote=2, relegate=1)
RULES = Rules(windows=("all", "weekly", "daily"), league=LEAGUE)


def test_a_seat_is_read_back_even_if_its_tier_has_spaces():
    seat = Seat(17, "2027-W01", UNPLACED, "league/top flight/3")
    assert str(seat) == "17 2027-W01 -1 league/top flight/3"
    assert Seat.parse(str(seat)) == seat


def test_only_a_place_in_a_closed_cohort_overrules_the_counted_rank():
    seats = [None, *(Seat(0, TODAY, place, "league/gold/1") for place in (OPEN, UNPLACED, 4))]
    assert [leagues.rank_in_cohort(seat, 2) for seat in seats] == [2, 2, 2, 4]


def test_a_public_copy_shows_places_only_once_its_period_is_final():
    board = board_with(windows=["daily"])
    assert leagues.shows_places(board, Address(TODAY))
    assert not leagues.shows_places(board, Address(TODAY, public=True))
    assert leagues.shows_places(board, Address("2026-12-01", public=True))


def test_a_league_is_played_in_the_first_window_that_ends():
    assert leagues.window(RULES) == "weekly"
    assert leagues.window(replace(RULES, league=None)) is None


def test_a_new_league_has_no_period_in_redis_before_its_first():
    board = board_with(windows=["all", "weekly"], league={"size": 2, "tiers": ["only"]})
    assert leagues.archived_before(board) == micros(datetime(2027, 1, 4, tzinfo=UTC))


@pytest.mark.parametrize(
    ("tier", "zones"),
    [
        ("bronze", "promote promote stay stay stay"),
        ("silver", "promote promote stay stay relegate"),
        ("gold", "stay stay stay stay relegate"),
    ],
)
def test_nobody_goes_above_the_top_tier_or_below_the_lowest(tier, zones):
    assert [leagues.zone(LEAGUE, tier, place) for place in range(1, 6)] == zones.split()


def test_a_cohorts_name_gives_its_tier_even_if_that_has_a_slash():
    assert [*map(leagues.tier_of, ["league/gold/12", "league/a/b/1", "europe"])] == ["gold", "a/b", None]
    assert leagues.standing(LEAGUE, "league/silver/2", 5) == League(
        "silver", "league/silver/2", 5, "relegate"
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"windows": ("all",)}, "needs periods that end"),
        ({"from_": Sources(("round-*",))}, "made from others"),
        ({"league": replace(LEAGUE, promote=5)}, "promote and relegate together"),
        ({"league": replace(LEAGUE, tiers=("gold", "gold"))}, "each tier once"),
        ({"league": None, "open_groups": ("league/gold/1",)}, "kept for cohorts"),
    ],
)
def test_a_league_that_cannot_work_is_refused_with_the_cause(change, cause):
    with pytest.raises(Invalid, match=cause):
        leagues.check(replace(RULES, **change))


@pytest.mark.parametrize(
    ("change", "rearranged"),
    [
        ({"title": "Cup"}, False),
        ({"windows": ("weekly", "monthly")}, False),
        ({"windows": ("daily", "weekly")}, True),
        ({"league": replace(LEAGUE, size=6)}, True),
        ({"league": None, "shards": 2}, True),
    ],
)
def test_a_league_is_rearranged_by_its_own_rules_and_its_window(change, rearranged):
    assert leagues.is_rearranged(RULES, replace(RULES, **change)) == rearranged


def test_a_board_that_keeps_its_league_keeps_its_shards():
    with pytest.raises(Refusal, match="keeps its 1"):
        leagues.is_rearranged(RULES, replace(RULES, shards=2))
