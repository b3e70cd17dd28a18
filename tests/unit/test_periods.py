from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from live.ranking import checks, updates
from live.ranking.periods import Calendar
from live.ranking.times import DAY, micros
from live.wire import Rules

HOUR = DAY // 24
ZONES = ["UTC", "Europe/Berlin", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Pacific/Apia"]


def at(text):
    return micros(datetime.fromisoformat(text).replace(tzinfo=UTC))


def board(now, **fields):
    return updates.created("b", checks.patched(Rules(), fields, now), now)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.sampled_from(ZONES),
    st.sampled_from(["daily", "weekly", "monthly"]),
    st.integers(at("2020-01-01") // HOUR, at("2030-01-01") // HOUR),
)
def test_periods_tile_time_and_are_found_by_their_names(zone, window, hour):
    period = Calendar(zone, ()).at(window, hour * HOUR)
    assert period.start <= hour * HOUR < period.end
    assert Calendar(zone, ()).at(window, period.end).start == period.end
    assert Calendar(zone, ()).at(window, period.start - 1).end == period.start
    assert Calendar(zone, ()).named(period.name) == period


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/Berlin", "2027-03-28", 23),
        ("Europe/Berlin", "2027-10-31", 25),
        ("America/Santiago", "2027-09-05", 23),
    ],
)
def test_a_day_follows_the_clocks(zone, day, hours):
    period = Calendar(zone, ()).named(day)
    assert period.end - period.start == hours * HOUR


def test_monthly_seasons_keep_their_day_after_a_short_month():
    season = {"start": "2027-01-31T04:00:00Z", "every": "P1M"}
    calendar = board(at("2027-02-01"), windows=["season"], season=season).calendar
    assert [calendar.named(name).end for name in ("S1", "S2")] == [
        at("2027-02-28T04:00"),
        at("2027-03-31T04:00"),
    ]


def test_ending_a_season_by_hand_leaves_the_schedule_as_it_was():
    weekly = board(at("2027-01-05"), windows=["season"], season={"cron": "0 4 * * 1"})
    now = at("2027-01-13")
    calendar = updates.with_season_ended(weekly, weekly.calendar.at("season", now), now).calendar
    ends = [calendar.named(name).end for name in ("S1", "S2", "S3")]
    assert ends == [at("2027-01-11T04:00"), now, at("2027-01-18T04:00")]
