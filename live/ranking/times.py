"""Times as microseconds since 1970, and ISO 8601 durations."""

import re
from calendar import monthrange
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from live.errors import Invalid, quoted

NEVER = 2**53 - 1
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
DAY = 86_400_000_000

_DURATION = re.compile(
    r"P(?=\d|T\d)(?:(\d{1,4})Y)?(?:(\d{1,5})M)?(?:(\d{1,5})W)?(?:(\d{1,6})D)?"
    r"(?:T(?=\d)(?:(\d{1,7})H)?(?:(\d{1,9})M)?(?:(\d{1,10}(?:\.\d{1,6})?)S)?)?",
    re.ASCII,
)


def micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def moment(at: int) -> datetime:
    return EPOCH + MICROSECOND * at


def bound(at: int) -> datetime | None:
    """A period's start or end, if it has one."""
    return moment(at) if abs(at) < NEVER else None


class Duration(NamedTuple):
    months: int
    days: int
    micros: int

    @classmethod
    @lru_cache(256)
    def parse(cls, text: str, field: str) -> "Duration":
        match = _DURATION.fullmatch(text)
        if not match:
            raise Invalid(f"{field} is {quoted(text)}: expected an ISO 8601 duration such as PT5M or P28D")
        years, months, weeks, days, hours, minutes, seconds = (Decimal(part or 0) for part in match.groups())
        duration = cls(
            int(12 * years + months),
            int(7 * weeks + days),
            int(((hours * 60 + minutes) * 60 + seconds) * 10**6),
        )
        if duration.length > 3660 * DAY:
            raise Invalid(f"{field} is {quoted(text)}: expected at most 10 years")
        return duration

    @property
    def length(self) -> int:
        """Exact unless it has months, which count as the average month."""
        return self.months * 2_629_746_000_000 + self.days * DAY + self.micros

    def after(self, start: datetime, times: int) -> int:
        """Months and days follow the wall clock of `start`, so they keep its hour across DST."""
        year, month = divmod(start.year * 12 + start.month - 1 + self.months * times, 12)
        day = min(start.day, monthrange(year, month + 1)[1])
        if self.months or self.days:
            start = start.replace(year=year, month=month + 1, day=day) + timedelta(days=self.days * times)
        return micros(start) + self.micros * times
