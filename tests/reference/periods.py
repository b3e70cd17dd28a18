"""Days, weeks and months in a time zone, and seasons that end by hand."""

from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

DAWN, DOOM = datetime(1000, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)


class Period(NamedTuple):
    window: str
    name: str
    start: datetime
    end: datetime


class Calendar:
    def __init__(self, timezone):
        self.zone = ZoneInfo(timezone)
        self.midnights = {}
        """Of the days that began before the time zone was last changed."""
        self.season_ends = []
        self.closes = DOOM

    def move_to(self, timezone, now):
        """Today ends at the new midnight, if that is still to come."""
        today, zone = self._day(now), ZoneInfo(timezone)
        last = max([today, *self.midnights])
        while datetime.combine(last + timedelta(days=1), time(), zone) <= now:
            last += timedelta(days=1)
        self.midnights = {day: self._midnight(day) for day in (last - timedelta(days=n) for n in range(999))}
        self.zone = zone

    def _day(self, moment):
        near = (moment.astimezone(self.zone).date() + timedelta(days=n) for n in (1, 0, -1))
        return next(day for day in near if self._midnight(day) <= moment)

    def at(self, window, moment):
        """After closing, time stands in an endless period with the name of the last."""
        if moment >= self.closes:
            return self.latest(window, moment)._replace(start=self.closes, end=DOOM)
        return self._cut(self._at(window, moment))

    def latest(self, window, moment):
        return self.at(window, min(moment, self.closes - timedelta(microseconds=1)))

    def named(self, name):
        return self._cut(self._named(name))

    def _cut(self, period):
        return period._replace(end=min(period.end, self.closes)) if period.start < self.closes else period

    def _at(self, window, moment):
        if window == "all":
            return Period("all", "all", DAWN, DOOM)
        if window == "season":
            return self._named(f"S{1 + sum(end <= moment for end in self.season_ends)}")
        day = self._day(moment)
        if window == "daily":
            return self._days(window, day.isoformat(), day, day + timedelta(days=1))
        if window == "weekly":
            monday = day - timedelta(days=day.weekday())
            return self._days(window, f"{day:%G-W%V}", monday, monday + timedelta(days=7))
        first = day.replace(day=1)
        return self._days(window, f"{day:%Y-%m}", first, (first + timedelta(days=31)).replace(day=1))

    def _named(self, name):
        if name == "all":
            return self._at("all", None)
        if name.startswith("S"):
            bounds, number = [DAWN, *self.season_ends, DOOM], int(name[1:])
            return Period("season", name, *[*bounds[number - 1 :], DOOM, DOOM][:2])
        window = "weekly" if "W" in name else "daily" if len(name) == 10 else "monthly"
        day = date.fromisoformat(name + {"daily": "", "weekly": "-1", "monthly": "-01"}[window])
        return self._at(window, self._midnight(day))

    def _days(self, window, name, first, following):
        return Period(window, name, self._midnight(first), self._midnight(following))

    def _midnight(self, day):
        return self.midnights.get(day) or datetime.combine(day, time(), self.zone).astimezone(UTC)


def duration(text):
    """Of days or minutes, such as P2D or PT45M."""
    return timedelta(minutes=int(text[2:-1])) if text.startswith("PT") else timedelta(days=int(text[1:-1]))
