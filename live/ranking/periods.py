"""Which period of a window a time falls in. A period includes its start and excludes its end."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim
from msgspec import Struct

from live.errors import Invalid, quoted
from live.ranking.times import NEVER, Duration, micros, moment
from live.wire import Season, Window

_NAMES: dict[Window, str] = {
    "all": "all",
    "daily": r"\d{4}-\d\d-\d\d",
    "weekly": r"\d{4}-W\d\d",
    "monthly": r"\d{4}-\d\d",
    "season": r"S[1-9]\d{0,9}",
}


class Period(NamedTuple):
    window: Window
    name: str
    start: int
    end: int


_ALL_TIME = Period("all", "all", -NEVER, NEVER)
_DAY = timedelta(days=1)


class Era(Struct, frozen=True):
    """A run of seasons under one rule.

    Season `number` starts at `start` and ends at the rule's first boundary after `since`. Ending a
    season by hand, or changing the rule, starts a new era and leaves past seasons as they were.
    """

    number: int
    start: int
    since: int
    rule: Season
    timezone: str = ""
    """The one that its rule is read in, if the board's has changed since."""


class PastZone(Struct, frozen=True):
    """A timezone that a board has had. The days up to `last_day` begin at its midnights."""

    timezone: str
    last_day: date


class _Cron:
    """The times at which a cron expression fires after `since`, worked out as they are needed."""

    def __init__(self, expression: str, zone: ZoneInfo, since: int) -> None:
        self._coming: Iterator[datetime] = CronSim(expression, moment(since).astimezone(zone))
        self._known: list[int] = []

    def boundary(self, index: int) -> int:
        while len(self._known) <= index:
            fired = next(self._coming, None)
            if fired is None or micros(fired) >= NEVER:
                return NEVER
            self._known.append(micros(fired))
        return self._known[index]

    def passed(self, at: int) -> int:
        count = bisect_right(self._known, at)
        while self.boundary(count) <= at:
            count += 1
        return count


class _Every:
    """The times `start` + n × `every` after `since`."""

    def __init__(self, start: datetime, every: str, zone: ZoneInfo, since: int) -> None:
        self._series = _Series(micros(start), Duration.parse(every, "season.every"), zone)
        self._skipped = self._steps(since)

    def _steps(self, at: int) -> int:
        start, every, _ = self._series
        count = max(0, (at - start) // every.length - 2)
        while _time_in(self._series, count) <= at:
            count += 1
        return count

    def boundary(self, index: int) -> int:
        (start, every, _), steps = self._series, self._skipped + index
        return NEVER if start + steps * every.length >= NEVER else _time_in(self._series, steps)

    def passed(self, at: int) -> int:
        return max(0, self._steps(at) - self._skipped)


class _Series(NamedTuple):
    start: int
    every: Duration
    zone: ZoneInfo


@lru_cache(maxsize=1024)
def _time_in(series: _Series, steps: int) -> int:
    """A game's boards mostly share their seasons, and all ask for the same few."""
    return series.every.after(moment(series.start).astimezone(series.zone), steps)


class _ByHand:
    def boundary(self, index: int) -> int:
        return NEVER

    def passed(self, at: int) -> int:
        return 0


@lru_cache(maxsize=4096)
def _schedule(era: Era, zone: ZoneInfo) -> _Cron | _Every | _ByHand:
    if era.rule.cron:
        return _Cron(era.rule.cron, zone, era.since)
    if era.rule.every and era.rule.start:
        return _Every(era.rule.start, era.rule.every, zone, era.since)
    return _ByHand()


def _midnight(day: date, zone: ZoneInfo) -> int:
    return micros(datetime.combine(day, time(), zone))


def window_of(name: str) -> Window:
    for window, pattern in _NAMES.items():
        if re.fullmatch(pattern, name, re.ASCII):
            return window
    raise Invalid(
        f"period is {quoted(name)}: expected all, or a name like 2027-01-02, 2027-W01, 2027-01 or S3"
    )


class Calendar:
    """A board's periods."""

    def __init__(
        self, timezone: str, eras: tuple[Era, ...], closes: int = NEVER, past_zones: Sequence[PastZone] = ()
    ) -> None:
        """The periods that are running at the time `closes` end then. `past_zones` are oldest first."""
        self._past_zones = past_zones
        self._closes = closes
        self._zone = ZoneInfo(timezone)
        self._eras = eras
        self._recent: dict[Window, Period] = {"all": _ALL_TIME}

    def at(self, window: Window, at: int) -> Period:
        """The period that holds `at`; before the first season starts, that season.

        The time after closing is like one endless period, under the name of the last.
        """
        if self._closes == NEVER:
            return self._uncut_at(window, at)
        if at >= self._closes:
            return self._uncut_at(window, self._closes - 1)._replace(start=self._closes, end=NEVER)
        return self._cut(self._uncut_at(window, at))

    def latest(self, window: Window, now: int) -> Period:
        """The one that is running, or else the last before closing."""
        return self.at(window, min(now, self._closes - 1))

    def named(self, name: str) -> Period:
        return self._cut(self._uncut_named(name))

    def left_for(self, timezone: str, now: int) -> PastZone:
        """Today ends at the new zone's midnight. If that has passed, tomorrow is the first day that does."""
        day, zone = (
            max([self._day_of(now), *(past.last_day for past in self._past_zones)]),
            ZoneInfo(timezone),
        )
        while _midnight(day + _DAY, zone) <= now:
            day += _DAY
        return PastZone(self._zone.key, day)

    def _start_of(self, day: date) -> int:
        zones = (ZoneInfo(past.timezone) for past in self._past_zones if day <= past.last_day)
        start = _midnight(day, next(zones, self._zone))
        # A move across the date line can skip a day, which is then left with a microsecond.
        is_first = any(day - _DAY == past.last_day for past in self._past_zones)
        return max(start, self._start_of(day - _DAY) + 1) if is_first else start

    def _day_of(self, at: int) -> date:
        """The local date can be another: under an earlier zone, or where clocks go back across midnight."""
        day = moment(at).astimezone(self._zone).date()
        while at < self._start_of(day):
            day -= _DAY
        while at >= self._start_of(day + _DAY):
            day += _DAY
        return day

    def _schedule(self, era: Era) -> _Cron | _Every | _ByHand:
        return _schedule(era, ZoneInfo(era.timezone) if era.timezone else self._zone)

    def _cut(self, period: Period) -> Period:
        return period._replace(end=self._closes) if period.start < self._closes < period.end else period

    def _uncut_at(self, window: Window, at: int) -> Period:
        period = self._recent.get(window)
        if period is None or not period.start <= at < period.end:
            if window == "season":
                era = self._eras[max(0, bisect_right(self._eras, at, key=lambda era: era.start) - 1)]
                period = self._season(era.number + self._schedule(era).passed(at))
            else:
                period = self._dated(window, self._day_of(at))
            self._recent[window] = period
        return period

    def _uncut_named(self, name: str) -> Period:
        window = window_of(name)
        if window == "all":
            return _ALL_TIME
        if window == "season":
            return self._season(int(name[1:]))
        try:
            day = date.fromisoformat(name + {"daily": "", "weekly": "-1", "monthly": "-01"}[window])
            if not 1969 <= day.year <= 2200:
                raise ValueError("the year is out of range")
        except ValueError as error:
            raise Invalid(f"period is {quoted(name)}: {error}") from None
        return self._dated(window, day)

    def _dated(self, window: Window, day: date) -> Period:
        if window == "daily":
            name, following = day.isoformat(), day + _DAY
        elif window == "weekly":
            year, week, weekday = day.isocalendar()
            day -= timedelta(days=weekday - 1)
            name, following = f"{year}-W{week:02}", day + timedelta(days=7)
        else:
            day = day.replace(day=1)
            name, following = f"{day:%Y-%m}", (day + timedelta(days=31)).replace(day=1)
        return Period(window, name, self._start_of(day), self._start_of(following))

    def _season(self, number: int) -> Period:
        place = bisect_right(self._eras, number, key=lambda era: era.number) - 1
        era, index = self._eras[place], number - self._eras[place].number
        schedule = self._schedule(era)
        end = schedule.boundary(index)
        if place + 1 < len(self._eras):
            end = min(end, self._eras[place + 1].start)
        return Period("season", f"S{number}", schedule.boundary(index - 1) if index else era.start, end)
