import pytest

from live.clock import SECOND
from live.derived import source_rules
from live.ranking import updates
from live.wire import Rules, Sources
from tests.unit.boards import NOON, board_with

WEEK = 7 * 86400 * SECOND
SUMS, POINTS = Sources(("round-*",)), Sources(("round-*",), points=(3, 1))


@pytest.mark.parametrize(
    ("pattern", "existing", "feeding"),
    [
        ("level-1", [], ["level-*"]),
        ("level-1", ["level-1"], []),
        ("level-hard-1", [], ["level-hard-*"]),
        ("level-*", [], ["level-*", "level-hard-*"]),
        ("level-easy-*", [], ["level-*"]),
        ("final", [], []),
    ],
)
def test_a_family_feeds_a_board_if_it_could_make_one_of_its_sources(pattern, existing, feeding):
    families = ["l*", "level-*", "level-hard-*", "cup-*"]
    assert source_rules.families_feeding(Sources((pattern,)), families, existing) == feeding


def ordered(listed, names):
    boards = [updates.created(name, Rules(), NOON) for name in names]
    return [board.name for board in source_rules.in_order(Sources(listed), boards)]


def test_sources_go_as_listed_then_by_number_and_the_unlisted_last():
    names = ["another", "final", "round-10", "round-2", "warm-up"]
    assert ordered(("warm-up", "round-*", "final"), names) == [
        "warm-up",
        "round-2",
        "round-10",
        "final",
        "another",
    ]


def test_a_source_that_is_listed_twice_takes_its_first_place():
    assert ordered(("round-3", "round-*", "round-3"), ["round-1", "round-3"]) == ["round-3", "round-1"]


@pytest.mark.parametrize(
    ("own", "source", "reason"),
    [
        ({"from_": SUMS}, {"order": "asc"}, "its order is asc, not desc"),
        ({"from_": SUMS}, {"decimals": 2}, "its decimals is 2, which is more than 0"),
        ({"from_": SUMS, "decimals": 3}, {"decimals": 2}, None),
        ({"from_": POINTS}, {"order": "asc", "decimals": 3}, None),
        ({"from_": POINTS, "windows": ("all", "daily", "weekly")}, {}, "its windows lack daily, weekly"),
        ({"from_": SUMS}, {"windows": ("daily", "all"), "timezone": "Asia/Tokyo"}, None),
        (
            {"from_": SUMS, "windows": ("daily",)},
            {"windows": ("daily",), "timezone": "Asia/Tokyo"},
            "its timezone is Asia/Tokyo, not UTC",
        ),
    ],
)
def test_a_source_fits_if_it_has_the_periods_and_any_summed_scores_are_alike(own, source, reason):
    assert source_rules.misfit(Rules(**own), Rules(**source)) == reason


def seasonal(created=NOON, every="P7D"):
    return board_with(created, windows=["all", "season"], season={"every": every})


def test_a_source_must_be_in_the_same_season_and_end_it_at_the_same_time():
    sources = [seasonal(), seasonal(NOON - WEEK), seasonal(every="P8D")]
    assert [source_rules.season_misfit(seasonal(), source, NOON) for source in sources] == [
        None,
        "it is in the season S2, not S1",
        "its season ends at another time",
    ]


def test_a_sources_seasons_do_not_matter_to_a_board_that_has_none():
    assert source_rules.season_misfit(board_with(), seasonal(NOON - WEEK), NOON) is None
