from itertools import product

import pytest
from msgspec.structs import replace

from live.clock import SECOND
from live.errors import Invalid, Refusal
from live.ranking import checks, updates
from live.ranking.times import NEVER, moment
from live.wire import Rules, Scope
from tests.unit.boards import NOON, TODAY, YESTERDAY, board_with

DAY = 86400 * SECOND
LEAGUE = {"size": 2, "tiers": ["a", "b"]}
SOURCES = {"boards": ["round-*"]}


def rules_with(base=None, /, **patch):
    return checks.patched(base or Rules(), patch, NOON)


def changed(board, now, empty=False, **patch):
    return updates.with_rules(board, checks.patched(board.rules, patch, now), now, empty)


def season(board, now):
    period = board.calendar.at("season", now)
    return period.name, period.end


@pytest.mark.parametrize(
    ("before", "patch", "bears"),
    [
        ({}, {"title": "Cup", "shards": 4, "format": "time"}, False),
        ({}, {"order": "asc"}, True),
        ({}, {"keep": "sum"}, True),
        ({}, {"decimals": 2}, True),
        ({}, {"ties": "shared"}, True),
        ({}, {"subscores": [{"name": "laps"}]}, True),
        ({"subscores": [{"name": "laps"}]}, {"subscores": [{"name": "rounds"}]}, False),
        ({"windows": ["daily"]}, {"league": LEAGUE}, True),
        ({"from": SOURCES}, {"from": {"boards": ["final"], "best": 2}}, False),
        ({"from": SOURCES}, {"from": SOURCES | {"points": [3]}}, True),
        ({}, {"windows": ["all", "daily"]}, False),
        ({}, {"windows": ["daily"]}, True),
        ({}, {"timezone": "Asia/Tokyo"}, False),
        ({"windows": ["daily"]}, {"timezone": "Asia/Tokyo"}, True),
        ({"windows": ["weekly"], "league": LEAGUE}, {"windows": ["weekly", "daily"]}, False),
        ({"windows": ["weekly"], "league": LEAGUE}, {"windows": ["daily", "weekly"]}, True),
    ],
)
def test_only_a_change_that_would_rank_stored_scores_differently_bears_on_them(before, patch, bears):
    board = board_with(**before)
    assert updates.bears_on_scores(board, rules_with(board.rules, **patch)) == bears


@pytest.mark.parametrize(
    ("before", "patch", "instead"),
    [
        ({"decimals": 2}, {"decimals": 1}, "can only be raised"),
        ({}, {"subscores": [{"name": "laps"}]}, "import them into a new board"),
        ({}, {"from": SOURCES}, "make a new board"),
        ({}, {"windows": ["daily"]}, "can only be added"),
        ({"windows": ["weekly"], "league": LEAGUE}, {"windows": ["daily", "weekly"]}, "keep weekly there"),
        ({"windows": ["weekly"], "league": LEAGUE}, {"league": LEAGUE | {"tiers": ["a"]}}, '{"b":"a"}'),
        ({"windows": ["weekly"], "league": LEAGUE}, {"shards": 2}, "keeps its 1"),
        ({"closes_at": "2026-01-01T00:00:00Z"}, {"order": "asc"}, "move closes_at later"),
    ],
)
def test_a_change_that_has_no_meaning_under_scores_says_what_to_do_instead(before, patch, instead):
    board = board_with(**before)
    with pytest.raises(Refusal, match=instead):
        updates.check_under_scores(board, rules_with(board.rules, **patch), NOON)


def test_a_period_that_was_final_keeps_its_order_and_ties():
    board = changed(board_with(windows=["all", "daily"]), NOON, order="asc", ties="shared")
    assert board.rules.order == "desc" and board.info().order == "asc"
    rules = [board.reworked.during(period).rules for period in (YESTERDAY, TODAY, "all")]
    assert [(each.order, each.ties) for each in rules] == [("desc", "earliest"), *[("asc", "shared")] * 2]


ZONES = "UTC", "America/New_York", "Asia/Tokyo", "Pacific/Kiritimati", "Etc/GMT+12"


@pytest.mark.parametrize("hours", range(0, 24, 5))
def test_new_timezones_leave_the_past_alone_and_no_gap_between_days(hours):
    now = NOON + hours * DAY // 24
    for first, *later in product(ZONES, repeat=3):
        board = old = board_with(windows=["daily", "weekly"], timezone=first)
        for zone in later:
            board = changed(board, now, timezone=zone)
        for window in old.rules.windows:
            period = board.calendar.at(window, now)
            assert period[:3] == old.calendar.at(window, now)[:3]
            for _ in range(6):
                following = board.calendar.at(window, period.end)
                assert period.end == following.start < following.end
                assert board.calendar.named(following.name) == following
                period = following
            assert period == board_with(timezone=later[-1]).calendar.named(period.name)


@pytest.mark.parametrize(
    ("zone", "ends"),
    [("America/New_York", [17, 41]), ("Europe/Berlin", [11, 35]), ("Pacific/Auckland", [12, 23])],
)
def test_today_ends_at_the_new_midnight_unless_that_has_passed(zone, ends):
    calendar = changed(board_with(windows=["daily"]), NOON, timezone=zone).calendar
    today = calendar.named(TODAY)
    assert [(day.end - NOON) * 24 / DAY for day in (today, calendar.at("daily", today.end))] == ends


def test_a_new_timezone_does_not_end_a_season_at_the_boundary_that_began_it():
    midnight = NOON + DAY // 2
    board = board_with(windows=["season"], season={"cron": "0 0 * * *"})
    board = changed(board, midnight + SECOND, timezone="America/New_York")
    assert season(board, NOON) == ("S1", midnight)
    assert season(board, midnight) == ("S2", midnight + DAY + 5 * DAY // 24)


def test_ties_change_at_once():
    board = changed(board_with(), NOON, ties="shared")
    assert board.shared and not board.reworking


def test_a_league_holds_from_the_next_period_and_only_its_last_change_counts():
    board = board_with(windows=["daily"], league=LEAGUE)
    for size in 5, 7:
        board = changed(board, NOON, league=LEAGUE | {"size": size})
    tomorrow = board.calendar.at("daily", NOON + DAY).name
    assert [board.during(period).rules.league.size for period in (YESTERDAY, TODAY, tomorrow)] == [2, 2, 7]


def closed(board, now):
    marks = board.advanced(board.sealed, now - board.grace)
    return replace(board, sealed=marks, archived=marks)


def test_closing_ends_every_running_period_and_none_follows():
    board = closed(
        board_with(windows=["all", "daily"], closes_at=moment(NOON + SECOND).isoformat()), NOON + 9 * DAY
    )
    assert [board.calendar.named(name).end for name in ("all", TODAY)] == [NOON + SECOND] * 2
    assert board.has_sealed("all") and board.has_sealed(TODAY)
    assert board.period(Scope(window="daily"), NOON + 9 * DAY).name == TODAY
    assert board.next_end(board.sealed) == NEVER
    with pytest.raises(Invalid, match="after closes_at"):
        board.check_begun(board.calendar.named("2027-01-08"), NOON + 9 * DAY)


def test_moving_the_closing_later_opens_its_periods_and_reads_them_from_the_record_meanwhile():
    board = closed(
        board_with(windows=["all", "daily"], closes_at=moment(NOON + SECOND).isoformat()), NOON + DAY // 4
    )
    board = changed(board, NOON + DAY // 4, closes_at=None)
    assert board.is_open("all") and board.is_open(TODAY) and not board.is_open(YESTERDAY)
    assert board.reloading and board.has_archived("all") and board.has_archived(TODAY)


def test_a_closing_in_the_past_cuts_off_no_period_that_has_begun():
    board = changed(board_with(windows=["daily"]), NOON, closes_at=moment(NOON - 3 * DAY).isoformat())
    assert board.period(Scope(), NOON + DAY).name == TODAY


def test_a_period_that_opens_again_takes_the_present_order():
    board = changed(
        closed(board_with(windows=["daily"]), NOON + 3 * DAY), NOON + 3 * DAY, order="asc"
    ).reworked
    reopened = updates.reopened(board, NOON)
    assert [each.during(TODAY).rules.order for each in (reopened, reopened.reworked)] == ["desc", "asc"]


def test_a_new_board_takes_scores_for_past_periods_only_within_its_grace():
    assert not board_with(windows=["daily"], grace="PT1H").is_open(YESTERDAY)
    assert board_with(windows=["daily"], grace="PT13H").is_open(YESTERDAY)


@pytest.mark.parametrize("empty", [False, True])
def test_new_rules_make_no_period_final_unless_the_board_is_empty(empty):
    board = changed(board_with(windows=["daily"]), NOON + 3 * DAY, empty, title="Cup")
    assert board.is_open(TODAY) != empty


def test_a_new_length_of_season_leaves_the_past_seasons_as_they_were():
    board = board_with(windows=["season"], season={"every": "P7D"})
    now = NOON + 8 * DAY
    board = changed(board, now, season={"every": "P10D"})
    assert season(board, NOON) == ("S1", NOON + 7 * DAY)
    assert season(board, now) == ("S2", NOON + 10 * DAY)


def test_ending_a_season_starts_the_next_and_can_be_repeated():
    board, now = board_with(windows=["season"]), NOON + DAY
    ended = updates.with_season_ended(board, board.calendar.named("S1"), now)
    assert season(ended, now - 1) == ("S1", now)
    assert season(ended, now)[0] == "S2"
    assert updates.with_season_ended(ended, ended.calendar.named("S1"), now + DAY) is ended


def test_a_season_that_has_not_begun_cannot_be_ended():
    board = board_with(windows=["season"], season={"every": "P7D"})
    with pytest.raises(Refusal, match="has not begun"):
        updates.with_season_ended(board, board.calendar.named("S2"), NOON + DAY)


@pytest.mark.parametrize("archived", [False, True])
def test_a_clock_set_back_opens_today_again_and_reloads_it_if_it_was_archived(archived):
    board = board_with(windows=["daily"])
    ahead = board.advanced(board.sealed, NOON + 3 * DAY)
    board = replace(board, sealed=ahead, archived=ahead if archived else board.archived)
    reopened = updates.reopened(board, NOON)
    assert [board.is_open(TODAY), reopened.is_open(TODAY), reopened.is_open(YESTERDAY)] == [
        False,
        True,
        False,
    ]
    assert reopened.reloading == archived
