import pytest
from msgspec.structs import replace

from live.clock import SECOND
from live.errors import Invalid, Refusal
from live.ranking import updates
from live.ranking.times import moment
from live.wire import Limits, Rules
from tests.unit.boards import NOON, TODAY, YESTERDAY, board_with

DAY = 86400 * SECOND
SOURCES = {"boards": ["round-*"]}


def rules_with(base=None, /, **patch):
    return updates.patched(base or Rules(), patch, NOON)


def changed(board, now, empty=False, **patch):
    return updates.with_rules(board, updates.patched(board.rules, patch, now), now, empty)


def season(board, now):
    period = board.calendar.at("season", now)
    return period.name, period.end


def test_a_patch_keeps_the_fields_that_it_leaves_out_and_replaces_an_object_whole():
    rules = rules_with(rules_with(title="Cup", limits={"min": 1}), limits={"max": 9})
    assert (rules.title, rules.limits) == ("Cup", Limits(max=9))


@pytest.mark.parametrize("nothing", [None, ""])
def test_nothing_clears_an_optional_field_and_leaves_any_other(nothing):
    before = rules_with(title="Cup", max_attempts=3, order="asc")
    assert rules_with(before, title=nothing, max_attempts=nothing, order=nothing) == Rules(order="asc")


def test_seasons_of_a_length_start_now_and_keep_that_start():
    rules = rules_with(season={"every": "P7D"})
    later = updates.patched(rules, {"season": {"every": "P14D"}}, NOON + DAY)
    assert rules.season.start == later.season.start == moment(NOON)


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ({"colour": None}, "colour"),
        ({"grace": "soon"}, "grace"),
        ({"timezone": "Mars/Olympus"}, "IANA name"),
        ({"timezone": "localtime"}, "IANA name"),
        ({"windows": ["daily", "daily"]}, "each window once"),
        ({"subscores": [{"name": "laps"}, {"name": "Laps"}]}, "distinct names"),
        ({"subscores": [{"name": "Rank"}]}, "distinct names"),
        ({"freeze_at": "2201-01-01T00:00:00Z"}, "1971 to 2200"),
        ({"opens_at": "2027-01-01T00:00:00Z", "closes_at": "2027-01-01T00:00:00Z"}, "after opens_at"),
        ({"limits": {"min": 2, "max": 1}}, "min ≤ max"),
        ({"season": {"cron": "0 0 * * 1", "every": "P7D"}}, "one or the other"),
        ({"season": {"start": "2027-01-01T00:00:00Z"}}, "no every"),
        ({"season": {"cron": "0 0 0 * * 1"}}, "five fields"),
        ({"exact_top": 100, "notify": {"top": 101}}, "at most exact_top"),
        ({"current": "final", "from": SOURCES}, "one of the boards"),
        ({"subscores": [{"name": "laps"}], "from": SOURCES}, "made from others"),
        ({"order": "asc", "from": SOURCES | {"points": [3, 1]}}, "expected desc"),
        ({"from": SOURCES | {"points": [1.5]}}, "from.points"),
    ],
)
def test_rules_that_cannot_work_are_refused_with_the_cause(patch, cause):
    with pytest.raises(Invalid, match=cause):
        rules_with(**patch)


@pytest.mark.parametrize(
    ("before", "patch", "field"),
    [
        ({}, {"title": "Cup", "shards": 4, "format": "time"}, None),
        ({}, {"order": "asc"}, "order"),
        ({}, {"keep": "sum"}, "keep"),
        ({}, {"decimals": 2}, "decimals"),
        ({}, {"ties": "shared"}, "ties"),
        ({}, {"subscores": [{"name": "laps"}]}, "subscores"),
        ({"subscores": [{"name": "laps"}]}, {"subscores": [{"name": "rounds"}]}, None),
        ({"windows": ["daily"]}, {"league": {"size": 2, "tiers": ["only"]}}, "league"),
        ({"from": SOURCES}, {"from": {"boards": ["final"], "best": 2}}, None),
        ({"from": SOURCES}, {"from": SOURCES | {"points": [3]}}, "from"),
        ({}, {"windows": ["all", "daily"]}, None),
        ({}, {"windows": ["daily"]}, "windows"),
        ({}, {"timezone": "Asia/Tokyo"}, None),
        ({"windows": ["daily"]}, {"timezone": "Asia/Tokyo"}, "timezone"),
    ],
)
def test_only_a_change_that_would_rank_stored_scores_differently_is_named(before, patch, field):
    old = rules_with(**before)
    assert updates.ranking_change(old, rules_with(old, **patch)) == field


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
