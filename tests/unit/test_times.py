from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from live.errors import Invalid
from live.ranking.times import DAY, NEVER, Duration, bound, micros, moment

BERLIN = ZoneInfo("Europe/Berlin")


def test_a_time_keeps_its_microseconds():
    time = datetime(2199, 12, 31, 23, 59, 59, 999_999, UTC)
    assert moment(micros(time)) == bound(micros(time)) == time


def test_an_endless_period_has_no_bounds():
    assert (bound(-NEVER), bound(NEVER)) == (None, None)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("P1Y2M", (14, 0, 0)),
        ("P2W1D", (0, 15, 0)),
        ("PT1H1M0.000001S", (0, 0, 3_660_000_001)),
        ("PT0S", (0, 0, 0)),
    ],
)
def test_a_duration_is_months_days_and_microseconds(text, parts):
    assert Duration.parse(text, "grace") == parts


@pytest.mark.parametrize("text", ["", "P", "PT", "P1DT", "5m", "-P1D", "P1.5D", "P\u0661D", "P1D\n", "P11Y"])
def test_what_is_no_duration_is_refused_by_its_field(text):
    with pytest.raises(Invalid, match=r"^grace is"):
        Duration.parse(text, "grace")


def test_months_keep_the_day_wherever_the_month_has_it():
    start, month = datetime(2028, 1, 31, tzinfo=UTC), Duration.parse("P1M", "every")
    assert [moment(month.after(start, times)).day for times in range(4)] == [31, 29, 31, 30]


def test_days_follow_the_wall_clock_and_hours_do_not():
    start = datetime(2027, 3, 27, 12, tzinfo=BERLIN)
    assert Duration.parse("P1D", "every").after(start, 1) == micros(datetime(2027, 3, 28, 12, tzinfo=BERLIN))
    assert Duration.parse("PT24H", "every").after(start, 1) == micros(start) + DAY
